"""A note's mentions and the words between them, as arrays that every task of a type shares."""

import re
import zlib
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]
Mention = tuple[int, int, str, str, str, str, Span | None]
"""Its start, end, amount or date, unit, form and remark, and the words that it rests on."""
Key = TypeVar("Key", bound=Hashable)

WINDOW = 16
"""The words on each side that a mention is judged by."""
COLUMNS = np.dtype(
    [(name, "i4") for name in ("start", "end", "at", "kind", "form", "shape", "remark")]
    + [("basis", "i4", 2)]
)
"""`at` is its place among the words, `kind` its amount and unit, and `shape` its spelling."""
_WORD = re.compile(r"[a-zß-\u1fff\u3040-\ud7ff]+|[.,;:()\n#=]|[0-9]+(?:[.,:][0-9]+)*")
_DIGITS = re.compile(r"\d+")
_BRITISH = re.compile("(?<=..o)u(?=r)|[ao](?=e[^s])")
"""What "tumour", "haemoglobin" and "oedema" have more than in American spelling."""
_STEM = 5
_REACH = 200
"""The characters on each side of a mention whose words are kept."""


class Scanned(NamedTuple):
    words: NDArray[np.int32]
    """Hashed. A mention is one word, and there is a window of nothing at each end."""
    mentions: NDArray[np.void]
    length: int


class Numbering(dict[Key, int], Generic[Key]):
    """Numbers its keys as they come."""

    def __init__(self, first: Sequence[Key] = ()) -> None:
        super().__init__((key, at) for at, key in enumerate(first))
        self.listed = list(first)

    def __missing__(self, key: Key) -> int:
        self[key] = len(self.listed)
        self.listed.append(key)
        return self[key]


class _Stems(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = hashed(
            "0" if word[0].isdigit() else _BRITISH.sub("", word).removesuffix("s")[:_STEM]
        )
        return self[word]


@lru_cache(4096)
def hashed(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) >> 1


@lru_cache(64)
def _marker(form: str) -> int:
    return hashed(f"<{form}>")


@lru_cache(16384)
def _shape(spelling: str) -> int:
    return hashed(_DIGITS.sub("0", spelling.lower()))


def stems(phrases: Iterable[str]) -> list[int]:
    words = _WORD.findall(" ".join(phrases).lower())
    return [_Stems()[word] for word in words if word.isalpha()]


class Scanner:
    def __init__(self) -> None:
        self.kinds: Numbering[tuple[str, str]] = Numbering()
        self.forms: Numbering[str] = Numbering()
        self.remarks: Numbering[str] = Numbering([""])
        self._stems = _Stems()

    def scan(self, body: str, mentions: Sequence[Mention]) -> Scanned:
        words, rows, done, shape = [0] * WINDOW, list[int](), 0, 0
        stem = self._stems.__getitem__
        for start, end, written, unit, form, remark, basis in mentions:
            if start >= done:
                between = body[done:start]
                if len(between) > 2 * _REACH:
                    between = f"{between[:_REACH]} {between[-_REACH:]}"
                words += map(stem, _WORD.findall(between.lower()))
                words.append(_marker(form))
                done, shape = end, _shape(body[start:end])
            ids = self.kinds[written, unit], self.forms[form], shape, self.remarks[remark]
            rows += (start, end, len(words) - 1, *ids, *(basis or (0, 0)))
        words += map(stem, _WORD.findall(body[done : done + _REACH].lower()))
        return Scanned(
            np.array(words + [0] * WINDOW, np.int32), np.array(rows, "i4").view(COLUMNS), len(body)
        )
