"""Reading a column of notes' dates as ISO 8601, with no guess at what 03/04/25 means."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from robust_icl_tui.files.cells import value
from robust_icl_tui.files.names import name_key
from robust_icl_tui.files.table import Row, UnclearFileError, fault
from robust_icl_tui.words import count

DateOrder = Literal["dmy", "mdy", "ymd"]

NAMES = (
    "note_datetime note_date date datetime note_time note_dttm date_of_note charttime chartdate "
    "document_date report_date message_date service_date date_of_service encounter_date "
    "visit_date contact_date entry_instant_dttm create_instant_dttm entry_date exam_date "
    "study_date event_date timestamp"
)
"""From the best to the worst. Of those that fill the most rows, the first is taken."""

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}
_EXAMPLES = {"dmy": "3 Apr 2005", "mdy": "Mar 4 2005", "ymd": "2003 Apr 5"}
_NUMERIC = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d\d|\d{4})(?![\d:])")
_TIME_OF_DAY = re.compile(r"(\d\d?):?(\d\d)(?::?(\d\d)(?:\.\d+)?)? ?([ap]m)?", re.IGNORECASE)
_TIME_NAME = re.compile(r"(.*?)(?:datetime|dttm|time|date|dt|tm)")
_REWRITES = {
    # HL7's 20250304140500.000-0500
    r"^(\d{4})(\d\d)(\d\d) ?(\d\d)(\d\d)?(\d\d)?(?:\.\d+)?([-+]\d{4}|Z)?$": lambda m: (
        f"{m[1]}-{m[2]}-{m[3]} {m[4]}:{m[5] or '00'}:{m[6] or '00'}{m[7] or ''}"
    ),
    # DB2's 2025-03-04-14.05.00.000000, and Oracle's 14-MAR-25 02.30.00.000000 PM
    r"^(\w+[-/.]\w+[-/.]\d+)[- ](\d\d?)[.:](\d\d)[.:](\d\d)(?:[.,]\d+)?": r"\1 \2:\3:\4",
    r"(:\d\d:\d\d):\d{3}": r"\1",  # SQL Server's milliseconds
    r"^(\d\d?[A-Za-z]{3}\d{2,4}):": r"\1 ",  # SAS's 04MAR2025:14:05:00
    r"(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일]": r"\1-\2-\3 ",
    r"\b(?:GMT|UTC)(?=[-+]\d)": "",  # dateutil would turn the sign of GMT+1, as POSIX does
}
_ZONE_NAME = re.compile(r" ([A-Za-z]+/[A-Za-z_/]+)$")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2}
_DEFAULTS = (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 2))
_LONGEST = 70
_SERIAL = re.compile(r"[34][0-9]{4}(?:\.[0-9]+)?")
_FIRST_SERIAL = 32_874  # 1990
_UNIX_TIME = re.compile(r"(1[0-8]\d{8})(?:\d{3})?")
_REAL_YEARS = range(1905, 2250)
"""De-identified sets move their dates as far as 2210."""
_ZEROS_AND_ENDS = frozenset(
    map(dt.date.fromisoformat, ("1960-01-01", "1969-12-31", "1970-01-01", "2079-06-06"))
) | {dt.date(year, *day) for year in (2099, 2100, 2199, 2200) for day in ((1, 1), (12, 31))}
"""What systems write for no date, but what could also be a day among its neighbours."""
_YEARS_AHEAD = 10
_OLDEST_LIKELY = 1950


def read_dates(
    path: Path, rows: Sequence[Row], column: str, order: DateOrder | None, *, is_chosen: bool
) -> tuple[list[str], list[str]]:
    """Each row's date or "", and remarks on how they were read.

    An unclear order stops the import only if the user chose this column.
    """
    cells = _with_partners(rows, column)
    parse = cache(_parse)
    written = {text for texts in cells for text in texts if _NUMERIC.match(text)}
    orders, remarks = ([order], []) if order else _orders(written, column)
    moments: list[dt.datetime | None] = []
    ambiguous, unreadable = [], []
    for row, texts in zip(rows, cells, strict=True):
        readings = {_finest([parse(text, one) for text in texts]) for one in orders} - {None}
        if len(readings) > 1:
            ambiguous.append(row.line)
        elif texts and not readings:
            unreadable.append(row.line)
        moments.append(readings.pop() if len(readings) == 1 else None)
    unclear = f"could have the {' or the '.join(_FIRST[one] for one in orders)} first"
    option = f"--date-order {' or '.join(orders)}"
    if ambiguous and is_chosen:
        raise UnclearFileError(
            str(fault(path, ambiguous[0], f"{column!r} {unclear}. Say which with {option}.")),
            f"On line {ambiguous[0]}, {column!r} {unclear}. Which is 03/04/05 in this file?",
            "date_order",
            {one: _EXAMPLES[one] for one in orders},
        )

    unreal = _placeholders([moment.date() for moment in moments if moment])
    real = [None if not one or one.date() in unreal else one for one in moments]
    placeholders = [row.line for row, a, b in zip(rows, moments, real, strict=True) if a and not b]
    if zone := _common_zone(filter(None, real)):
        real = [one.astimezone(zone) if one and one.tzinfo else one for one in real]
        remarks.append(f"The times in {column!r} have several zones, and were all put in {zone}.")
    causes = {
        f"{unclear}. Import it again with {option}": ambiguous,
        "is not a whole date. Write it as 2025-03-04, and import it again": unreadable,
        "is a placeholder, such as 9999-12-31 or 1900-01-01": placeholders,
    }
    return [_iso(one) if one else "" for one in real], remarks + [
        f"Left {count(len(lines), 'note')} undated, the first on line {lines[0]}: "
        f"{column!r} {cause}."
        for cause, lines in causes.items()
        if lines
    ]


def _with_partners(rows: Sequence[Row], column: str) -> list[list[str]]:
    """Each row's date, then what columns such as `note_datetime` and `note_time` add to it."""

    def stem(name: str) -> str | None:
        return found[1] if (found := _TIME_NAME.fullmatch(name_key(name))) else None

    names = rows[0].cells if rows and stem(column) is not None else ()
    partners = [name for name in names if name != column and stem(name) == stem(column)]
    found = []
    for row in rows:
        texts = [text for name in (column, *partners) if (text := value(row, name))]
        times = [time for text in texts[1:] if (time := _TIME_OF_DAY.fullmatch(text))]
        timed = [f"{texts[0]} {t[1]:0>2}:{t[2]}:{t[3] or '00'} {t[4] or ''}".strip() for t in times]
        found.append(texts + timed)
    return found


