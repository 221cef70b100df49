"""The context of each word: denied, possible, advised, someone else's, past, or simply stated.

Cues and their scopes, after NegEx (Chapman et al., 2001) and ConText (Harkema et al., 2009), with
the answers and signs of forms. What reaches a word from before it is kept apart from what reaches
it from after, so that a cue inside a phrase such as "non-small cell" does not count against it.
"""

from enum import IntEnum
from functools import cache

import numpy as np

from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.voters import cues
from robust_icl_tui.method.voters.sections import Section
from robust_icl_tui.method.voters.tokens import (
    DASH,
    MINUS,
    MINUS_AFTER,
    MINUS_BEFORE,
    TICKED,
    UNTICKED,
    Tokens,
    ranges,
)


class Context(IntEnum):
    """Of several that reach a word, the last listed is its context."""

    STATED = 0
    UNSETTLED = 1
    PAST = 2
    POSSIBLE = 3
    PLANNED = 4
    INDICATION = 5
    ENDED = 6
    HYPOTHETICAL = 7
    ALLERGY = 8
    OTHER_PERSON = 9
    PERHAPS_DENIED = 10
    DENIED = 11
    UNANSWERED = 12


_OF_SECTIONS = {
    Section.PAST: Context.PAST,
    Section.INDICATION: Context.INDICATION,
    Section.FAMILY: Context.OTHER_PERSON,
    Section.ALLERGIES: Context.ALLERGY,
    Section.INSTRUCTIONS: Context.HYPOTHETICAL,
    Section.DENIALS: Context.DENIED,
    Section.STOPPED: Context.ENDED,
}
_ANY_LENGTH = 1000
_Found = tuple[Ints, Ints]
"""Where some phrases start, and where they end."""


