"""Which of the columns that came with the notes are ids, and which hold free text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.files.names import usual_columns

_TEXT_NAME = re.compile(
    r"\b(?:text|notes?|impressions?|findings?|comments?|remarks?|history|indications?|assessment"
    r"|plan|summary|conclusions?|complaint|reason|narrative|description|addendum|interpretation"
    r"|recommendations?|comparison|opinion|details)$"
)
_ID_NAME = re.compile(r"\b(?:id|no|number|mrn)$|^redcap ")
_WORD = re.compile(r"[^\W\d_]{2,}")
_IDEOGRAPHS = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{8}|。")
_SENTENCE_END = re.compile(r"[^\W\d_]{4}[.!?]$")
_LONGEST_CATEGORY = 60
_FEWEST_IN_CATEGORY = 5


def is_id(name: str) -> bool:
    usual = usual_columns([name], "id") or usual_columns([name], "group")
    return bool(usual or _ID_NAME.search(fold(name)))


def free_text(cells: Mapping[str, Counter[str]]) -> list[str]:
    """The columns, given with the count of each value, in which anything reads as a sentence.

    >>> wards = Counter({"Care of the elderly, north wing": 9, "ICU": 2})
    >>> free_text({"ward": wards, "seen": Counter(["fell at home"]), "by": Counter(["Ann Lee"])})
    ['seen']
    """
    return [name for name, values in cells.items() if _is_free_text(name, values)]


def counted(rows: Iterable[Mapping[str, str]], names: Iterable[str]) -> dict[str, Counter[str]]:
    cells = {name: Counter[str]() for name in names}
    for row in rows:
        for name, cell in row.items():
            if name in cells:
                cells[name][cell.strip()] += 1
    return cells


def _is_free_text(name: str, values: Counter[str]) -> bool:
    if _TEXT_NAME.search(fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d]+", " ", name))):
        return any(map(_WORD.search, values))
    return any(_is_prose(cell) and not _is_category(cell, n) for cell, n in values.items())


def _is_prose(cell: str) -> bool:
    words = [word for word in cell.split() if _WORD.match(word.lstrip("(\"'"))]
    is_long = len(words) >= 4 or sum(word.islower() for word in words) >= 2 or "\n" in cell
    return is_long or bool(_SENTENCE_END.search(cell) or _IDEOGRAPHS.search(cell))


def _is_category(cell: str, times: int) -> bool:
    is_short = len(cell) <= _LONGEST_CATEGORY and "\n" not in cell
    return times >= _FEWEST_IN_CATEGORY and is_short and not cell.endswith((".", "。"))
