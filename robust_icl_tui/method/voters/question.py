"""What a question's wording asks for: whose finding, of what time, and what each label means."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from robust_icl_tui.method.arrays import Floats
from robust_icl_tui.method.voters import lexicon
from robust_icl_tui.method.voters.context import Context
from robust_icl_tui.method.voters.cues import FOREIGN, KIN
from robust_icl_tui.method.voters.terms import PLAIN_WORDS, key_words
from robust_icl_tui.method.voters.tokens import tokenize


class Role(Enum):
    """What a label says of the thing asked about."""

    NAMED = auto()
    """It is a thing of its own, which a note may name."""
    PRESENT = auto()
    ABSENT = auto()
    ENDED = auto()
    POSSIBLE = auto()
    SILENT = auto()


_ROLES = {
    Role.PRESENT: r"yes|y|true|present|positive|pos|\+|involved|detected|identified|definite"
    r"|(?:current|active)\w*(?: \w+){0,2}",
    Role.ABSENT: r"no|n|false|absent|negative|neg|none|clear|free|uninvolved|never(?: \w+){0,2}"
    r"|not (?:present|identified|seen|detected|involved)|non ?smoker",
    Role.ENDED: r"(?:former|ex|past|previous|prior|quit|stopped|resolved)(?:ly)?(?: \w+){0,2}",
    Role.POSSIBLE: r"possibl[ey]|probable|suspected|suspicious|equivocal|indeterminate|uncertain",
}
_CREDITS = {
    Context.STATED: 1.0,
    Context.UNSETTLED: 0.72,
    Context.PAST: 0.9,
    Context.POSSIBLE: 0.7,
    Context.PLANNED: 0.4,
    Context.INDICATION: 0.4,
    Context.ENDED: 0.1,
    Context.HYPOTHETICAL: 0.1,
    Context.ALLERGY: 0.1,
    Context.OTHER_PERSON: 0.1,
    Context.PERHAPS_DENIED: 0.4,
    Context.DENIED: 0.0,
    Context.UNANSWERED: 0.0,
}
COUNTS = 0.6
"""A mention with more credit than this is likelier to count than not."""
_ASKS_ONLY_FOR = {
    Context.OTHER_PERSON: rf"family (?:history|members?)|familial|relatives?|{KIN}|contacts?"
    r"|expos\w+",
    Context.ALLERGY: r"allergy|allergies|allergic to|intoleran\w+",
}
_ASKS_ALSO_FOR = {
    Context.HYPOTHETICAL: r"advi[cs]\w+|counsel\w+|warn\w+|instruct\w+|educat\w+|told|risks?"
    r"|precautions?|prophyla\w+|prevent\w+|vaccin\w+|immuni\w+|discuss\w+|mention\w*",
    Context.PLANNED: r"advi[cs]\w+|recommend\w+|plan\w*|offer\w+|schedul\w+|refer\w+|consider\w+"
    r"|discuss\w+|mention\w*",
    Context.INDICATION: r"indications?|reason|screen\w*|tested|evaluated|suspect\w+|mention\w*",
    Context.POSSIBLE: r"suspect\w+|suspici\w+|possib\w+|concern\w*|mention\w*",
}
_EVER = r"ever|history|previous\w*|prior|past|before|any time|lifetime|former\w*|ha(?:s|ve)\b.* had"
_NOW = r"current\w*|now|today|still|active\w*|ongoing|at present|taking|at discharge"


@dataclass(frozen=True)
class Question:
    wording: str
    spellings: tuple[tuple[str, ...], ...]
    """Each label's name and aliases."""
    terms: tuple[tuple[str, ...], ...]
    """Each label's."""
    where: tuple[str, ...] = ()
    """The terms that say only where to look."""
    positive: int | None = None
    silent: int | None = None

    @cached_property
    def words(self) -> list[str]:
        return key_words(self.wording)

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        names = [" ".join(tokenize(own[0])) for own in self.spellings]
        roles = [
            next((role for role, own in _ROLES.items() if re.fullmatch(own, name)), Role.NAMED)
            for name in names
        ]
        if self.silent is not None:
            roles[self.silent] = Role.SILENT
        answers = [at for at, role in enumerate(roles) if role not in (Role.SILENT, Role.POSSIBLE)]
        if len(answers) == 2:
            first = self.positive
            if self._asks_if_spared and Role.ABSENT in roles and "yes" in names:
                first = roles.index(Role.ABSENT)
            if first in answers:
                for at in answers:
                    roles[at] = Role.PRESENT if at == first else Role.ABSENT
        return tuple(roles)

    @property
    def finding(self) -> int | None:
        """The label that a note gives by stating the thing asked about."""
        return self.roles.index(Role.PRESENT) if Role.PRESENT in self.roles else None

    @cached_property
    def subject(self) -> tuple[str, ...]:
        """The terms for the thing asked about."""
        own = [at for at, role in enumerate(self.roles) if role == Role.PRESENT]
        if self._asks_if_spared and self.finding is not None:
            own = list(range(len(self.roles)))
        where = self.where if self.is_plain or self._asks_if_spared else ()
        return (*where, *(term for at in own for term in self.terms[at]))

    @property
    def is_plain(self) -> bool:
        """False where the finding is the answer no, as to "Is the ECG normal?"."""
        name = "" if self.finding is None else " ".join(tokenize(self.spellings[self.finding][0]))
        return not re.fullmatch(_ROLES[Role.ABSENT], name)

    def names_a_site(self, term: str) -> bool:
        """Whether the term is only a place, and the question is if disease has reached it."""
        words, said = tokenize(term), " ".join(self.subject).casefold()
        sites = "|".join((lexicon.NODES, lexicon.MARGINS, *lexicon.ORGANS))
        disease = f"{lexicon.TUMOR}|{lexicon.INVOLVED}|{lexicon.SPARED}|spread|stage|status"
        asked = [*self.words, *(word for own in self.spellings for word in tokenize(own[0]))]
        return bool(words and re.fullmatch(sites, words[-1])) and any(
            re.fullmatch(disease, word) and word not in said for word in asked
        )

    @property
    def asks_for_a_result(self) -> bool:
        """As of a test or a receptor, whose name alone does not make it positive."""
        name = "" if self.finding is None else self.spellings[self.finding][0].casefold()
        is_asked = name == "positive" or self._asks("positive")
        return is_asked and not _has(
            r"positive|pos", " ".join(self.subject).casefold().replace("+", " pos")
        )

    @cached_property
    def credits(self) -> Floats:
        """How far a mention counts in each context, before any review."""
        credits, terms = dict(_CREDITS), " ".join(tokenize(" ".join(self.subject)))
        about = terms or " ".join(self.words)
        if _has(lexicon.PASSING, about):
            credits[Context.INDICATION] = 0.72
        if self._asks(_EVER) and not self._asks(_NOW):
            credits[Context.PAST] = credits[Context.ENDED] = 1
        elif self._asks(_NOW):
            credits[Context.PAST] = 0.5
        else:
            if _has(lexicon.ACUTE, about):
                credits[Context.PAST] = 0.5
            if self._asks("^(?:did|was|were|has|have)"):
                credits[Context.ENDED] = 0.72
        if Role.ENDED in self.roles:
            credits[Context.ENDED], credits[Context.PAST] = 0, 0.4
        if Role.POSSIBLE in self.roles:
            credits[Context.POSSIBLE] = 0.3
        for context, words in _ASKS_ALSO_FOR.items():
            if self._asks(words):
                credits[context] = 1
        for context, words in _ASKS_ONLY_FOR.items():
            if self._asks(words):
                if not _has(words, terms) and not _has("allerg|famil", terms):
                    most = 0.4 if context == Context.ALLERGY else 0.1
                    credits = {own: min(credit, most) for own, credit in credits.items()}
                credits[context] = 1
        if self._is_foreign:
            credits[Context.STATED] = credits[Context.UNSETTLED]
        return np.array([credits[context] for context in Context], np.float32)

    @property
    def _is_foreign(self) -> bool:
        words = set(tokenize(self.wording))
        is_odd = not self.wording.isascii() or not words.isdisjoint(FOREIGN.split("|"))
        return is_odd and words.isdisjoint(PLAIN_WORDS - {"a", "s"})

    @property
    def _asks_if_spared(self) -> bool:
        """As "Are the margins clear?" does, where the finding is the answer no."""
        terms = [*self.where, *(term for own in self.terms for term in own)]
        said, sites = " ".join(terms).casefold(), f"{lexicon.NODES}|{lexicon.MARGINS}"
        return self._asks(lexicon.SPARED) and _has(sites, said) and not _has(lexicon.SPARED, said)

    def _asks(self, pattern: str) -> bool:
        return _has(pattern, " ".join(tokenize(self.wording)))


def _has(pattern: str, words: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words))
