"""Where texts speak of what a question asks, and where they name one of its labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.voters import lexicon
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.question import Question, Role
from robust_icl_tui.method.voters.terms import (
    Mentions,
    alternatives,
    find_code,
    find_terms,
    key_words,
    root,
)
from robust_icl_tui.method.voters.tokens import DASH, MINUS_AFTER, Tokens, tokenize

NEAR = 6
"""Tokens."""
_WITHOUT_ITS_NOUN, _WITHOUT_A_VERDICT, _PART_OF_A_NAME = 0.2, 0.15, 0.6
_CODE = re.compile(r"[yc]?p?([a-z])(\d[a-d]?|x|is)")
_BETWEEN = (":", DASH, MINUS_AFTER, "(", ")", "is", "was", "of", "score", "category", "class")
_LONGEST_NAME = 6


@dataclass(frozen=True)
class Found:
    """The mentions that bear on one question."""

    terms: Mentions
    """Of the terms that say where to look, and those for the thing asked about."""
    subject: Mentions
    """Of the thing asked about. A site's runs to the word that says if disease has reached it."""
    labels: tuple[Mentions, ...]
    """Of each label by its name, another word for it, or its terms."""
    levels: tuple[int | None, ...]
    """Each label's number, where it is a step of a scale."""
    asked: Ints
    """Where the question's own words and the places to look stand."""


def find_mentions(corpus: Corpus, question: Question) -> Found:
    tokens, steps = corpus.tokens, _steps(question)
    terms = find_terms(corpus, [*question.where, *question.subject], question.wording)
    asked = np.union1d(tokens.where(_words_like(tokens, question.words)), terms.starts)
    levels = tuple(int(step[1][0]) if step and step[1][0].isdigit() else None for step in steps)
    return Found(terms, _subject(corpus, question), find_labels(corpus, question), levels, asked)


def find_labels(corpus: Corpus, question: Question) -> tuple[Mentions, ...]:
    tokens, roles, steps = corpus.tokens, question.roles, _steps(question)
    places = find_terms(corpus, question.where, question.wording)
    shared = Counter(word for own in question.spellings for word in key_words(own[0]))
    labels = []
    for at, (role, step) in enumerate(zip(roles, steps, strict=True)):
        terms = [term for term in question.terms[at] if term not in question.subject]
        parts = [find_terms(corpus, terms, question.wording)]
        if role == Role.NAMED and step:
            parts += _of_step(corpus, question, *step)
        for name in question.spellings[at][bool(step) :] if role == Role.NAMED else ():
            named = _of_name(corpus, name, shared)
            parts += (
                [_near(tokens, own, places, name) for own in named] if question.where else named
            )
        labels.append(Mentions.joined(parts))
    return tuple(labels)


def find_words(corpus: Corpus, words: Sequence[str]) -> Mentions:
    """A question's words. Each is as strong as the share of them, by rarity, in its sentence."""
    tokens, parts, total = corpus.tokens, [], 0.0
    shares = np.zeros(len(corpus.sentences))
    for word in words:
        found = find_terms(corpus, dict.fromkeys([root(word), word]), word)
        if len(found):
            stated = np.zeros(len(shares), np.float32)
            stated[tokens.sentence[found.starts[found.contexts == Context.STATED]]] = 1
            texts = np.count_nonzero(corpus.members @ stated)
            rarity = np.log((len(corpus) + 2) / (texts + 1)) ** 2
            shares[np.unique(tokens.sentence[found.starts])] += rarity
            parts.append(found.scaled(rarity))
            total += rarity
    every = Mentions.joined(parts)
    sentences, most = tokens.sentence[every.starts], np.zeros(len(shares))
    np.maximum.at(most, sentences, every.strengths)
    rarest = every.strengths == most[sentences]
    return replace(every, strengths=shares[sentences] / (total or 1)).where(rarest)