def _finest(moments: Sequence[dt.datetime | None]) -> dt.datetime | None:
    """The first, with its time of day from a later one if it has none."""
    if not (moments and (first := moments[0])):
        return None
    same_day = (one for one in moments if one and one.date() == first.date())
    return next((one for one in same_day if one.time() != dt.time()), first)


def _orders(texts: Collection[str], column: str) -> tuple[list[DateOrder], list[str]]:
    """The orders that these dates leave open, and a remark if one is only unlikely."""
    numbers = {found.groups() for text in texts if (found := _NUMERIC.match(text))}
    days = {order: [_day(one, order) for one in numbers] for order in _ORDERS}
    readable = [any(readings) for readings in zip(*days.values(), strict=True)]
    whole = {
        order: [day for day in own if day]
        for order, own in days.items()
        if numbers and [*map(bool, own)] == readable and any(own)
    }
    if not whole:  # the column mixes orders, so only a date that reads one way is known
        return ["dmy", "mdy"], []
    # Days read as years fall decades back, and spread over all the years from 1 to 31.
    likely = {
        order: own for order, own in whole.items() if min(own).year >= _OLDEST_LIKELY
    } or whole
    spans = {order: max(own) - min(own) for order, own in likely.items()}
    others: list[DateOrder] = [order for order in likely if order != "ymd"]
    if "ymd" in spans and len(others) == 1 and spans["ymd"] > 2 * spans[others[0]]:
        remark = (
            f"Read {column!r} with the year last. If it comes first, import the file again with "
            "--date-order ymd."
        )
        return others, [remark]
    return [*likely], []


def _day(numbers: Sequence[str], order: DateOrder) -> dt.date | None:
    parts = dict(zip(order, numbers, strict=True))
    year = _century(int(parts["y"])) if len(parts["y"]) == 2 else int(parts["y"])
    try:
        return dt.date(year, int(parts["m"]), int(parts["d"])) if year >= 1000 else None
    except ValueError:
        return None


def _century(year: int) -> int:
    """No note is written later than next year."""
    latest = dt.date.today().year + 1
    return latest - (latest - year) % 100


def _parse(text: str, order: DateOrder) -> dt.datetime | None:
    if len(text) > _LONGEST:
        return None
    if unix := _UNIX_TIME.fullmatch(text):
        return dt.datetime.fromtimestamp(int(unix[1]), dt.UTC)
    # Outside Excel's recent range, such a number may be SAS's count of days, or a year.
    if _SERIAL.fullmatch(text) and float(text) >= _FIRST_SERIAL:
        return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(float(text) * 86_400))
    for pattern, plain in _REWRITES.items():
        text = re.sub(pattern, plain, text)  # type: ignore[call-overload]
    if numeric := _NUMERIC.match(text):
        if not (day := _day(numeric.groups(), order)):
            return None
        text = f"{day}{text[numeric.end() :]}"
    with suppress(ValueError):
        return dt.datetime.fromisoformat(text.removesuffix(".0"))
    return None if text.replace(".", "", 1).isdigit() else _parse_words(text, order)


def _parse_words(text: str, order: DateOrder) -> dt.datetime | None:
    from dateutil import parser, tz

    def offset(name: str | None, seconds: int | None) -> dt.tzinfo | None:
        seconds = _ZONE_HOURS[name] * 3600 if seconds is None and name in _ZONE_HOURS else seconds
        return None if seconds is None else dt.timezone(dt.timedelta(seconds=seconds))

    region = _ZONE_NAME.search(text)
    text = text[: region.start()] if region else text
    try:
        # The library fills what is missing from a default, so a whole date is the same under two.
        first, second = (
            parser.parse(text, default=default, yearfirst=order == "ymd", tzinfos=offset)
            for default in _DEFAULTS
        )
        moment: dt.datetime = first
        if str(first.year) not in text and "0001" not in text:
            moment = first.replace(year=_century(first.year % 100))
    except (ValueError, ArithmeticError):
        return None
    if region:
        moment = moment.replace(tzinfo=tz.gettz(region[1].title()))
    return moment if first == second else None


def _placeholders(days: Sequence[dt.date]) -> set[dt.date]:
    """The days that stand for no date. They would be a patient's first or latest."""
    possible = [day for day in days if day.year in _REAL_YEARS and day not in _ZEROS_AND_ENDS]
    horizon = dt.date.today().year + _YEARS_AHEAD
    is_shifted = 2 * sum(day.year > horizon for day in possible) > len(possible)
    real = {day for day in possible if is_shifted or day.year <= horizon}
    years = {day.year + step for day in real for step in (-1, 0, 1)}
    return set(days) - real - {day for day in _ZEROS_AND_ENDS if day.year in years}


def _common_zone(moments: Iterable[dt.datetime]) -> dt.timezone | None:
    """The commonest zone, if the writers' own clocks would put the notes out of order."""
    zoned = [(moment, offset) for moment in moments if (offset := moment.utcoffset()) is not None]
    by_clock = sorted((moment.replace(tzinfo=None), offset) for moment, offset in zoned)
    if all(
        one - own <= other - its and (one != other or own == its)
        for (one, own), (other, its) in pairwise(by_clock)
    ):
        return None
    return dt.timezone(Counter(offset for _, offset in zoned).most_common(1)[0][0])


def _iso(moment: dt.datetime) -> str:
    """With no offset, so that dates sort as text and keep the day that the writer saw."""
    return moment.replace(tzinfo=None).isoformat(timespec="seconds").removesuffix("T00:00:00")