class Contexts:
    """For each token, a bit for each context that reaches it."""

    def __init__(self, tokens: Tokens, sections: Ints) -> None:
        self._tokens = tokens
        of_section = np.zeros(len(Section), np.uint16)
        of_section[list(_OF_SECTIONS)] = [1 << context for context in _OF_SECTIONS.values()]
        self._before = np.repeat(of_section[sections], np.diff(tokens.bounds))
        self._after = np.zeros_like(self._before)
        self._taken = np.zeros(len(tokens.ids), bool)
        """Words that are no cue, as they are a form's answer or only look like one."""
        self._take(self._find(cues.NO_CUE))
        self._breaks = np.union1d(tokens.bounds, self._find(cues.NEW_CLAUSE)[0])
        """The tokens at which a clause starts."""
        affirmed = self._read_forms()
        self._read_denials()
        for name, rules in cues.SCOPES.items():
            for rule in rules:
                self._apply(Context[name], rule)
        self._read_known()
        self._read_languages()
        doubts = Context.POSSIBLE, Context.PERHAPS_DENIED, Context.DENIED, Context.UNSETTLED
        for bits in self._before, self._after:
            bits[affirmed] &= ~np.uint16(sum(1 << context for context in doubts))
        del self._taken, self._breaks

    def of(self, starts: Ints, ends: Ints) -> Ints:
        """The context of each phrase."""
        bits = self._before[starts] | self._after[ends - 1] | 1
        return np.asarray(np.frexp(bits)[1] - 1, np.int8)

    def absent(self) -> Bools:
        """The tokens that are denied, or said to have ended."""
        gone = (1 << Context.DENIED) | (1 << Context.PERHAPS_DENIED) | (1 << Context.ENDED)
        return np.asarray((self._before | self._after) & gone > 0)

    def to_cues(self, start: int, end: int, context: Context, most: int) -> tuple[int, int]:
        """How many tokens before a phrase, and after it, hold the nearest end of its cue."""
        bit = 1 << context
        before = (self._before[max(start - most, 0) : start + 1][::-1] & bit) > 0
        after = (self._after[end - 1 : end + most] & bit) > 0
        return int(before.argmin()), int(after.argmin())

    def _read_forms(self) -> Ints:
        """Fields and their answers, boxes and signs. Gives the tokens that are affirmed."""
        tokens, (signs, leads, is_yes) = self._tokens, self._signs()
        word = np.where(leads, signs + 1, signs - 1)
        options = tokens.among(cues.OPTIONS)[tokens.ids[word]]
        options &= tokens.among((TICKED, UNTICKED))[tokens.ids[signs]]
        ticked = word[options & is_yes]
        says_yes = tokens.among(cues.YES_OPTIONS)[tokens.ids[ticked]]
        answers = {}
        for context, phrases in cues.ANSWERS.items():
            starts, ends = self._find(phrases)
            self._take((starts, ends))
            answers[context] = starts, ends
        for context, own in ("STATED", ticked[says_yes]), ("DENIED", ticked[~says_yes]):
            starts, ends = answers[context]
            answers[context] = np.append(starts, own), np.append(ends, own + 1)
        self._taken[word[options]] = True
        every = np.concatenate([ends for _, ends in answers.values()])
        # A row of options ends with its last, whichever is ticked.
        last = np.maximum(signs, word)[options] + 1
        inner = np.isin(last, np.minimum(signs, word)[options])
        every = np.concatenate([np.setdiff1d(every, word[options] + 1), last[~inner]])
        signs, leads, is_yes = signs[~options], leads[~options], is_yes[~options]
        self._breaks = np.unique(np.concatenate([self._breaks, every, signs + ~leads]))
        affirmed = []
        for context, (starts, ends) in answers.items():
            reached = self._back(starts, self._breaks, _ANY_LENGTH)
            if context == "STATED":
                affirmed.append(reached)
            else:
                self._after[reached] |= 1 << Context[context]
                self._before[ranges(starts + 1, ends - starts - 1)] |= 1 << Context[context]
        commas = self._with(cues.COMMA)
        self._before[self._ahead(signs[leads & ~is_yes] + 1, commas, 6)] |= 1 << Context.DENIED
        pauses = self._with((",|(",))
        self._after[self._back(signs[~leads & ~is_yes], pauses, 3)] |= 1 << Context.DENIED
        affirmed.append(self._ahead(signs[leads & is_yes] + 1, commas, 2))
        return np.concatenate(affirmed)

    def _signs(self) -> tuple[Ints, Bools, Bools]:
        """Boxes, pluses and minuses: where each is, whether its words follow, and if it affirms."""
        tokens = self._tokens
        signs = TICKED, UNTICKED, "+", "-", MINUS
        at = tokens.where(tokens.among((*signs, MINUS_BEFORE, MINUS_AFTER)))
        listed = tokens.find([tokens.among(","), tokens.among([DASH])]) + 1
        at = np.union1d(at, listed[np.isin(tokens.sentence[listed], tokens.sentence[at])])
        sentences, own = tokens.sentence[at], tokens.ids[at]
        gaps = tokens.among(("", ",", ";", ":", "(", ")", DASH, *signs))
        opens, closes = gaps[tokens.beside(at, -1)], gaps[tokens.beside(at, 1)]

        def count(chosen: Bools) -> Ints:
            return np.bincount(sentences[chosen], None, len(tokens.bounds))[sentences]

        plus, box = tokens.among(["+"])[own], tokens.among((TICKED, UNTICKED))[own]
        before = tokens.among([MINUS_BEFORE])[own]
        after = tokens.among([MINUS_AFTER])[own]
        is_first = (tokens.beside(at, -1) == 0) & (tokens.among("-")[own] | after)
        # Alone, such a hyphen is a list's bullet or a dash.
        unsure = before | after | is_first
        is_sign = ~unsure | (count(plus) > 0) | (count(before) > 1)
        is_sign &= ~after | (tokens.capitals[np.maximum(at - 1, 0)] & ~opens)
        is_sign |= (before & tokens.among([","])[tokens.beside(at, -1)]) & ~closes
        is_sign |= is_first & ~after & (count(before) > 0)
        is_sign &= ~(opens & closes)
        trailing = count(is_sign & (closes | after)) > 0
        leading = count(is_sign & (opens | before)) > 0
        leads = opens | before | ~(closes | after | trailing) & (leading | box)
        is_yes = plus | tokens.among([TICKED])[own]
        return at[is_sign], leads[is_sign], is_yes[is_sign]

    def _read_denials(self) -> None:
        """A denial reaches along a list. Past a lone comma it may or may not."""
        tokens, (starts, ends) = self._tokens, self._find(cues.DENIES_LIST)
        self._take((starts, ends))
        breaks = self._with(cues.NEW_STATEMENT)
        stops = self._stops(ends, breaks)
        commas, joins = (self._find(own)[0] for own in (cues.COMMA, cues.JOINS_LIST))
        first, last = np.searchsorted(commas, ends), np.searchsorted(commas, stops - 1)
        comma = np.append(commas, 0)[first]
        unsure = (last - first == 1) & (np.searchsorted(joins, ends) == joins.searchsorted(stops))
        unsure &= tokens.among(("no", "without", "nil"))[tokens.ids[starts]]
        sure = np.where(unsure, comma, stops)
        self._before[ranges(ends, sure - ends)] |= 1 << Context.DENIED
        self._before[ranges(sure, stops - sure)] |= 1 << Context.PERHAPS_DENIED

    def _read_known(self) -> None:
        known = self._ahead(self._find(cues.KNOWN, taken=True)[1], self._with(cues.LIST_ITEM), 3)
        denials = np.uint16(1 << Context.DENIED | 1 << Context.PERHAPS_DENIED)
        known = known[self._before[known] & denials > 0]
        self._before[known] = self._before[known] & ~denials | 1 << Context.UNSETTLED

    def _read_languages(self) -> None:
        """A sentence in another language may hold a cue that is not listed."""
        tokens = self._tokens
        foreign = tokens.among(cues.FOREIGN.split("|"))
        foreign |= tokens.like(r"[^\x00-\u036f\u2000-\u2e7f]\w+|[\u2e80-\ud7ff]")
        if foreign.any():
            english = tokens.sentence[tokens.where(tokens.among(cues.ENGLISH.split("|")))]
            own = np.setdiff1d(tokens.sentence[tokens.where(foreign)], english)
            reached = ranges(tokens.bounds[own], np.diff(tokens.bounds)[own])
            self._before[reached] |= 1 << Context.UNSETTLED

    def _apply(self, context: Context, rule: cues.Scope) -> None:
        starts, ends = self._find(rule.cues)
        if not len(starts):
            return
        breaks = self._with(rule.until)
        if rule.backward:
            self._after[self._back(starts, breaks, rule.words)] |= 1 << context
        else:
            self._before[self._ahead(ends, breaks, rule.words)] |= 1 << context
        if rule.exclusive:
            self._take((starts, ends))

    def _stops(self, ends: Ints, breaks: Ints) -> Ints:
        """Where the scope of each cue ends. One in brackets ends with them."""
        tokens = self._tokens
        stops = breaks[np.searchsorted(breaks, ends)]
        brackets = tokens.where(tokens.among("()"))
        if len(brackets):
            following = brackets[np.minimum(np.searchsorted(brackets, ends), len(brackets) - 1)]
            closing = tokens.among(")")[tokens.ids[following]] & (following >= ends)
            stops = np.where(closing, np.minimum(following, stops), stops)
        return stops

    def _ahead(self, ends: Ints, breaks: Ints, most: int) -> Ints:
        return ranges(ends, np.minimum(self._stops(ends, breaks) - ends, most))

    def _back(self, starts: Ints, breaks: Ints, most: int) -> Ints:
        """A comma just before a cue does not part it from its subject."""
        tokens = self._tokens
        starts = starts - tokens.among(",")[tokens.beside(starts, -1)]
        first = breaks[np.maximum(np.searchsorted(breaks, starts) - 1, 0)]
        first = np.maximum(np.maximum(first, starts - most), tokens.bounds[tokens.sentence[starts]])
        return ranges(first, starts - first)

    def _with(self, phrases: tuple[str, ...]) -> Ints:
        """The clauses' starts, and those of these phrases."""
        more = self._find(phrases, taken=True)[0]
        both = np.concatenate([self._breaks, more])
        return np.sort(both, kind="stable") if len(more) else self._breaks

    def _take(self, found: _Found) -> None:
        self._taken[ranges(found[0], found[1] - found[0])] = True

    def _find(self, phrases: tuple[str, ...], *, taken: bool = False) -> _Found:
        """In order. The notation is in `cues`."""
        tokens, starts, ends = self._tokens, [np.zeros(0, int)], [np.zeros(0, int)]
        for places, first, size in map(_parse, phrases):
            if all(kind or not tokens.numbers.keys().isdisjoint(own) for kind, own in places):
                found = tokens.find([self._words(*place) for place in places]) + first
                starts.append(found if taken else found[~self._taken[found]])
                ends.append(starts[-1] + size)
        order = np.argsort(np.concatenate(starts), kind="stable")
        return np.concatenate(starts)[order], np.concatenate(ends)[order]

    def _words(self, kind: str, words: tuple[str, ...]) -> Bools:
        if kind == "~":
            return self._tokens.like("|".join(words))
        return self._tokens.among(words) ^ (kind == "!")


@cache
def _parse(phrase: str) -> tuple[list[tuple[str, tuple[str, ...]]], int, int]:
    """Each place's kind and words; the cue's first place, and how many it has."""
    written, places = phrase.split(), []
    inside = [at for at, place in enumerate(written) if not place.startswith("<")]
    for place in (each.strip("<>") for each in written):
        kind = place[0] if place[0] in "!~" else ""
        words = place.removeprefix(kind).split("|")
        places.append((kind, tuple("" if word == "$" else word for word in words)))
    return places, inside[0], len(inside)
