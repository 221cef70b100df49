"""Units as clinicians spell them, and their conversion."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

_MICRO = "(?:[µμu]|micro ?)"
_SPELLINGS = {  # Pint's name, and a pattern in lower case. The first that fits is taken.
    "mmHg": r"mm\.? ?(?:of )?hg|torr",
    "cmH2O": r"cm ?h[2₂]o",
    "kPa": "kpa",
    "body_area": r"1[.,]73 ?m\^?[2²]",
    "microliter": rf"{_MICRO}l(?:it(?:er|re)s?)?|mcl|mm\^?[3³]|cu\.? ?mm",
    "milliliter": r"mls?|millilit(?:er|re)s?|cc|cm\^?[3³]",
    "deciliter": "dl",
    "femtoliter": "fl",
    "liter": "lit(?:er|re)s?|l",
    "square_meter": r"m\^?[2²]",
    "square_centimeter": r"cm\^?[2²]",
    "square_millimeter": r"mm\^?[2²]",
    "micrometer": rf"{_MICRO}m(?:et(?:er|re)s?)?|microns?",
    "millimeter": "mms?|millimet(?:er|re)s?",
    "centimeter": "cms?|centimet(?:er|re)s?",
    "kilometer": "km|kilomet(?:er|re)s?",
    "meter": "met(?:er|re)s?|m",
    "inch": r"inch(?:es)?|in(?=\s*(?:[).,;/]|$|tall|long))",
    "foot": "ft|feet|foot",
    "kilogram": "kgs?|kilo(?:gram)?s?",
    "milligram": "mgs?|milligrams?",
    "microgram": rf"{_MICRO}g(?:rams?)?|mcg",
    "nanogram": "ng",
    "picogram": "pg",
    "gram": "gms?|grams?|g",
    "pound": "lbs?|pounds?",
    "ounce": "oz|ounces?",
    "stone": r"stones?(?= \d| ?$)|st(?= \d\d? ?lb)",
    "millimole": "mmol|millimoles?",
    "micromole": rf"{_MICRO}mol(?:es?)?",
    "nanomole": "nmol",
    "picomole": "pmol",
    "mole": "mol",
    "milliequivalent": "m ?eqs?",
    "milliosmole": "mosm(?:ol)?",
    "milliactivity": "mi?u",
    "microactivity": rf"{_MICRO}i?u",
    "activity": "iu|u|units?(?=/)",
    "centigray": "cgy",
    "gray": "gy",
    "degC": r"℃|(?:[°º˚◦] ?|o(?=c)|deg(?:rees?)?\.? ?)?(?:celsius|centigrade|c)",
    "degF": r"℉|(?:[°º˚◦] ?|deg(?:rees?)?\.? ?)?(?:fahrenheit|f)",
    "year": r"(?:years?|yrs?)(?:old)?|y[/.]?o|y",
    "month": "months?|mos?",
    "week": "weeks?|wks?",
    "day": "days?|d|24 ?h(?:ours?|rs?)?",
    "hour": "hours?|hrs?|h",
    "minute": "minutes?|mins?",
    "millisecond": "ms(?:ec)?",
    "second": "seconds|secs?|s",
    "per_minute": "bpm",
    "share": "%|per ?cent",
    "count": "(?:beats?|breaths?|cells)(?= ?/| per)",
    "thousand": r"[x×*] ?10(?:[\^*e]?3|³)|k(?=/)",
    "million": r"[x×*] ?10(?:[\^*e]?6|⁶)",
    "billion": r"[x×*] ?10(?:[\^*e]?9|⁹)",
    "trillion": r"[x×*] ?10(?:[\^*e]?12|¹²)",
}
_DEFINITIONS = (
    *(f"{name} = [{name}]" for name in ("equivalent", "osmole", "activity", "share", "body_area")),
    *(f"square_{name} = {name} ** 2" for name in ("meter", "centimeter", "millimeter")),
    *("per_minute = 1 / minute", "thousand = 1e3", "million = 1e6"),
    *("billion = 1e9", "trillion = 1e12"),
)
_ATOM = rf"(?:{'|'.join(_SPELLINGS.values())})(?![a-wyz]|x[a-z])"
_PER = r"\s?/\s?| per "
_INVERSE = rf"[·.* ]({_ATOM}) ?(?:[-−–]1|⁻¹)(?![0-9])"
PATTERN = rf"(?:{_ATOM}|(?=(?:{_PER}){_ATOM}))(?:(?:{_PER}){_ATOM}|{_INVERSE}|/[a-z]+)*"
"""A unit, in lower case."""
LONE_LETTER = "?"
"""Before a unit whose letter may mean something else, as in "65 F"."""


class Measure(NamedTuple):
    names: str
    """A pattern for what a question calls it."""
    words: str
    """What notes call it."""
    grams_a_mole: float | None = None
    charge: int | None = None


_MEASURES = (
    Measure("sodium|na", "sodium na hyponatremia", 22.99, 1),
    Measure("potassium", "potassium k", 39.098, 1),
    Measure("chloride", "chloride cl", 35.45, 1),
    Measure("bicarbonate|hco3", "bicarbonate hco tco dioxide", 61.017, 1),
    Measure("anion gap|base excess", "", None, 1),
    Measure("calcium", "calcium ca", 40.078, 2),
    Measure("magnesium", "magnesium mg", 24.305, 2),
    Measure("phosphate|phosphorus", "phosphate phosphorus phos", 30.974),
    Measure("iron", "iron fe", 55.845),
    Measure("creatinine", "creatinine creat cr cre scr", 113.12),
    Measure("urea nitrogen|bun", "bun urea nitrogen", 28.014),
    Measure("urea(?! nitrogen)", "urea", 60.06),
    Measure("uric acid|urate", "uric urate", 168.11),
    Measure("glucose|blood sugar", "glucose sugar glu", 180.16),
    Measure("lactate|lactic acid", "lactate lactic", 90.08, 1),
    Measure("bilirubin", "bilirubin bili tbil", 584.66),
    Measure("cholesterol|[hl]dl", "cholesterol chol", 386.65),
    Measure("triglycerides?", "triglycerides tg", 885.7),
    Measure("ha?emoglobin(?! a1c)|hg?b", "haemoglobin hemoglobin hb hgb", 16114.5),
    Measure("ha?ematocrit", "haematocrit hematocrit hct"),
    Measure("platelets?", "platelets plt"),
    Measure("white (?:blood )?cells?|wbc|leu[ck]ocytes?", "white wbc leukocytes leucocytes"),
    Measure("albumin", "albumin alb"),
    Measure("c-reactive|crp", "crp reactive"),
    Measure("ejection fraction|(?:lv)?ef", "ejection ef lvef"),
    Measure("body mass index|bmi", "bmi index"),
    Measure("blood pressure|systolic|diastolic|[sd]?bp", "pressure bp"),
    Measure("heart rate|pulse", "pulse hr heart"),
    Measure("respiratory rate", "respirations rr"),
    Measure("saturation|spo2", "saturation sat spo sao"),
    Measure("temperature", "temperature temp t"),
    Measure("weighs?|weight", "weight wt bw"),
    Measure("tall|height", "tall height ht"),
    Measure("old|age", "old age aged"),
    Measure(
        "onset|beg[ai]n|start(?:ed)?", "onset began started developed experienced noticed since"
    ),
    Measure("given|administered|received?", "given administered received dose"),
    Measure("admi(?:tted|ssion)", "admitted admission presented hospitalized"),
    Measure("discharged?", "discharged"),
    Measure("died?|death", "died death expired deceased"),
    Measure("born|birth", "born birth dob"),
    Measure("surgery|operation|operated", "surgery operation underwent procedure"),
    Measure("size|dimension|diameter", "size dimension diameter"),
)


def measures(question: str) -> list[Measure]:
    return [one for one in _MEASURES if re.search(rf"(?i)\b(?:{one.names})\b", question)]


def every_measure() -> list[str]:
    return [one.words for one in _MEASURES]


@lru_cache(4096)
def named(spelling: str) -> str:
    """A match of `PATTERN` in one spelling, such as `milligram/deciliter`."""
    if spelling == "y/o":
        return "year"
    if spelling == "mm/l":
        return "millimole/liter"
    spelling = re.sub(_INVERSE, r"/\1", spelling)
    names = [
        next((name for name, one in _SPELLINGS.items() if re.fullmatch(one, part)), None)
        or _WITHOUT_WHAT_FOLLOWS.get(part.rstrip("s"), f"'{part}")
        for part in re.split(_PER, spelling)
    ]
    return LONE_LETTER * (spelling in ("c", "f", "m")) + "/".join(names)


_WITHOUT_WHAT_FOLLOWS = dict.fromkeys(("", "beat", "breath", "cell"), "count") | {
    "unit": "activity",
    "k": "thousand",
    "st": "stone",
}


def of_task(unit: str) -> str:
    """The known unit that a task's starts with. Empty for a word such as "nodes"."""
    spelling = re.sub(r"^(?=10\D?\d)", "x", unit.strip().lower())
    found = re.match(PATTERN, spelling) or re.match(PATTERN, f" {spelling}")
    return named(found[0]).removeprefix(LONE_LETTER) if found and found[0] else ""


