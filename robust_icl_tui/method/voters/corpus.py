"""A project's texts as sentences, each held once, with their words and the context of those."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy import sparse

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.voters.context import Contexts
from robust_icl_tui.method.voters.sections import sections
from robust_icl_tui.method.voters.splitting import Span, split_sentences
from robust_icl_tui.method.voters.tokens import Tokens, ranges

STEM = 6
"""Words that share their first letters, up to this many, share a feature."""
PAIR_WEIGHT = 0.6
_PAIR_COLUMNS, _SKETCH_WIDTH = 2**20, 384
_AROUND, _NEAREST, _NEAREST_WEIGHT = 10, 2, 1.5

Table = sparse.csr_array


def stem(word: str) -> str:
    """That of a decimal is its whole part."""
    if "." in word:
        return word.partition(".")[0] + "."
    return (word[:-1] if len(word) > 3 and word.endswith("s") else word)[:STEM]


class Corpus:
    """Texts and sentences are known by their rows. A *place* is a sentence's occurrence."""

    def __init__(self, texts: Iterable[str]) -> None:
        numbers: dict[tuple[str, int], int] = {}
        places, spans, ends = [], [np.zeros((0, 2), np.int32)], [0]
        for text in texts:
            own = split_sentences(text)
            spans.append(np.array(own, np.int32))
            for (start, end), section in zip(own, sections(text, own), strict=True):
                places.append(numbers.setdefault((text[start:end], section), len(numbers)))
            ends.append(len(places))
        self.sentences = [sentence for sentence, _ in numbers]
        self.sections: Ints = np.array([section for _, section in numbers], np.int8)
        """The same words in another section are another sentence."""
        self.places: Ints = np.array(places, np.int32)
        """The sentence at each place."""
        self.spans: Ints = np.concatenate(spans)
        self.bounds: Ints = np.array(ends, np.int32)
        """Text i has the places from `bounds[i]` up to `bounds[i + 1]`."""
        self.sizes: Ints = np.diff(self.bounds)
        self.tokens = Tokens(self.sentences)
        self.contexts = Contexts(self.tokens, self.sections)

    def __len__(self) -> int:
        return len(self.sizes)

    def places_of(self, texts: Ints) -> Ints:
        return ranges(self.bounds[texts], self.sizes[texts])

    def sentences_of(self, texts: Ints) -> Ints:
        """The distinct sentences of some texts."""
        found = np.zeros(len(self.sentences), bool)
        found[self.places[self.places_of(texts)]] = True
        return np.flatnonzero(found)

    def occurrences(self, positions: Ints) -> tuple[Ints, Ints, Ints]:
        """Wherever some tokens occur: which of them it is, its place, and its text."""
        order, starts = self._by_sentence
        sentences = self.tokens.sentence[positions]
        sizes = starts[sentences + 1] - starts[sentences]
        places = order[ranges(starts[sentences], sizes)]
        texts = np.searchsorted(self.bounds, places, side="right") - 1
        return np.repeat(np.arange(len(positions)), sizes), places, texts

    @cached_property
    def _by_sentence(self) -> tuple[Ints, Ints]:
        counts = np.bincount(self.places, None, len(self.sentences))
        return np.argsort(self.places).astype(np.int32), np.append(0, np.cumsum(counts))

    def span(self, place: int) -> Span:
        return int(self.spans[place, 0]), int(self.spans[place, 1])

    def best_places(self, texts: Ints, scores: Floats, count: int) -> Ints:
        """(texts, count) By a score for each of `places_of(texts)`; -1 where a text has no more.

        A sentence that a text repeats is given once.
        """
        places, sizes = self.places_of(texts), self.sizes[texts]
        owners, starts = np.repeat(np.arange(len(texts)), sizes), np.cumsum(sizes) - sizes
        best, left = np.full((len(texts), count), -1), scores.astype(np.float32)
        sentences = self.places[places]
        for rank in range(count if len(texts) else 0):
            most = np.maximum.reduceat(left, starts)
            at = np.where(left == most[owners], np.arange(len(left)), len(left) - 1)
            first = np.minimum.reduceat(at, starts)
            best[:, rank] = np.where(most > -np.inf, places[first], -1)
            left[sentences == sentences[first][owners]] = -np.inf
        return best

    @cached_property
    def members(self) -> Table:
        """(texts, sentences) How often each text has each sentence."""
        ones = np.ones(len(self.places), np.float32)
        shape = (len(self), len(self.sentences))
        return Table((ones, self.places, self.bounds), shape, copy=True)

    @cached_property
    def words(self) -> Table:
        """(sentences, features) TF-IDF of words, stems and pairs."""
        return _tf_idf(*self._counts(of_texts=False))

    @cached_property
    def text_words(self) -> Table:
        """(texts, features) The same for whole texts."""
        return _tf_idf(*self._counts(of_texts=True))

    def sketch(self, texts: Ints) -> Floats:
        """The texts' words, hashed into a few dense columns that keep their inner products."""
        width, rng = self.text_words.shape[1], np.random.default_rng(0)
        signs = rng.choice(np.array([-1, 1], np.float32), width)
        cells = (signs, (np.arange(width), rng.integers(_SKETCH_WIDTH, size=width)))
        return np.asarray((self.text_words[texts] @ Table(cells, (width, _SKETCH_WIDTH))).toarray())

    def around(self, starts: Ints, ends: Ints) -> Table:
        """(texts, features) TF-IDF of what stands around some phrases.

        The nearest words and signs count with their positions, as a form's answer does.
        """
        tokens, (stems, width) = self.tokens, self._stems
        rows, columns, values = [], [], []
        for offset in (*range(-_AROUND, 0), *range(1, _AROUND + 1)):
            edge = starts if offset < 0 else ends - 1
            words = tokens.beside(edge, offset)
            inside = words > 0
            denied = self._absent[(edge + offset)[inside]]
            rows += [tokens.sentence[edge[inside]]]
            columns += [2 * stems[words[inside]] + denied]
            values += [np.ones(len(denied))]
            if abs(offset) <= _NEAREST:
                rows += [tokens.sentence[edge]]
                columns += [(offset + _NEAREST + 2) * width + stems[words]]
                values += [np.ones(len(edge))]
        cells = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
        shape = len(self.sentences), (2 * _NEAREST + 3) * width
        table = Table(self.members @ Table(cells, shape).astype(np.float32))
        repeated = np.flatnonzero(np.bincount(table.indices, None, shape[1]) > 1)
        weights = np.where(np.arange(shape[1]) < 2 * width, 1, _NEAREST_WEIGHT)
        return _tf_idf(table, weights, repeated)

    @cached_property
    def _stems(self) -> tuple[Ints, int]:
        """Each word's stem, and how many there are."""
        numbers: dict[str, int] = {}
        stems = [numbers.setdefault(stem(word), len(numbers)) for word in self.tokens.vocabulary]
        return np.array(stems, np.int32), len(numbers)

    @cached_property
    def _absent(self) -> Bools:
        return self.contexts.absent()

    def _counts(self, *, of_texts: bool) -> tuple[Table, Floats, Ints]:
        """The features' counts, their weights, and those that occur twice or more.

        A denied word is another word.
        """
        tokens, denied, (stems, width) = self.tokens, self._absent, self._stems
        stemmed = 2 * stems[tokens.ids] + denied
        pairs = (np.roll(stemmed, 1).astype(np.int64) * 1_000_003 + stemmed) % _PAIR_COLUMNS
        follows = np.diff(tokens.sentence, prepend=-1) == 0
        blocks = [
            self.tally(2 * tokens.ids + denied, 2 * len(stems)),
            self.tally(stemmed, 2 * width),
            self.tally(pairs, _PAIR_COLUMNS, follows.astype(np.float32)),
        ]
        weights = np.array([1, 1, PAIR_WEIGHT], np.float32).repeat([b.shape[1] for b in blocks])
        table = sparse.hstack(blocks, format="csr")
        repeated = np.flatnonzero(self.members.sum(axis=0) @ table > 1)
        return self.members @ table if of_texts else table, weights, repeated

    def tally(self, columns: Ints, width: int, values: Floats | None = None) -> Table:
        """(sentences, width) From a column for each token."""
        values = np.ones(len(columns), np.float32) if values is None else values
        arrays = (values, columns.astype(np.int32), self.tokens.bounds.astype(np.int32))
        table = Table(arrays, (len(self.sentences), width), copy=True)
        table.sum_duplicates()
        table.eliminate_zeros()
        return table


def _tf_idf(table: Table, weights: Floats, kept: Ints) -> Table:
    """Rows have unit length before columns are dropped, so a row of odd words stays unlike all."""
    rows = np.bincount(table.indices, minlength=table.shape[1])
    rarity = weights * (1 + np.log((table.shape[0] + 1) / (rows + 1))).astype(np.float32)
    table.data = (1 + np.log(table.data)) * rarity[table.indices]
    lengths = np.sqrt(table.power(2).sum(axis=1))
    table.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(table.indptr))
    return table[:, kept]
