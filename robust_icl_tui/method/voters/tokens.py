"""The words and signs of many sentences as one array, with an index by which phrases are found."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count

import numpy as np
from scipy import sparse

from robust_icl_tui.method.arrays import Bools, Ints

TICKED, UNTICKED, MINUS, DASH, MINUS_BEFORE, MINUS_AFTER = "☒", "☐", "⊖", "–", "-·", "·-"
"""Tokens that stand for several spellings. A hyphen that touches a word need not be a minus."""

TOKEN = re.compile(
    r"(?:[a-zA-Z]++[^\W_\u2e80-\ud7ff]*+|[^\W_\u2e80-\ud7ff]++)(?:\.(?<=\d\.)\d+)?"
    r"|[,;:?=|)☐□☒☑■✓✔✗✘∅⊕⊖\u2e80-\ud7ff]"
    r"|\((?: ?[-–−+xX]? ?\))?|\[ ?[-xX+✓✔_]? ?\]|\+(?:ve\b)?|/(?= ?\d)"
    r"|[-–−—](?:ve\b|\s|$|(?=[,;.)/])|(?<![\w-].)(?=[^\W\d]))"
    r"|\t(?<=\w\t)(?=\s*\w)|\s[-–−—](?:-*\s|ve\b|(?=[^\W\d]))"
)
"""A word, a number, a sign, or one character of a script without spaces."""
_SCAN = re.compile(rf"(?: (?=\w))?({TOKEN.pattern})")
"""The same, faster for not trying each kind of token at each space."""

_SIGNS = {
    **dict.fromkeys(("[x]", "(x)", "☑", "■", "✓", "✔", "[✓]", "[✔]"), TICKED),
    **dict.fromkeys(("[]", "[_]", "()", "□"), UNTICKED),
    **dict.fromkeys(("(+)", "[+]", "+ve", "⊕"), "+"),
    **dict.fromkeys(("(-)", "[-]", "-ve", "✗", "✘"), MINUS),
    **dict.fromkeys(("ø", "∅"), "no"),
    "=": ":",
    "|": DASH,
    "": DASH,
}
_DASHES = str.maketrans("–−—", "---")
_BRITISH = re.compile(
    r"^o(?=e[sd])|(?<=h)a(?=em)|a(?=e(?:mi|di|sth|c))|(?:(?<=rh)|(?<=pn)|(?<=[cf]))o(?=e[alt])"
    r"|(?:(?<=tumo)|(?<=colo)|(?<=labo)|(?<=avio))u(?=r)"
)


def folded(token: str) -> str:
    """In lower case, without accents, and in one spelling.

    >>> [folded(token) for token in ("Oedema", "TUMOUR", "fièvre", "[ X ]", "(+)")]
    ['edema', 'tumor', 'fievre', '☒', '+']
    """
    word = token.casefold()
    if word.isalnum() and word != "ø":
        if not word.isascii() and word < "\u0250":
            parts = unicodedata.normalize("NFKD", word)
            word = "".join(part for part in parts if not unicodedata.combining(part))
        return _BRITISH.sub("", word) if "oe" in word or "ae" in word or "our" in word else word
    sign = "".join(word.split()).translate(_DASHES)
    if not sign.strip("-") and len(word) > 1:
        before, after = word[0].isspace(), word[-1].isspace()
        return DASH if before and after else MINUS_BEFORE if before else MINUS_AFTER
    return _SIGNS.get(sign, sign)


def tokenize(text: str) -> list[str]:
    return [folded(token) for token in TOKEN.findall(text)]


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The ranges that have these starts and sizes, one after another."""
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


class Tokens:
    """A token is known by its position. A set of words is a mask over the vocabulary."""

    def __init__(self, sentences: Iterable[str]) -> None:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        written, ends = array("i"), [0]
        for sentence in sentences:
            written.extend(map(numbers.__getitem__, _SCAN.findall(sentence)))
            ends.append(len(written))
        self.numbers = {"": 0}
        """The empty word stands beyond a sentence's ends."""
        words = [self.numbers.setdefault(folded(form), len(self.numbers)) for form in numbers]
        self.vocabulary = list(self.numbers)
        self.ids: Ints = np.array(words, np.int32)[written]
        self.capitals: Bools = np.array([form.isupper() for form in numbers], bool)[written]
        self.bounds: Ints = np.array(ends)
        """Sentence i has the tokens from `bounds[i]` up to `bounds[i + 1]`."""

    @cached_property
    def sentence(self) -> Ints:
        """The sentence of each token."""
        return np.repeat(np.arange(len(self.bounds) - 1, dtype=np.int32), np.diff(self.bounds))

    def among(self, words: Iterable[str]) -> Bools:
        found = np.zeros(len(self.vocabulary), bool)
        found[[self.numbers[word] for word in words if word in self.numbers]] = True
        return found

    def like(self, pattern: str) -> Bools:
        """The words that match a regular expression whole."""
        lines, starts = self._lines
        found = np.zeros(len(self.vocabulary), bool)
        matches = re.finditer(f"\n(?:{pattern})(?=\n)", lines)
        found[np.searchsorted(starts, [match.start() for match in matches])] = True
        return found

    def where(self, words: Bools) -> Ints:
        """Their positions, in order."""
        positions, starts = self._index
        own = np.flatnonzero(words)
        return np.sort(positions[ranges(starts[own], starts[own + 1] - starts[own])])

    def beside(self, positions: Ints, offset: int) -> Ints:
        """The word so far from each position, or the empty one outside its sentence."""
        sentences, at = self.sentence[positions], positions + offset
        inside = (self.bounds[sentences] <= at) & (at < self.bounds[sentences + 1])
        return np.where(inside, self.ids[np.where(inside, at, positions)], 0)

    def find(self, phrase: Sequence[Bools]) -> Ints:
        """Where a phrase starts. Each of its places is given as the words that may stand there."""
        counts = [self.counts[place].sum() if not place[0] else np.inf for place in phrase]
        if not counts or not min(counts):
            return np.zeros(0, int)
        rarest = int(np.argmin(counts))
        found = self.where(phrase[rarest])
        for offset, place in enumerate(phrase, -rarest):
            if offset and len(found):
                found = found[place[self.beside(found, offset)]]
        return found - rarest

    @cached_property
    def counts(self) -> Ints:
        """How often each word occurs."""
        return np.diff(self._index[1])

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """The positions by word, and where each word's begin. Transposing sorts in linear time."""
        size = len(self.ids)
        cells = np.ones(size, bool), self.ids, np.arange(size + 1, dtype=np.int32)
        table = sparse.csr_array(cells, (size, len(self.vocabulary))).tocsc()
        return table.indices, table.indptr

    @cached_property
    def _lines(self) -> tuple[str, Ints]:
        sizes = np.array([len(word) + 1 for word in self.vocabulary])
        return "\n" + "\n".join(self.vocabulary) + "\n", np.cumsum(sizes) - sizes