@lru_cache(4096)
def conversion(unit: str, wanted: str, measure: Measure | None) -> tuple[float, float] | None:
    """The factor and the offset from one unit to another. None if there is no such thing."""
    if unit == wanted:
        return 1.0, 0.0
    if not (own := _in_base_units(unit)) or not (other := _in_base_units(wanted)):
        return None
    if own.dimensions == other.dimensions:
        return own.factor / other.factor, (own.offset - other.offset) / other.factor
    for size, bridge in _bridges(measure):
        for power in (1, -1):
            if own.dimensions * bridge.dimensions**power == other.dimensions:
                return own.factor * (size * bridge.factor) ** power / other.factor, 0.0
    return None


class _Base(NamedTuple):
    factor: float
    offset: float
    dimensions: Any


def _bridges(measure: Measure | None) -> Iterator[tuple[float, _Base]]:
    """What ties a substance's mass, amount and charge to each other."""
    grams, charge = (measure.grams_a_mole, measure.charge) if measure else (None, None)
    sizes = {"gram/mole": grams, "equivalent/mole": charge}
    sizes["gram/equivalent"] = grams and charge and grams / charge
    for unit, size in sizes.items():
        if size and (base := _in_base_units(unit)):
            yield size, base


@lru_cache(1024)
def _in_base_units(unit: str) -> _Base | None:
    if "'" in unit or ("deg" in unit and "/" in unit):
        return None
    zero, one = (_registry().Quantity(amount, unit).to_root_units() for amount in (0.0, 1.0))
    return _Base(one.m - zero.m, zero.m, one.dimensionality)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry
