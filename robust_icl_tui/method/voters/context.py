"""Whether each word is stated, doubted or denied, by cues and their scope as in NegEx.

Chapman, Bridewell, Hanbury, Cooper and Buchanan (2001). The cues are English. In another language
every word counts as stated, and the voters learn its denials from labels.
"""

import numpy as np

from robust_icl_tui.method.arrays import Bools, Ints
from robust_icl_tui.method.voters.tokens import Tokens

STATED, DOUBTED, DENIED = range(3)

# A cue is a phrase, and "/" parts the words that may stand in one place of it.
_DENIES_NEXT = (
    "no/not/without/never/neither/nor/non/denies/denied/deny/denying/nil",
    "negative/neg for",
    "free/clear/absence/resolution/lack/removal of",
    "doesn/didn/don/hasn/isn/wasn/haven t",
    "w o",
    "resolved",
)
_DENIES_LAST = (
    "not/longer seen/identified/present/visualized/visualised/visible/appreciated/demonstrated/"
    "evident/noted/detected/found/observed/apparent/reported",
    "not well/definitely/clearly seen/identified/visualized/visualised/demonstrated",
    "is/are/was/were/: absent/negative/denied/none",
    "has/have/had/is/now/completely/since/been resolved/cleared/removed",
    "ruled out",
    "is/are/was/were/been excluded",
)
_DENIES_LAST_AT_END = (": no/denies/nil/never", "resolved/absent/negative/denied/none")
_DOUBTS_NEXT = (
    "may/might/could/possible/possibly/question/questionable/questioned/suspect/suspected/"
    "suspicious/suspicion/concern/concerning/if/whether/consider/considerations/differential/"
    "versus/vs/equivocal/exclude/presumed/query/suggest/suggests/suggesting/suggestive",
    "rule out",
    "r o",
    "evaluate/evaluation/assess/assessment/monitor/screening/risk for/of",
)
_DOUBTS_LAST = (
    "versus/vs",
    "cannot/not/t be excluded/ruled",
    "cannot/not/t be entirely/completely excluded/ruled",
    "not excluded/ruled",
    "not entirely/completely excluded/ruled",
    "is/are possible/suspected/questioned/unlikely",
)
_NO_DENIAL = (
    "no/not/without change/changes/changed/increase/decrease/improvement/only",
    "no/not/without significant/significantly/interval/appreciable/substantial "
    "change/changed/increase/improvement",
    "no/without significant interval change",
    "not/t exclude/excluded/rule/ruled",
    "not/t be/entirely/completely excluded/ruled/exclude/entirely/completely",
    "gram negative",
)
_IN_PART = ("not/t/partially/partly/incompletely/nearly/near/almost/largely/mostly",)
"""Before "resolved" or the like, also with a word between: "has not fully resolved"."""
_GONE = ("resolved/resolution/cleared/removed",)
_ENDS_SCOPE = (
    "but/however/although/though/except/aside/apart/otherwise/yet/whereas/while/;",
    "there is/are/was/were",
    "and/, has/reports/complains/endorses/admits/presents/now/with",
)


def stances(tokens: Tokens) -> Ints:
    """`STATED`, `DOUBTED` or `DENIED` for each token."""
    opens = _starts(tokens, _ENDS_SCOPE)
    opens[tokens.bounds[:-1][np.diff(tokens.bounds) > 0]] = True
    doubts_last = _starts(tokens, _DOUBTS_LAST)
    innocent = _starts(tokens, _NO_DENIAL)
    denies_last = _starts(tokens, _DENIES_LAST) | _starts(tokens, _DENIES_LAST_AT_END, last=True)

    in_part = _starts(tokens, _IN_PART)
    remains = _starts(tokens, _GONE) & (np.roll(in_part, 1) | np.roll(in_part, 2)) & ~opens
    denies_last &= ~(remains | np.roll(remains, -1))

    denied = _reach(_starts(tokens, _DENIES_NEXT) & ~(innocent | remains), opens)
    doubted = _reach(_starts(tokens, _DOUBTS_NEXT), opens)
    closes = np.roll(opens, -1)[::-1]
    denied_last = _reach(denies_last[::-1], closes)[::-1]
    doubted_last = _reach(doubts_last[::-1], closes)[::-1]
    denied |= denied_last & ~doubted_last  # "cannot be ruled out" holds "ruled out"
    return np.where(denied, np.int8(DENIED), (doubted | doubted_last).astype(np.int8))


def _starts(tokens: Tokens, cues: tuple[str, ...], *, last: bool = False) -> Bools:
    """The tokens at which a cue starts. With `last`, only where it ends its sentence."""
    found = np.zeros(len(tokens.ids), bool)
    for cue in cues:
        phrase = [tokens.among(place.split("/")) for place in cue.split()]
        starts = tokens.find(phrase)
        if last:
            starts = starts[starts + len(phrase) == tokens.bounds[tokens.sentence[starts] + 1]]
        found[starts] = True
    return found


def _reach(cues: Bools, opens: Bools) -> Bools:
    """The tokens from each cue up to where the next clause opens."""
    places = np.arange(len(cues), dtype=np.int32)
    latest = np.maximum.accumulate(np.where(cues, places, -1))
    return np.asarray(latest >= np.maximum.accumulate(np.where(opens, places, 0)))
