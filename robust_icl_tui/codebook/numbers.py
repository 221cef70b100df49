"""The answer type of a number, and the numbers that a note mentions."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from robust_icl_tui.codebook import units
from robust_icl_tui.codebook.answers import STATED, Answer, DateOrder, Mention, ValueType, lowered
from robust_icl_tui.errors import InputError

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_ONES += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: at for at, word in enumerate(_ONES.split())}
WORDS |= {word: 20 + 10 * at for at, word in enumerate(_TENS.split())}
_UNDER_100 = (
    rf"(?:{_TENS.replace(' ', '|')})(?:[-.\s]{{1,3}}(?:{'|'.join(_ONES.split()[1:10])}))?"
    rf"|{_ONES.replace(' ', '|')}"
)
_IN_WORDS = re.compile(
    r"\b(?=[befnostwz][a-z])"
    rf"(?:((?:{_UNDER_100})(?: hundred(?:(?: and)? (?:{_UNDER_100}))?)?|single)"
    r"|no|none|negative|benign|free|without)\b"
)
_IN_DIGITS = re.compile(r"[0-9]+(?:[.,·:][0-9]+)*(?:(?:/[0-9]+){2,}| 1/2\b| ?½)?")
_UNIT_AFTER = re.compile(
    rf"(?:\s{{0,3}}|[-‐‑–]| - ?|\.\s(?=[cm]m\b))(?![\s0-9,.;:()]|$|of|and|to )({units.PATTERN})"
)
_UNIT_BEFORE = re.compile(
    rf"(?:[(\[]|, | in )(?:in )?({units.PATTERN})(?:[)\]]\s*[:=]?|\s*[:=])\s*$"
)
_BOUND = re.compile(r"(?:[<>≤≥]=?|(?:less|more|greater) than|under|over|at least)\s*$")
_JOINS = {
    "by": re.compile(r"\.?\s*(?:[x×*]|by)\.?\s*"),
    "of": re.compile(r"\s*/\s*|\.?\s+(?:out\.? )?of\.?\s+(?:the |a total of )?"),
    "to": re.compile(r"\s*[-–—~]\s*|\s+to\s+"),
    "and": re.compile(r",\s*|,?\s+(?:and|or)\s+|\s*±\s*"),
}
_SUBUNITS = {"foot": ("inch", 12), "stone": ("pound", 14), "pound": ("ounce", 16)}
_MILLIMETRES = {"centimeter": 10, "inch": 25.4, "meter": 1000}
_BODY_HEAT = {"degC": ("degF", 90, 110), "degF": ("degC", 32, 43)}
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?")
_DECIMAL_MARK = re.compile(r"\s[0-9]{1,3}([.,])[0-9]{1,2}\s")
_DASH = "the dash may be a minus sign"
_MOST_DIGITS = 15


class Number(ValueType):
    """
    >>> size = Number("mm", "0", "500", "5%")
    >>> size.describe(size.parse("3,5 cm")), size.matches(size.parse("36"), size.parse("35"))
    ('35 mm', True)
    """

    has_mean = True

    def __init__(
        self, unit: str = "", low: str = "", high: str = "", tolerance: str = "", question: str = ""
    ) -> None:
        self.unit, self._unit = unit.strip(), units.of_task(unit)
        named = [one for one in units.measures(question) if one.grams_a_mole or one.charge]
        self._measure = named[0] if len(named) == 1 else None
        asks_count = re.search(r"(?i)\b(?:how many|number of|count of) (\w+ ?\w*)", question)
        self._is_count = bool(asks_count) and not self._unit
        if not self._unit:
            self.counted = self.unit or (asks_count[1] if asks_count else "")
        self.hint = "a number"
        self.low, self.high = self._limit("minimum", low), self._limit("maximum", high)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError("The minimum is above the maximum. Swap them.")
        self._is_relative = tolerance.strip().endswith("%") and self._unit != "share"
        written = tolerance.strip().removeprefix("±").removeprefix("+/-")
        written = written.removesuffix("%") if self._is_relative else written
        self._tolerance = self._limit("tolerance", written) or Decimal(0)
        if self._tolerance < 0:
            raise InputError("The tolerance cannot be negative.")
        limits = {"from": self.low, "to" if low else "up to": self.high}
        self.hint += "".join(f" {word} {one:f}" for word, one in limits.items() if one is not None)
        self.hint += f" ({self.unit})" * bool(self.unit) + ", or “not stated”"
        is_second = bool(re.search(r"(?i)\b(?:diastolic|examined|removed|sampled)", question))
        self.leanings = {"of": -1.0 + is_second * 2, "part": 0.0 - is_second * 2}
        self.leanings |= {"side": -2, "low": -2, "high": -1.5, "bound": -1.5, "none": -2}
        self.leanings |= dict.fromkeys(("side", "largest") * bool(self.counted), -4)
        self.leanings |= {"word": -0.5, "name": -5}
        # A score is often negative, and a measurement seldom.
        is_score = not (self._unit or self._is_count)
        self.leanings |= {"minus": 0 if is_score else -2, "after dash": -2 if is_score else -0.5}

    def describe(self, answer: Answer, text: object = None) -> str:
        if answer.value is None:
            return self.format(answer)
        is_one = answer.value == "1" and re.fullmatch("[a-z]{2,}[^isu]s", self.unit)
        return (
            f"{answer.value}{' ' * (self.unit != '%')}{self.unit[: -1 if is_one else None]}".strip()
        )

    def cell(self, answer: Answer) -> str | int | float:
        if answer.value is None:
            return self.format(answer)
        return float(answer.value) if "." in answer.value else int(answer.value)

    def magnitude(self, answer: Answer) -> float | None:
        return None if answer.value is None else float(answer.value)

    def of_magnitude(self, magnitude: float) -> Answer:
        digits = f"{magnitude:.0f}" if abs(magnitude) >= 1000 else f"{magnitude:.4g}"
        return Answer(STATED, _canonical(digits))

    def matches(self, answer: Answer | None, truth: Answer | None) -> bool:
        if answer is None or truth is None or answer.value is None or truth.value is None:
            return super().matches(answer, truth)
        true = Decimal(truth.value)
        allowed = self._tolerance * abs(true) / 100 if self._is_relative else self._tolerance
        return abs(Decimal(answer.value) - true) <= allowed

    def allows(self, value: str) -> bool:
        amount = Decimal(value)
        return (self.low is None or self.low <= amount) and (
            self.high is None or amount <= self.high
        )

    @staticmethod
    def convention(bodies: Iterable[str]) -> str:
        """The decimal mark."""
        marks = Counter(mark for body in bodies for mark in _DECIMAL_MARK.findall(body))
        return "," if marks[","] > marks["."] else "."

    @staticmethod
    def mentions(body: str, note_date: str = "", convention: str = "") -> list[Mention]:
        return list(_mentions(body, convention or "."))

    def value_of(self, written: str, unit: str) -> str | None:
        if unit == "none" and not self.counted:
            return None
        if self._is_count and written.startswith("-"):
            return None
        value = self._converted(written, self._meant(written, unit))
        return value if value is not None and self.allows(value) else None

    def traits(self, written: str, unit: str) -> Mapping[str, float]:
        meant, amount = self._meant(written, unit), abs(float(self.value_of(written, unit) or 0))
        size = math.log2(amount) if amount else -20
        found = {
            f"size {size // 1}": 0.0,
            f"about {size // 2}": 0.0,
            f"near {(size + 1) // 2}": 0.0,
        }
        if "." in written:
            found["fraction"] = -3.0 if self._is_count else 0.0
        if meant and self._unit:
            factor, _ = units.conversion(meant, self._unit, self._measure) or (1, 0)
            found[f"in {meant}"] = 0.0 if 0.005 < factor < 200 else -2.0
            if not units.conversion(meant, self._unit, None) and "equivalent" not in meant:
                found["by its molar mass"] = -1.0
            found["own unit" if meant == self._unit else "other unit"] = (
                3.0 if meant == self._unit else 2.0
            )
        elif meant:
            found[f"in {meant}"] = 0.0
        return found

    def _meant(self, written: str, unit: str) -> str:
        """A mention's unit. Empty where it has none, and is taken to be in the task's."""
        if unit.startswith(units.LONE_LETTER):
            fits = self._unit and units.conversion(unit[1:], self._unit, self._measure)
            unit = unit[1:] if fits else ""
        if not unit and self._unit in _BODY_HEAT:
            other, low, high = _BODY_HEAT[self._unit]
            return other if low <= float(written) <= high else ""
        return "" if unit == "none" else unit

    def _converted(self, written: str, unit: str) -> str | None:
        if not unit or unit == self._unit or not (self.unit or self.counted):
            return written
        if not (self._unit and (found := units.conversion(unit, self._unit, self._measure))):
            return None
        amount = float(written) * found[0] + found[1]
        amount = round(amount, 9) if found[1] else amount  # 32 °F is exactly 0 °C
        is_exact = math.isclose(amount, float(f"{amount:.6g}"), rel_tol=1e-11)
        return _canonical(f"{amount:.{9 if is_exact else 4}g}")

    def _read(self, written: str, date_order: DateOrder | None, decimal_mark: str) -> str:
        text = lowered(written).replace("−", "-")
        if bare := _typed(text.removesuffix(lowered(self.unit)).strip(), decimal_mark):
            return bare
        found = [one for one in _mentions(written, decimal_mark) if one.unit != "none"]
        rest = text[found[0].end :].strip(" .") if found else ""
        is_own = bool(rest) and lowered(self.unit).rstrip("s") == rest.rstrip("s")
        if len(found) != 1 or found[0].start or found[0].form == "bound" or (rest and not is_own):
            raise InputError(f"That is not one plain number. Give {self.hint}.")
        amount, unit = found[0].written, found[0].unit.removeprefix(units.LONE_LETTER)
        if (unit and not self.unit) or (value := self._converted(amount, unit)) is None:
            raise InputError(f"That unit cannot be turned into this task's. Give {self.hint}.")
        return value

    def _limit(self, name: str, written: str) -> Decimal | None:
        if not written.strip():
            return None
        try:
            value = Decimal(self._read(written.strip(), None, "."))
        except InputError:
            raise InputError(f"The {name} must be a number in the task's unit.") from None
        return value


def _typed(text: str, decimal_mark: str) -> str | None:
    """A number alone, with any of the usual marks between its thousands."""
    if re.fullmatch(r"-?[0-9]{1,3}(?:[ '’][0-9]{3})+(?:[.,][0-9]+)?", text):
        text = re.sub("[ '’]", "", text)
    if not _DECIMAL.fullmatch(plain := _plain_digits(text, decimal_mark)):
        return None
    value = _canonical(plain)
    return value if len(value.lstrip("-").partition(".")[0]) <= _MOST_DIGITS else None


def _plain_digits(digits: str, decimal_mark: str = ".") -> str:
    """ "1,200" is 1200 unless the decimal mark is a comma. "1,2" can only be 1.2."""
    for mark in ("." if decimal_mark == "," else ",", decimal_mark):
        groups = "+" if mark != decimal_mark else "{2,}"
        if re.fullmatch(rf"-?[1-9][0-9]{{0,2}}(?:\{mark}[0-9]{{3}}){groups}([.,][0-9]+)?", digits):
            return digits.replace(mark, "").replace(",", ".")
    if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3},[0-9]+", digits):
        digits = digits.replace(".", "")
    return digits.replace(",", ".").replace("·", ".")


def _canonical(decimal: str) -> str:
    return f"{Decimal(decimal).normalize() + 0:f}"


class _Found(NamedTuple):
    start: int
    end: int
    """After its unit."""
    amount: str
    unit: str
    form: str


def _mentions(body: str, decimal_mark: str) -> Iterator[Mention]:
    """Numbers that are joined, as in "3 x 2 cm", share their place in the note and a unit."""
    text = lowered(body)
    chain: list[_Found] = []
    join = ""
    for one in sorted([*_in_digits(text, body, decimal_mark), *_in_words(text)]):
        if chain and one.start < chain[-1].end:
            continue
        between = text[chain[-1].end : one.start] if chain else ""
        if chain and len(between) < 16 and (merged := _merged(chain[-1], between, one, text)):
            chain[-1] = merged
            continue
        now = _join(between) if chain and len(between) < 16 else ""
        if now and "none" in (chain[-1].unit, one.unit) and (now, one.unit) != ("of", ""):
            now = ""
        if chain and not (now and (len(chain) == 1 or (now == join and now in ("by", "and")))):
            yield from _of_chain(chain, join, text)
            chain, now = [], ""
        chain.append(one)
        join = now
    if chain:
        yield from _of_chain(chain, join, text)


@lru_cache(4096)
def _join(between: str) -> str:
    return next((name for name, one in _JOINS.items() if one.fullmatch(between)), "")


def _in_digits(text: str, body: str, decimal_mark: str) -> Iterator[_Found]:
    for match in _IN_DIGITS.finditer(text):
        (start, end), digits = match.span(), match[0]
        before, earlier = text[start - 1 : start], text[max(start - 2, 0) : max(start - 1, 0)]
        if before.isalpha() and (before != "x" or (earlier.isalpha() and earlier != "m")):
            continue
        if before == "." and not earlier.isalnum():
            start, digits = start - 1, "." + digits
        if not (amount := _amount(digits, decimal_mark)):
            continue
        unit, end = _unit_after(text, end)
        if unit == "millimeter" and body[end - 2 : end] == "mM":
            unit = "millimole/liter"
        if unit or text[end : end + 1] == "x" or not text[end : end + 1].isalpha():
            yield _Found(start, end, amount, unit, "digits")


@lru_cache(65536)
def _amount(digits: str, decimal_mark: str) -> str | None:
    whole = digits.removesuffix("1/2").removesuffix("½").strip()
    amount = _typed(whole, decimal_mark)
    return f"{amount}.5" if whole != digits and amount and "." not in amount else amount


def _in_words(text: str) -> Iterator[_Found]:
    for match in _IN_WORDS.finditer(text):
        if not match[1]:
            yield _Found(*match.span(), "0", "none", "none")
            continue
        amount = 0
        for word in re.findall("[a-z]+", match[1]):
            amount = amount * 100 if word == "hundred" else amount + WORDS.get(word, word != "and")
        unit, end = _unit_after(text, match.end())
        yield _Found(match.start(), end, str(amount), unit, "word")


def _unit_after(text: str, end: int) -> tuple[str, int]:
    found = _UNIT_AFTER.match(text, end)
    return (units.named(found[1]), found.end()) if found and found[1] else ("", end)


def _merged(first: _Found, between: str, second: _Found, text: str) -> _Found | None:
    """One number in two parts: "5 ft 9", or "two (2)"."""
    is_bracketed = between.strip(". ") == "(" and text[second.end : second.end + 1] == ")"
    if is_bracketed and first.form == "word" and first.amount == second.amount:
        unit, end = _unit_after(text, second.end + 1)
        return first._replace(end=end, unit=unit or first.unit)
    is_feet = between.strip() in ("'", "’", "′") and not first.unit
    if is_feet or (first.unit in _SUBUNITS and between.strip(" .,") in ("", "and")):
        smaller, size = _SUBUNITS[first.unit or "foot"]
        fits = second.unit == smaller or (not second.unit and smaller != "ounce")
        if fits and float(second.amount) < size:
            total = Decimal(first.amount) * size + Decimal(second.amount)
            mark = re.match(r"\s?(?:[\"”″]|''|in\b)?", text[second.end : second.end + 4])
            end = second.end + len(mark[0].rstrip() if mark else "")
            return _Found(first.start, end, _canonical(str(total)), smaller, "digits")
    return None


def _of_chain(chain: Sequence[_Found], join: str, text: str) -> Iterator[Mention]:
    start, end, shared = chain[0].start, chain[-1].end, chain[-1].unit
    before = text[max(start - 24, 0) : start]
    if not shared and before.rstrip().endswith((")", "]", ":", "=")):
        heading = _UNIT_BEFORE.search(before)
        shared = units.named(heading[1]) if heading and heading[1] else ""
    if join in ("by", "of", "to"):
        largest = max(
            chain, key=lambda one: float(one.amount) * _MILLIMETRES.get(one.unit or shared, 1)
        )
        for at, one in enumerate(chain):
            form = {"of": ("part", "of"), "to": ("low", "high")}.get(join, ("side",) * 2)[at > 0]
            form = "largest" if join == "by" and one is largest else form
            remark = "one end of a range" * (join == "to")
            unit = shared if one.unit in ("", "none") else one.unit
            yield Mention(start, end, one.amount, unit, form, remark)
        return
    if len(chain) == 2 and text[chain[0].end : chain[1].start].strip() == ",":
        shared = ""  # "4, 3 cm" is no list
    for at, one in enumerate(chain):
        unit, sign = one.unit or shared, "" if at else before[-2:]
        if sign[-1:] in ("-", "−", "–") and not sign[:-1].isalnum() and one.form == "digits":
            yield Mention(one.start - 1, one.end, _canonical(f"-{one.amount}"), unit, "minus")
            if sign[-1] != "−" and start > 1:  # it may be a dash
                yield Mention(one.start - 1, one.end, one.amount, unit, "after dash", _DASH)
        elif (not at and before.endswith(("#", "# ", "number "))) or text[
            one.end : one.end + 1
        ] == "+":
            yield Mention(one.start, one.end, one.amount, unit, "name")
        elif not at and one.form != "none" and (bound := _BOUND.search(before[-14:])):
            remark = "only a limit is given"
            yield Mention(start - len(bound[0]), one.end, one.amount, unit, "bound", remark)
        else:
            yield Mention(one.start, one.end, one.amount, unit, one.form)