def distances(tokens: Tokens, found: Mentions, others: Ints) -> Ints:
    """Tokens from each mention to the nearest of `others` in its sentence. None is 1,000."""
    nearest = np.full(len(found), 1000)
    for at in (np.searchsorted(others, found.starts) - back for back in (0, 1) if len(others)):
        other = others[np.clip(at, 0, len(others) - 1)]
        gaps = np.maximum(np.maximum(found.starts - other, other - found.ends + 1), 0)
        same = tokens.sentence[other] == tokens.sentence[found.starts]
        nearest = np.where(same, np.minimum(nearest, gaps), nearest)
    return nearest


def _subject(corpus: Corpus, question: Question) -> Mentions:
    if not question.subject:
        is_plain = question.finding is not None and question.is_plain
        return find_words(corpus, question.words if is_plain else ())
    tokens, parts = corpus.tokens, []
    terms = [one for term in question.subject for one in alternatives(term)]
    if question.finding is None and Role.ABSENT not in question.roles:
        terms = [term for term in terms if question.names_a_site(term)]
    noun, of_all = _noun(question, terms)
    nouns = tokens.where(_words_like(tokens, [noun] if noun else []))
    for term in terms:
        found, last = find_terms(corpus, [term], question.wording), tokenize(term)[-1]
        if is_site := question.names_a_site(term):
            same = _words_like(tokens, [last]) & ~tokens.like(r"\w+ectomy")
            others = np.setdiff1d(tokens.where(same), np.append(found.starts, found.ends - 1))
            found = Mentions.joined([found, Mentions.at(corpus, others, 1)])
            found = _with_verdicts(corpus, found, last)
        elif question.asks_for_a_result:
            found = _with_results(corpus, found)
        elif noun and (of_all or _is_adjective(last)):
            found = _with_noun(corpus, found, nouns)
        parts.append(found)
        for words, letter in lexicon.DESCRIPTORS.items():
            if (is_site or noun == "invasion") and re.fullmatch(words, last):
                parts += _descriptors(corpus, letter)
    return Mentions.joined(parts)


def _is_adjective(word: str) -> bool:
    return word.endswith(("ar", "ic", "ous", "al", "ary"))


def _noun(question: Question, terms: Sequence[str]) -> tuple[str | None, bool]:
    """The word that completes the terms in the question, and whether all need it or adjectives.

    It is "invasion" in "Is there vascular invasion?", and "enlarged" in "Is the heart enlarged?".
    """
    words, said = tokenize(question.wording), " ".join(tokenize(" ".join(terms)))
    lasts = [tokenize(term)[-1] for term in terms]
    for at, (word, following) in enumerate(pairwise(words)):
        is_new = following in question.words and root(following) not in said
        if is_new and any(word.startswith(last) for last in lasts):
            if _is_adjective(word) and not _is_adjective(following):
                return following, False
            is_last = not any(map(str.isalnum, words[at + 2 :]))
            if is_last and words[0] in ("is", "are", "was", "were") and words[1] == "the":
                return following, True
    return None, False


def _with_noun(corpus: Corpus, found: Mentions, nouns: Ints) -> Mentions:
    """ "Vascular invasion" is the thing asked about, and "vascular margin" is not."""
    tokens = corpus.tokens
    has = distances(tokens, found, nouns) <= NEAR
    has |= tokens.like("lvs?i")[tokens.ids[found.starts]]
    following = np.append(nouns, 0)[np.searchsorted(nouns, found.ends)]
    reaches = (following >= found.ends) & (following < found.ends + NEAR)
    reaches &= tokens.sentence[following] == tokens.sentence[found.starts]
    ends = np.where(reaches, following + 1, found.ends)
    whole = np.maximum(found.contexts, corpus.contexts.of(found.starts, ends))
    return Mentions(found.starts, ends, whole, np.where(has, 1, _WITHOUT_ITS_NOUN))


def _descriptors(corpus: Corpus, letter: str) -> list[Mentions]:
    parts = []
    for level in "0123"[: 4 if letter == "n" else 3]:
        found = find_code(corpus, letter, level)
        found = found.where(found.strengths > 0.5)
        parts.append(found.at_least(np.full(len(found), level == "0"), Context.DENIED))
    return parts


def _with_results(corpus: Corpus, tests: Mentions) -> Mentions:
    """Each test with its result. One that is denied already keeps that."""
    tokens = corpus.tokens
    results = Mentions.at(corpus, tokens.where(tokens.like(lexicon.RESULTS)), 1)
    is_negative = tokens.like(lexicon.SPARED)[tokens.ids[results.starts]]
    results = results.at_least(is_negative, Context.DENIED)
    is_open = tests.contexts < Context.DENIED
    found = _nearest(tokens, tests.where(is_open), results, np.ones(len(results), bool))
    return Mentions.joined([found, tests.where(~is_open)])


def _with_verdicts(corpus: Corpus, sites: Mentions, name: str) -> Mentions:
    """Each site with the nearest word that says whether disease has reached it."""
    tokens = corpus.tokens
    tumor, within = tokens.like(lexicon.TUMOR), ("at", "in", "on")
    reaching = tokens.like(lexicon.REACHES), tokens.among((*within, "to", "into"))
    leads = np.append(tokens.find(reaching), tokens.find([tumor, tokens.among(within)]))
    holding = tokens.among(
        (":", DASH, "with", "contain", "contains", "containing", "show", "shows")
    )
    held = [tokens.find([holding, *[~tokens.among([""])] * gap, tumor]) + 1 + gap for gap in (0, 1)]
    every = Mentions.at(corpus, tokens.where(tumor), 1)
    spared = Mentions.at(corpus, tokens.where(tokens.like(lexicon.SPARED)), 1)
    is_not = tokens.among(("not",))[tokens.beside(spared.starts, -1)]
    parts = [
        _unless_blank(tokens, Mentions.at(corpus, tokens.where(tokens.like(lexicon.INVOLVED)), 1)),
        replace(spared, contexts=np.where(is_not, Context.STATED, Context.DENIED)),
        every.where(every.contexts == Context.DENIED),
        Mentions.at(corpus, leads, 2, 0.8),
    ]
    if re.fullmatch(lexicon.MARGINS, name):
        apart = Mentions.at(corpus, tokens.where(tokens.like(lexicon.AT_A_DISTANCE)), 1, 0.5)
        parts.append(apart.at_least(np.ones(len(apart), bool), Context.DENIED))
        parts[0] = parts[0].where(~tokens.like(r"\w*metasta\w+")[tokens.ids[parts[0].starts]])
    else:
        parts.append(_unless_blank(tokens, Mentions.at(corpus, np.concatenate(held), 1, 0.8)))
    verdicts = Mentions.joined(parts)
    found = _nearest(tokens, sites, verdicts, ~np.isin(verdicts.starts, leads))
    if re.fullmatch(lexicon.NODES, name):
        ratios = _ratios(corpus)
        counted = _nearest(tokens, sites, ratios, np.ones(len(ratios), bool), before=5)
        # "2 of 14 nodes" counts the positive ones, unless it goes on "are negative".
        is_spared = (found.contexts == Context.DENIED) & (counted.starts < sites.starts)
        use = (counted.strengths == 1) & ~is_spared
        return Mentions.joined([found.where(~use), counted.where(use)])
    return found


def _unless_blank(tokens: Tokens, verdicts: Mentions) -> Mentions:
    """In a field's name, as in "Nodes involved:", the word says nothing without its answer."""
    colon, counting = tokens.among(":"), tokens.among(("number", "count"))
    answers = tokens.like(r"[1-9]\d?|yes|y|present|positive")
    is_field, is_answered, is_zero = np.zeros((3, len(verdicts)), bool)
    for offset in range(1, NEAR + 1):
        is_field |= counting[tokens.beside(verdicts.starts, -offset)]
        ends = colon[tokens.beside(verdicts.starts, offset)] & (offset <= 4)
        answer = tokens.beside(verdicts.starts, offset + 1)
        is_field |= ends & ~colon[tokens.beside(verdicts.starts, -1)]
        is_answered |= ends & answers[answer]
        is_zero |= ends & tokens.among(("0", "o"))[answer]
    verdicts = verdicts.at_least(is_zero, Context.DENIED)
    return verdicts.where(~is_field | is_answered | (verdicts.contexts >= Context.DENIED))


def _ratios(corpus: Corpus) -> Mentions:
    """Such as "2/14" and "none of six". One of zero is a denial."""
    tokens = corpus.tokens
    words = "|".join(own.split("|")[1 + (0 < at < 10)] for at, own in enumerate(lexicon.NUMERALS))
    number = tokens.like(rf"\d\d?|{words}|none|eleven|twelve|\w+teen|twenty|thirty|forty")
    parts = [
        Mentions.at(corpus, tokens.find([number, *map(tokens.among, between), number]), size)
        for between, size in (([("/", "of")], 3), ([["out"], ["of"]], 4))
    ]
    found = Mentions.joined(parts)
    other = tokens.among(("/", "grade", "page", "level", "levels", "station", "part"))
    found = found.where(~other[tokens.beside(found.starts, -1)])
    found = found.where(~tokens.among("/")[tokens.beside(found.ends - 1, 1)])
    is_zero = tokens.among(("0", "00", "zero", "none"))[tokens.ids[found.starts]]
    return replace(found, contexts=is_zero * Context.DENIED)


def _nearest(
    tokens: Tokens, sites: Mentions, verdicts: Mentions, may_follow: Bools, before: int = 9
) -> Mentions:
    """Each site joined with its verdict. Commas and semicolons put one further off."""
    if not len(verdicts):
        return sites.scaled(_WITHOUT_A_VERDICT)
    pauses = tokens.where(tokens.among((",", ";", "but", "with")))
    stops = tokens.find([tokens.among(";"), ~tokens.like(lexicon.SPARED + "|excision|biopsy")])
    following = np.flatnonzero(may_follow)
    later = np.append(following, 0)[np.searchsorted(verdicts.starts[following], sites.ends)]
    earlier = np.maximum(np.searchsorted(verdicts.starts, sites.starts) - 1, 0)
    costs = []
    for own, first, last, pause, most in (
        (earlier, verdicts.ends[earlier], sites.starts, 5, before),
        (later, sites.ends, verdicts.starts[later], 2, 20),
    ):
        cost = last - first + pause * (pauses.searchsorted(last) - pauses.searchsorted(first))
        same = tokens.sentence[verdicts.starts[own]] == tokens.sentence[sites.starts]
        same &= stops.searchsorted(last) == stops.searchsorted(first)
        costs.append(np.where(same & (last >= first) & (cost <= most), cost, np.inf))
    # What follows a site is more often its verdict than what leads up to it.
    chosen = verdicts.where(np.where(1.5 * costs[0] < costs[1], earlier, later))
    has = np.minimum(*costs) < np.inf
    weak = np.isin(sites.contexts, (Context.INDICATION, Context.UNANSWERED))
    return Mentions(
        np.where(has, np.minimum(sites.starts, chosen.starts), sites.starts),
        np.where(has, np.maximum(sites.ends, chosen.ends), sites.ends),
        np.where(has & ~weak, chosen.contexts, sites.contexts),
        np.where(has, chosen.strengths, _WITHOUT_A_VERDICT),
    )


def _words_like(tokens: Tokens, words: Sequence[str]) -> Bools:
    """These words, with any ending, and their synonyms."""
    patterns = [re.escape(root(word)) + r"\w*" * (len(word) > 3) for word in words]
    patterns += [own for own in lexicon.SYNONYMS if any(re.fullmatch(own, w) for w in words)]
    return tokens.like("|".join(patterns)) if patterns else tokens.among(())


def _steps(question: Question) -> list[tuple[list[str], str, bool] | None]:
    steps = [_step(own[0]) for own in question.spellings]
    return steps if sum(step is not None for step in steps) > 1 else [None] * len(steps)


