"""The answer type of a date, and the dates that a note mentions."""

import re
from bisect import bisect
from calendar import monthrange
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta

from robust_icl_tui.codebook.answers import STATED, Answer, DateOrder, Mention, ValueType, lowered
from robust_icl_tui.codebook.numbers import WORDS
from robust_icl_tui.errors import InputError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_DAY = r"[0-3]?[0-9](?![0-9])"
_ORDINAL = "(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)[0-9][0-9](?![0-9])"
_NO_MORE = r"(?![-/.:,]?[0-9]| ?(?:%|[cm]m\b|m[gl]\b|kg\b))"
_SPELLINGS = (
    rf"(?P<y>{_YEAR})(?P<s>[-/.])(?P<m>[01]?[0-9])(?P=s)(?P<d>{_DAY})",
    rf"(?P<a>{_DAY})(?P<s>[-/.]) ?(?P<b>{_DAY})(?P=s) ?(?P<y>{_YEAR}|[0-9][0-9](?![-/.]?[0-9]))",
    rf"(?P<d>{_DAY}){_ORDINAL}(?: of |[-/. ]{{0,2}})(?P<m>{_MONTH})"
    rf"(?:[-/.,\s]{{0,3}}(?P<y>{_YEAR})|[-/]?(?P<yy>[0-9][0-9]){_NO_MORE})?",
    rf"(?P<m>{_MONTH})[-/.\s]{{0,2}}(?:the )?(?P<d>{_DAY})(?!\.[0-9][^0-9]){_ORDINAL}"
    rf"(?:[-/.,\s]{{1,3}}(?:of )?(?P<y>{_YEAR})|[-/](?P<yy>[0-9][0-9]){_NO_MORE})?",
    rf"(?P<m>{_MONTH})(?: of |[-/.,\s]{{0,2}})(?P<y>{_YEAR})",
    rf"(?P<y>{_YEAR})[-/](?P<m>[01][0-9]){_NO_MORE}",
    rf"(?P<m>[01]?[0-9])[-/](?P<y>{_YEAR})",
    rf"(?P<a>{_DAY})/(?P<b>{_DAY}){_NO_MORE}",
    rf"(?P<y>{_YEAR})(?![a-z]){_NO_MORE}",
)
_PATTERNS = [re.compile(one) for one in _SPELLINGS]
_STARTS = re.compile(  # where one of those may start: trying them all everywhere is slow
    r"[0-9adfjmnos](?<![a-z0-9].)(?:(?<=[0-9])(?<![0-9][-/.:,].)"
    rf"(?=[0-9]{{3}}|[0-9]?(?:[-/]|\. ?[0-9]+\.|{_ORDINAL}(?: of |[. ]{{0,2}}){_MONTH}))"
    rf"|..(?<={'|'.join(_MONTHS)}))"
)
_RELATIVE = re.compile(
    r"\b(?:(?P<day>today|yesterday|this (?:morning|afternoon|evening)|last night)"
    r"|(?P<step>same|that|next|following|previous) (?:day|date|morning|afternoon|evening|night)"
    rf"|(?P<n>[0-9]{{1,3}}|an?|{'|'.join(WORDS)}) (?P<unit>day|week)s? "
    r"(?P<way>later|after(?:wards?)?|post|ago|earlier|before|prior))\b"
)
_TIME_WORD = re.compile("day|date|week|morning|afternoon|evening|night")
_STEPS = {"next": 1, "following": 1, "previous": -1, "yesterday": -1, "last night": -1}
_TIME = re.compile(r"[t ,]+[0-9]{1,2}:[0-9]{2}[-+:.0-9z ]*(?:[ap]m)?")
_DAYS_AHEAD = 60
"""A date with no year lies before the note's, or at most this long after it."""
_YEARS_AHEAD = 5
_EITHER_ORDER = {"dmy": "dmy?", "mdy": "mdy?"}
"""The forms of a date that could have the day or the month first, by how it was read."""


