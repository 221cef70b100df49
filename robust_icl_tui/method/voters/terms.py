"""Terms: the words or stems that a user gives, as people type them. Finding and proposing them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from robust_icl_tui.method.arrays import Bools, Floats, Ints
from robust_icl_tui.method.voters import lexicon
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.tokens import (
    DASH,
    MINUS,
    MINUS_AFTER,
    TOKEN,
    Tokens,
    folded,
    tokenize,
)

_SHORTEST_STEM, _SHORTEST_INFIX, _SHORTEST_MISSPELT = 4, 6, 7
_LEAST_TEXTS, _LEAST_PRECISION, _LEAST_RATIO = 2, 0.5, 4.0
_ENDINGS = (
    "ations|ation|ities|ity|ies|osis|asis|atic|ous|ing|ion|ial|ive|ary|ar|al|ic|ed|es|is|um|us|"
    "a|e|s|x|y"
)
_INFLECTED = rf"\w?(?:{_ENDINGS}|d|n|r|rs|er|ers|en|ish|ful|ly|ness|less|t?ous|itis|ated)?"
_CODES = r"(?:[yrcpm]{0,3}[tnmg][0-4xo][a-d]?(?:mi)?)*[yrcpm]{0,3}"
"""What may stand before a code in one word, as in "pT1bN0"."""
_PLAIN = """a about abstract all also an and any anything are as at be been being by can could
current currently describe described describes did do document documented documents does ever
evidence finding findings for from give gives had has have he her his how if in indicate indicates
is it its kind mention mentioned mentions no not note noted notes now of on one or other patient
patients present record report reported reports s say says seen sentence she should show shown shows
sign signs some state stated states study suggest suggests text than that the their there these they
this to true false was were what when where whether which who will with would yes"""
PLAIN_WORDS = frozenset(_PLAIN.split())
_PLUS, _MINUS = ("+", "positive", "pos"), ("-", MINUS, MINUS_AFTER, "negative", "neg")
_BEFORE_A_SIGN = (":", DASH, MINUS_AFTER, "(", "is", "was", "status", "neu", "receptor")
_OR = re.compile(r"\s+or\s+|[|;]|,(?!\d)", re.IGNORECASE)
_SLASH = re.compile(r"\s+/\s+|(?<=[^\W\d]{3})/(?=[^\W\d]{3})|(?<=[A-Z]{2})/(?=[A-Z]{2})")


@dataclass(frozen=True)
class Mentions:
    """Phrases among a corpus's tokens."""

    starts: Ints
    ends: Ints
    contexts: Ints
    strengths: Floats
    """From 0 to 1: how surely the words mean what was looked for."""

    @classmethod
    def at(cls, corpus: Corpus, starts: Ints, size: Ints | int, strength: float = 1) -> "Mentions":
        ends = starts + size
        return cls(starts, ends, corpus.contexts.of(starts, ends), np.full(len(starts), strength))

    @classmethod
    def joined(cls, parts: Iterable["Mentions"]) -> "Mentions":
        """In order. Of those that start together, the strongest and longest is kept."""
        none = np.zeros(0, int)
        every = [cls(none, none, none, np.zeros(0)), *parts]
        one = cls(*(np.concatenate([getattr(own, f.name) for own in every]) for f in fields(cls)))
        order = np.lexsort((-one.ends, -one.strengths, one.starts))
        return one.where(order[np.diff(one.starts[order], prepend=-1) > 0])

    def __len__(self) -> int:
        return len(self.starts)

    def where(self, chosen: Bools | Ints) -> "Mentions":
        return Mentions(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def scaled(self, factors: Floats | float) -> "Mentions":
        return replace(self, strengths=self.strengths * factors)

    def at_least(self, chosen: Bools, context: Context) -> "Mentions":
        return replace(self, contexts=np.maximum(self.contexts, chosen * context))


def find_terms(corpus: Corpus, terms: Iterable[str], question: str = "") -> Mentions:
    """The question tells which words are whole, and which of their senses is meant."""
    asked = frozenset(tokenize(question))
    return Mentions.joined(
        _find(corpus, one, asked) for term in terms for one in alternatives(term)
    )


def alternatives(term: str) -> list[str]:
    """The phrases that one typed term stands for.

    >>> alternatives("fall/fell OR slipped"), alternatives("h/o")
    (['fall', 'fell', 'slipped'], ['h/o'])
    """
    parts = (part.strip() for each in _OR.split(term) for part in _SLASH.split(each))
    return [part for part in parts if any(map(str.isalnum, part))]


def _find(corpus: Corpus, term: str, asked: frozenset[str]) -> Mentions:
    tokens, written = corpus.tokens, TOKEN.findall(term)
    words = [folded(word) for word in written]
    if len(words) > 1 and words[-1] in _PLUS + _MINUS:
        subject = term[: term.rindex(written[-1])]
        return _signed(corpus, _find(corpus, subject, asked), is_plus=words[-1] in _PLUS)
    is_stem = term.endswith(("*", "$"))
    places = [_forms(tokens, word, is_stem, word in asked) for word in words]
    parts = [Mentions.at(corpus, tokens.find(places), len(words))]
    if len(words) > 1:
        parts.append(Mentions.at(corpus, tokens.where(tokens.among(["".join(words)])), 1))
    for at, word in enumerate(words):
        if len(word) >= _SHORTEST_MISSPELT and word.isalpha():
            misspelt = [*places[:at], tokens.like(_misspellings(word)) & ~places[at]]
            found = Mentions.at(corpus, tokens.find(misspelt + places[at + 1 :]), len(words))
            parts.append(found.at_least(np.ones(len(found), bool), Context.UNSETTLED))
        for cut in range(2, len(word) - 1):
            if word[:cut] in tokens.numbers and len(word) >= _SHORTEST_INFIX:
                halves = [word[:cut]], [MINUS_AFTER], [word[cut:], word[cut:] + "s"]
                wrapped = [*places[:at], *map(tokens.among, halves), *places[at + 1 :]]
                parts.append(Mentions.at(corpus, tokens.find(wrapped), len(wrapped)))
    found = _with_affixes(tokens, Mentions.joined(parts), words)
    if len(words) == 1 and written[0].isupper() and written[0].isalpha() and len(words[0]) < 5:
        found = _as_acronym(tokens, found, words[0])
    for start, around in lexicon.FALSE_FRIENDS.items():
        if len(words) == 1 and words[0].startswith(start):
            before, after = (tokens.among(set(own.split("|")) - asked - {""}) for own in around)
            other = before[tokens.beside(found.starts, -1)] | after[tokens.beside(found.starts, 1)]
            found = found.where(~other)
    return found


def _forms(tokens: Tokens, word: str, is_stem: bool, is_whole: bool) -> Bools:
    """The words that a term's word stands for.

    "PE" is itself or its plural, "nodul" starts a word, and "scolio" may stand anywhere in one.
    "fall" is a whole word, so it takes endings, and does not find "fallopian".
    """
    plain = re.escape(word)
    if not word[0].isalpha():
        return tokens.among([word])
    if word[-1].isdigit():
        return tokens.like(rf"{_CODES}{plain}(?:[a-z]\w*)?")
    if len(word) < _SHORTEST_STEM and not is_stem:
        return tokens.like(rf"{plain}s?" + rf"|y?{plain}[\dx]\w*" * (len(word) == 2))
    if len(word) < _SHORTEST_INFIX:
        is_whole = not is_stem and (is_whole or word in tokens.numbers)
        base = plain.removesuffix("e") + "(?:e|(?=i))" if word.endswith("e") else plain
        return tokens.like("(?:non|ex|ø)?" + (base + _INFLECTED if is_whole else plain + r"\w*"))
    plain = re.sub("i[sz](?=e|ing|at)", "i[sz]", plain)
    base = re.sub("(?:ing|ed|es|(?<![siu])s|e)$", "", plain)
    inflected = rf"|(?:non)?{base}(?:e|es|s|ed|ing|(?<=i[sz])ations?)?"
    inflected *= len(base) >= _SHORTEST_STEM
    abbreviated = "|" + lexicon.ABBREVIATIONS[word] if word in lexicon.ABBREVIATIONS else ""
    return tokens.like(rf"\w*?{plain}\w*{inflected}{abbreviated}")


def _misspellings(word: str) -> str:
    """A letter dropped, added or swapped. One that is changed too often makes another word."""
    return "|".join(
        f"{word[:at]}(?:{word[at + 1]}{word[at]}?|{word[at]}.{word[at + 1]}){word[at + 2 :]}s?"
        for at in range(2, len(word) - 1)
    )


def _with_affixes(tokens: Tokens, found: Mentions, words: Sequence[str]) -> Mentions:
    """ "Afebrile", "nonsmoker" and "painless" deny their stems."""
    if not len(found):
        return found
    stem, first = re.escape(words[0][:_SHORTEST_STEM]), tokens.ids[found.starts]
    denying = tokens.like(rf"(?:an?|non|un|ø){stem}\w*|{stem}\w*(?:less|free)")
    denying &= not words[0].endswith(("less", "free"))
    ended = tokens.like(rf"ex{stem}\w*")
    return found.at_least(denying[first], Context.DENIED).at_least(ended[first], Context.ENDED)


def _as_acronym(tokens: Tokens, found: Mentions, word: str) -> Mentions:
    """In small letters it may be another word, and so it may where all is in capitals."""
    capitals = tokens.capitals[found.starts] | (
        tokens.ids[found.starts] != tokens.numbers.get(word)
    )
    if word not in lexicon.EVERYDAY.split("|"):
        return found.at_least(~capitals & (len(word) < 3), Context.UNSETTLED)
    is_unit = tokens.like(r"[\d.]{2,}")[tokens.beside(found.starts, -1)]
    following = np.minimum(found.ends, len(tokens.ids) - 1)
    shouted = tokens.capitals[following] & (tokens.beside(found.starts, 1) > 0)
    return found.at_least(shouted, Context.UNSETTLED).where(capitals & ~is_unit)


def _signed(corpus: Corpus, subjects: Mentions, *, is_plus: bool) -> Mentions:
    """ "HER2+" is also "HER2: positive", and the other sign denies it."""
    tokens, parts = corpus.tokens, []
    own, other = map(tokens.among, (_PLUS, _MINUS) if is_plus else (_MINUS, _PLUS))
    between = tokens.among(_BEFORE_A_SIGN)
    for gap in range(1, 4):
        word = tokens.beside(subjects.ends - 1, gap)
        is_dash = between[word] & (own | other)[tokens.beside(subjects.ends - 1, gap + 1)]
        signed = (own | other)[word] & ~is_dash
        sizes = (subjects.ends - subjects.starts + gap)[signed]
        found = Mentions.at(corpus, subjects.starts[signed], sizes)
        parts.append(found.at_least(other[word[signed]], Context.DENIED))
        subjects = subjects.where(between[word] & ~signed)
    return Mentions.joined(parts)


def find_code(corpus: Corpus, letter: str, level: str) -> Mentions:
    """A code such as T2, also within "ypT2aN0". A p, or a code beside it, makes it sure."""
    tokens = corpus.tokens
    read = {"0": "[0o]", "1": "[1il]"}.get(level[0], level[0]) + level[1:]
    rest = rf"(?:[a-d]\d?|mic?|sn)?(?:{_CODES}[tnmg][0-4xo]\w*)?"
    plain = tokens.like(rf"{_CODES}{letter}{level}{rest}")
    sure = tokens.like(
        rf"(?:[yrm]?p|[yrp]*[tnm][0-4x]{_CODES}|[yrp]*[tnm][0-4x][a-d]{_CODES}){letter}{read}{rest}"
        rf"|[yr]?p?{letter}{read}[a-d]?p?[tnm][0-4xo]\w*"
    )
    sure &= ~tokens.among(("pni", "ptl", "pgi"))
    is_code = tokens.like(rf"[yrp]{{0,2}}(?!{letter})[tnmgrlv][0-4x][a-d]?|p?[nm]o|stage|tnm")
    starts = tokens.where(plain | sure | tokens.among([letter + "o"] * (level == "0")))
    beside = np.zeros(len(starts), bool)
    for offset in -2, -1, 1, 2:
        beside |= is_code[tokens.beside(starts, offset)]
    own = tokens.ids[starts]
    strengths = np.where(sure[own], 1, np.where(beside, 0.9, 0.25 * plain[own]))
    strengths *= np.where(tokens.like(r"[yr]?c\w+")[own], 0.4, 1)
    strengths *= (plain | sure)[own] | tokens.capitals[starts] & ~is_code[own] | (letter == "m")
    spaced = tokens.find([tokens.like(f"y?p{letter}"), tokens.like(f"{level}[a-d]?")])
    found = Mentions.at(corpus, starts, 1).scaled(strengths)
    found = Mentions.joined([found.where(strengths > 0), Mentions.at(corpus, spaced, 2, 0.9)])
    # A code is a conclusion: the "no" of "no metastasis, pN0" is not about it.
    kept = np.isin(found.contexts, (Context.PAST, Context.INDICATION, Context.OTHER_PERSON))
    return replace(found, contexts=found.contexts * kept)


def root(word: str) -> str:
    """The word without an ending, so that "nodule" finds "nodular"."""
    for ending in _ENDINGS.split("|"):
        if word.endswith(ending) and len(word) - len(ending) > _SHORTEST_STEM:
            return word.removesuffix(ending)
    return word


def key_words(wording: str) -> list[str]:
    words = (word for word in tokenize(wording) if word[0].isalnum() and word not in PLAIN_WORDS)
    return list(dict.fromkeys(words))


def telling_words(corpus: Corpus, yes: Ints, no: Ints, covered: Floats, limit: int) -> list[str]:
    """Roots that are stated in several "yes" texts and in few others, the most telling first.

    `covered` is 1 for each "yes" text that a term finds already. Such a text counts for less, as
    does one that an earlier proposal finds, so that proposals add to each other.
    """
    numbers: dict[str, int] = {}
    roots = np.array([numbers.setdefault(root(w), len(numbers)) for w in corpus.tokens.vocabulary])
    if not len(yes) or not numbers:
        return []
    stated = (~corpus.contexts.absent()).astype(np.float32)
    has = (corpus.members @ corpus.tally(roots[corpus.tokens.ids], len(numbers), stated)).sign()
    in_yes, in_no, in_all = (rows.sum(axis=0) for rows in (has[yes], has[no], has))
    ratio = (in_yes / len(yes)) / ((in_all - in_yes + 1) / (len(corpus) - len(yes) + 2))
    worded = np.array([len(w) > 2 and w.isalpha() and w not in PLAIN_WORDS for w in numbers])
    precision = in_yes / np.maximum(in_yes + in_no, 1)
    fit = worded & (in_yes >= _LEAST_TEXTS) & (ratio > _LEAST_RATIO)
    worth = (fit & (precision >= _LEAST_PRECISION)) * precision * np.log(np.maximum(ratio, 1))
    words, own, wanting, found = list(numbers), has[yes], 1 - 0.8 * covered, []
    for _ in range(limit):
        gains = worth * (wanting @ own)
        if gains.max() <= 0:
            break
        best = int(gains.argmax())
        found.append(words[best])
        worth[best] = 0
        wanting = np.where(own[:, [best]].toarray()[:, 0] > 0, 0.2, wanting)
    return found
