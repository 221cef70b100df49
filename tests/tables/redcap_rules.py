"""What REDCap's import would object to, worked out from the dictionary with none of the app's code.

A dictionary does not list records, events or repeating forms, so a test states those.
"""

import csv
import re

FORMATS = {
    "integer": r"-?\d+",
    "number": r"-?\d+(\.\d+)?",
    "number_1dp": r"-?\d+\.\d",
    "number_2dp_comma_decimal": r"-?\d+,\d\d",
    "date_dmy": r"\d{4}-\d\d-\d\d",
    "date_mdy": r"\d{4}-\d\d-\d\d",
}
KEYS = ("redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance")


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def columns_of(field):
    """Each column of a field, with the pattern of what it takes."""
    name, kind = field["field_name"], field["field_type"]
    codes = [
        one.split(",")[0].strip() for one in field["select_choices_or_calculations"].split("|")
    ]
    if kind == "checkbox":
        return {f"{name}___{re.sub('[-.]', '_', code.lower())}": "[01]" for code in codes}
    if kind in ("radio", "dropdown"):
        return {name: "|".join(map(re.escape, codes))}
    if kind in ("yesno", "truefalse"):
        return {name: "[01]"}
    return {name: FORMATS.get(field.get("text_validation_type_or_show_slider_number"), ".*")}


def objections(path, dictionary, records, events=(), repeating=()):
    fields = rows_of(dictionary)
    record = fields[0]["field_name"]
    takes = {c: (f["form_name"], rule) for f in fields[1:] for c, rule in columns_of(f).items()}
    found, seen = [], set()
    for row in rows_of(path):
        if next(iter(row)) != record:
            return [f"the first column is not {record}"]
        event, instrument, instance = (row.pop(key, "") for key in KEYS)
        if (where := (row.pop(record), event, instrument, instance)) in seen:
            found.append(f"{where} comes twice")
        seen.add(where)
        found += [f"{where[0]} would be a new record"] * (where[0] not in records)
        found += [f"{event!r} is no event"] * (event not in (events or [""]))
        found += [f"{where} has half an instance"] * (bool(instrument) != instance.isdigit())
        for column, cell in row.items():
            if column not in takes:
                found.append(f"{column} is no field")
            elif cell:
                form, rule = takes[column]
                found += [f"{column} refuses {cell}"] * (not re.fullmatch(rule, cell))
                is_astray = instrument != (form if form in repeating else "")
                found += [f"{column} is on a row of {instrument!r}"] * is_astray
    return found