class Date(ValueType):
    """
    >>> [Date().parse(one).value for one in ("4 Jan 2021", "1/13/21", "March 2019")]
    ['2021-01-04', '2021-01-13', '2019-03']
    """

    reads_note_date = True

    def __init__(self, low: str = "", high: str = "", tolerance: str = "") -> None:
        self.leanings = {"month": -2, "year": -3, "no year": -1, "worked out": -2, "today": -2}
        self.hint = "a date such as 2021-03-04 or 4 Mar 2021"
        self.low, self.high = self._limit("earliest", low), self._limit("latest", high)
        if self.low and self.high and self.low[: len(self.high)] > self.high:
            raise InputError("The earliest date is after the latest. Swap them.")
        days = re.fullmatch(r"(?:±|\+/-)? ?([0-9]{0,5}) ?(?:d|days?)?", tolerance.strip().lower())
        if not days:
            raise InputError("A date's tolerance must be a whole number of days.")
        self._tolerance = int(days[1] or 0)
        self.hint += f", from {self.low}" * bool(self.low) + f", up to {self.high}" * bool(
            self.high
        )
        self.hint += ", or “not stated”"

    def cell(self, answer: Answer) -> str | date:
        return _whole(answer.value or "") or self.format(answer)

    def magnitude(self, answer: Answer) -> float | None:
        """A partial date counts as its middle."""
        if answer.value is None:
            return None
        middle = {4: "-07-02", 7: "-15"}.get(len(answer.value), "")
        return date.fromisoformat(answer.value + middle).toordinal()

    def of_magnitude(self, magnitude: float) -> Answer:
        return Answer(STATED, date.fromordinal(round(magnitude)).isoformat())

    def span(self, answer: Answer) -> tuple[float, float]:
        if answer.value is None:
            return super().span(answer)
        year, month, day = (*map(int, answer.value.split("-")), 0, 0)[:3]
        last = date(year, month or 12, day or monthrange(year, month or 12)[1])
        return date(year, month or 1, day or 1).toordinal(), last.toordinal()

    def matches(self, answer: Answer | None, truth: Answer | None) -> bool:
        """A partial date matches only itself."""
        given, true = (_whole(one.value or "") if one else None for one in (answer, truth))
        if given and true:
            return abs((given - true).days) <= self._tolerance
        return super().matches(answer, truth)

    def allows(self, value: str) -> bool:
        return self.low[: len(value)] <= value and value[: len(self.high)] <= self.high

    @staticmethod
    def convention(bodies: Iterable[str]) -> str:
        """The order of the day and the month, where nearly all the notes that show one agree."""
        shown = Counter(one for body in bodies for one in _orders(_written(lowered(body), None)))
        order, count = max(shown.items(), key=lambda pair: pair[1], default=("", 0))
        return order if count >= max(3, 0.95 * shown.total()) else ""

    @staticmethod
    def mentions(body: str, note_date: str = "", convention: str = "") -> list[Mention]:
        text, today = lowered(body), _whole(note_date[:10])
        found = _in_order(list(_written(text, today)), convention)
        return sorted([*found, *_worked_out(text, found, today)], key=lambda one: one.start)

    def value_of(self, written: str, unit: str) -> str | None:
        return written if self.allows(written) else None

    def traits(self, written: str, unit: str) -> Mapping[str, float]:
        return {f"length {len(written)}": 0.0}

    def _read(self, written: str, date_order: DateOrder | None, decimal_mark: str) -> str:
        text = re.sub(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", lowered(written))
        text = re.sub(rf"^((?:19|20)[0-9][0-9])([01][0-9])({_DAY})$", r"\1-\2-\3", text)
        found = [
            one
            for one in _written(text, None)
            if not one.start and (one.end == len(text) or _TIME.fullmatch(text, one.end))
        ]
        if date_order:
            other = "mdy" if date_order == "dmy" else "dmy"
            found = [one for one in found if not one.form.startswith(other)]
        if len(found) > 1:
            raise InputError(
                "That could have the day or the month first. Write it as 2021-03-04 or 4 Mar 2021."
            )
        if not found:
            raise InputError(f"That is not a real date with its year. Give {self.hint}.")
        return found[0].written

    def _limit(self, name: str, written: str) -> str:
        try:
            return self._read(written.strip(), None, ".") if written.strip() else ""
        except InputError:
            raise InputError(f"The {name} date must be written as 2021-03-04.") from None


def _whole(value: str) -> date | None:
    try:
        return date.fromisoformat(value) if len(value) == 10 else None
    except ValueError:
        return None


def _written(text: str, today: date | None) -> Iterator[Mention]:
    """Both readings of one such as 03/04/2021. A missing year is that of `today`, or else of
    the date before."""
    end, last = 0, None
    for start in _STARTS.finditer(text):
        if start.start() < end:
            continue
        for pattern in _PATTERNS:
            match = pattern.match(text, start.start())
            if match and (found := list(_readings(match, today, last))):
                end, last = match.end(), _whole(found[0].written) or last
                yield from found
                break


def _readings(match: re.Match[str], today: date | None, last: date | None) -> Iterator[Mention]:
    parts = match.groupdict()
    written_year, month = parts.get("y") or parts.get("yy"), parts.get("m")
    year = _year(written_year, today) if written_year else None
    number = (int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1) if month else None
    if not (parts.get("a") or parts.get("d")):
        if number is None:
            yield Mention(*match.span(), str(year), "", "year")
        elif 1 <= number <= 12:
            yield Mention(*match.span(), f"{year}-{number:02}", "", "month")
        return
    if parts.get("d"):
        orders = {"whole" if year else "no year": (number or 0, int(parts["d"]))}
    else:
        first, second = int(parts["a"]), int(parts["b"])
        orders = {"dmy": (second, first), "mdy": (first, second)}
    days = {form: day for form, one in orders.items() if (day := _day(year, *one, today or last))}
    is_either = len(set(days.values())) > 1
    if len(days) > 1 and not is_either:
        days = {"whole" if year else "no year": days["dmy"]}
    remarks = ["the day and the month could be swapped"] * is_either
    remarks += [f"its year is that of {'the note' if today else 'the date before'}"] * (not year)
    for form, day in days.items():
        form = _EITHER_ORDER[form] if is_either else form
        yield Mention(
            *match.span(), day.isoformat(), "" if year else "no year", form, "; ".join(remarks)
        )


def _year(written: str, today: date | None) -> int:
    if len(written) == 4:
        return int(written)
    latest = (today or date.today()).year + _YEARS_AHEAD
    return latest - (latest - int(written)) % 100


def _day(year: int | None, month: int, day: int, near: date | None) -> date | None:
    if year:
        return _whole(f"{year:04}-{month:02}-{day:02}")
    if not near:
        return None
    days = (_day(one, month, day, None) for one in (near.year + 1, near.year, near.year - 1))
    return next((one for one in days if one and (one - near).days <= _DAYS_AHEAD), None)


def _orders(found: Iterable[Mention]) -> set[str]:
    return {one.form for one in found if one.form in _EITHER_ORDER and not one.unit}


def _in_order(found: list[Mention], convention: str) -> list[Mention]:
    """A note that has 13/04/2021 puts the day first in its other dates too."""
    shown = _orders(found) or {convention} - {""}
    if len(shown) != 1:
        return found
    [order] = shown
    return [
        one._replace(form=order, remark=one.remark.partition("; ")[2])
        if one.form == _EITHER_ORDER[order]
        else one
        for one in found
        if one.form[:3] not in _EITHER_ORDER or one.form.startswith(order)
    ]


def _worked_out(text: str, written: list[Mention], today: date | None) -> Iterator[Mention]:
    """ "Yesterday" counts from the note's date, and "the next day" from the whole date before."""
    whole = [one for one in written if len(one.written) == 10]
    ends = (one.end() for one in _TIME_WORD.finditer(text))
    nearby = (_RELATIVE.finditer(text, max(end - 24, 0), end + 14) for end in ends)
    for match in {one.end(): one for found in nearby for one in found}.values():
        days = _STEPS.get(match["day"] or match["step"], 0)
        if count := match["n"]:
            days = int(count) if count.isdigit() else WORDS.get(count, 1)
            days *= 7 if match["unit"] == "week" else 1
            days *= -1 if match["way"] in ("ago", "earlier", "before", "prior") else 1
        steps = f"{abs(days)} day{'s' * (abs(days) != 1)} {'after' if days > 0 else 'before'} "
        steps *= days != 0
        if match["day"] or match["way"] == "ago":
            if today and 1900 < today.year < 2100:
                value = (today + timedelta(days)).isoformat()
                yield Mention(*match.span(), value, "", "today", f"{steps}the note's date")
            continue
        before = whole[: bisect(whole, match.start(), key=lambda one: one.end)][-2:]
        for basis in (one for one in before if one.start == before[-1].start):
            value = (date.fromisoformat(basis.written) + timedelta(days)).isoformat()
            remark = f"{steps or 'the same day as '}{basis.written}"
            form = basis.form if basis.form in _EITHER_ORDER.values() else "worked out"
            yield Mention(*match.span(), value, "relative", form, remark, (basis.start, basis.end))