def _step(name: str) -> tuple[list[str], str, bool] | None:
    """For a step of a scale such as "T2", "Stage IIb" or "3": its words, its level, if a code."""
    words = [word for word in tokenize(re.split(r"[(,:]| [-–] ", name)[0]) if word[0].isalnum()]
    if len(words) == 1 and (code := _CODE.fullmatch(words[0])):
        return [code[1]], code[2], True
    for number, numerals in enumerate(lexicon.NUMERALS):
        if words and (found := re.fullmatch(f"(?:{numerals})([a-c]?)", words[-1])):
            return words[:-1], f"{number}{found[1]}", False
    return None


def _of_step(
    corpus: Corpus, question: Question, words: list[str], level: str, is_code: bool
) -> list[Mentions]:
    """Its code, its number after the scale's name, and for a grade its words."""
    tokens = corpus.tokens
    asked = [*question.words, *(word for term in question.where for word in key_words(term))]
    scale = words[-1:] or asked
    parts = [find_code(corpus, words[0], level)] if is_code else []
    if is_code:
        scale = [word for word in asked if word == "grade" and words == ["g"]]
    digits = level.rstrip("abcd")
    if not digits.isdigit() or not scale:
        return parts
    number = tokens.like(f"(?:{lexicon.NUMERALS[int(digits)]}){level[len(digits) :] or '[a-c]?'}")
    name, between = tokens.among(scale), tokens.among(_BETWEEN)
    for gap in range(3):
        found = Mentions.at(corpus, tokens.find([name, *[between] * gap, number]), gap + 2)
        is_size = tokens.among(("cm", "mm", "mg", "x"))[tokens.beside(found.ends - 1, 1)]
        parts.append(found.where(~is_size))
    if "grade" in scale:
        parts += [find_code(corpus, "g", level)] * (not is_code)
        for phrase in lexicon.GRADES.get(int(digits), ()):
            places = [tokens.among(place.split("|")) for place in phrase.split()]
            found = Mentions.at(corpus, tokens.find(places), len(places))
            found = found.where(~tokens.among(["moderately"])[tokens.beside(found.starts, -1)])
            parts.append(found.scaled(0.6 if "grade" in phrase else 0.9))
        # The grade of what has not yet invaded is another matter.
        other = tokens.where(tokens.like("dysplas\\w+|intraepithelial|situ|dcis|pin|panin|adenoma"))
        parts = [own.scaled(np.where(distances(tokens, own, other) <= 4, 0.3, 1)) for own in parts]
    return parts


def _near(tokens: Tokens, found: Mentions, places: Mentions, name: str) -> Mentions:
    """A label's name counts for less away from where the user said to look."""
    gaps = distances(tokens, found, np.union1d(places.starts, places.ends - 1))
    if not re.fullmatch(lexicon.MODIFIERS, name.casefold()):
        return found.scaled(np.where(gaps <= 2 * NEAR, 1, 0.6))
    pauses = tokens.where(tokens.among((",", ";", "and", "with")))
    is_parted = (distances(tokens, found, pauses) < gaps) & (gaps > 2)
    return found.scaled(np.where(gaps > NEAR, 0.05, np.where(is_parted, 0.3, 1)))


def _of_name(corpus: Corpus, name: str, shared: Counter[str]) -> list[Mentions]:
    """The name whole, each of its alternatives, their synonyms, and its words that are its own."""
    tokens, parts = corpus.tokens, []
    for one in alternatives(name.replace("_", " ")):
        words, whole = key_words(one), " ".join(tokenize(one))
        if not words or len(words) > _LONGEST_NAME or len(whole) < 2 or whole.isdigit():
            continue
        if whole in ("other", "others"):
            continue
        parts.append(find_terms(corpus, [one], one))
        groups = _covered_by(whole)
        own_words = [word for word in words if shared[word] < 2 and len(word) > 3]
        if not groups and len(words) > 1 and own_words:
            parts.append(find_words(corpus, [*own_words]).scaled(_PART_OF_A_NAME))
            groups = [own for own in _covered_by(own_words[0]) if own in lexicon.ORGANS]
        if groups:
            parts.append(Mentions.at(corpus, tokens.where(tokens.like("|".join(groups))), 1, 0.9))
    return parts


def _covered_by(name: str) -> list[str]:
    return [words for names, words in lexicon.COVERS.items() if re.fullmatch(names, name)]
