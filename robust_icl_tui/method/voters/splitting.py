"""Splitting clinical text into sentences.

General-purpose splitters either end a sentence at every line break, which parts a hard-wrapped
"no evidence of" from what it denies, or at none, which joins the items of a list. None
keeps a form's answer with its question, or knows that OCR may put a full stop at each line's end.

>>> note = "MEDS:\\n1. Dr. Ng gave 2.5 mg b.i.d. for pain.\\n2. Aspirin"
>>> [note[start:end] for start, end in split_sentences(note)]
['MEDS:\\n1. Dr. Ng gave 2.5 mg b.i.d. for pain.', '2. Aspirin']
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

LONGEST = 600
"""Characters."""
_NARROWEST_WRAP, _WIDEST_WRAP = 40, 135

_BREAK = re.compile(
    r"[.!?。！？\n](?:(?<=[。！？\n])\s*|[.!?]*[\"')\]”’]*"
    r"(?:\s+|(?<=[a-z]{3}\.)(?=[A-Z][a-z])|(?<=[A-Z]{3}\.)(?=[A-Z]{2})))"
)
ITEM = re.compile(r"[-*•·–>]+\s|[•·#]|-(?=[^\W\d])|\(?(?:\d{1,2}|[a-z])[.)]\s|\[[ xX]?\]|[☐□☒☑]")
_HEADING = re.compile(r"[A-Z][\w/&()' -]{0,40}:(?!\d)")
_FIRST_ITEM = re.compile(r":\s*1$")
_LETTER = re.compile(r"[^\W\d_]{2}|[^\x00-\u2e7f]")
_LAST_WORD = re.compile(r"[\w.]*")
_TITLES = frozenset(("Dr", "DR", "Drs", "Mr", "Mrs", "Ms", "Prof", "St", "Fig"))
_NEVER_LAST = frozenset(("vs", "approx", "e.g", "i.e", "cf", "incl", "esp"))
_SELDOM_LAST = re.compile(
    r"[a-z]|(?:[a-z]\.)+[a-z]|no|nos|pt|pts|hx|dx|tx|rx|sx|fx|mg|mcg|ml|cm|mm|tabs?|"
    r"caps?|hrs?|min|wks?|mos?|yrs?|yo|al|etc|lt|rt|bilat|abd|neg|pos|susp|prev|poss|prob|sp|spp|"
    r"jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
_UNFINISHED = re.compile(
    r"(?:,|\b(?:an?|the|of|or|nor|and|no|not|for|to|in|with|without|is|are|was|were|any|denies))$",
    re.IGNORECASE,
)
_CANNOT_END = re.compile(
    r"the|of|n?or|and?|for|not?|with(?:out)?|is|are|denies|any|poorly|moderately"
)
_CANNOT_START = re.compile(r"(?:OF|OR|AND|FOR|BY|IS|ARE|IDENTIFIED|SEEN|INVOLVED)\b")
_STOP_AT_WRAP = re.compile(r"\.(?:(?<=,\.)|(?<= the\.)|(?<= of\.)|(?<= and\.)|(?<= with\.)) ")
_ANSWER = re.compile(
    r"(?:A: ?|Answer: ?|- ?)?(?:(?:\[[ x]?\]|[☐□☒☑]) ?(?:yes|no|[yn])\b"
    r"|(?:yes|no|0(?!\.\d)|none(?: reported| noted)?|nil|never|denie[sd]|negative|positive"
    r"|absent|present|uninvolved"
    r"|not (?:identified|seen|present|involved))[ \t]*(?:[.,;(\r\n☐□☒☑]|\[[ x]?\]|$))",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"(?:\w+: )?(?:it|this) (?:was|has|is) (?:been |now |since |later |then )*"
    r"(?:stopped|discontinued|resolved|ruled out|excluded)",
    re.IGNORECASE,
)
_SPECIMEN = re.compile(r"(?:ectomy|excision|biopsy|section|removal|margins?)\)?$", re.IGNORECASE)
_LONGEST_FIELD = 80


def split_sentences(text: str) -> list[Span]:
    """Spans without surrounding space. A text with no sentence gives one empty span."""
    longest_line = max(
        (n for line in text.split("\n") if (n := len(line)) <= _WIDEST_WRAP), default=0
    )
    spans, start, is_scanned = [], len(text) - len(text.lstrip()), bool(_STOP_AT_WRAP.search(text))
    for found in _BREAK.finditer(text):
        if _ends_sentence(text, start, found, longest_line, is_scanned):
            end = found.end()
            if end - start <= LONGEST:
                spans.append((start, start + len(text[start:end].rstrip())))
            else:
                spans += _cut(text, start, end)
            start = end
    spans += _cut(text, start, len(text))
    return spans or [(0, 0)]


def _ends_sentence(text: str, start: int, found: re.Match[str], width: int, scanned: bool) -> bool:
    at, after = found.span()
    if not _LETTER.search(text, start, at):
        return False  # the number of a list's item, or a rule
    if (text[at] == "?" or at - start < _LONGEST_FIELD) and _ANSWER.match(text, after):
        return False
    if _TAKES_BACK.match(text, after):
        return False
    if text[at] == "\n":
        return _line_ends_sentence(text, start, found, width)
    if text[at] != "." or found[0].count("\n") > 1:
        return True
    before, following = text[max(at - 12, 0) : at], text[after : after + 1]
    if scanned and (following.islower() or _CANNOT_START.match(text, after)):
        return False
    word = before[len(before) - _LAST_WORD.match(before[::-1]).end() :]  # type: ignore[union-attr]
    lower = word.lower()
    if word in _TITLES or lower in _NEVER_LAST or (word == "1" and _FIRST_ITEM.search(before)):
        return False
    if following == "-" and _SPECIMEN.search(before):
        return False  # a specimen's name heads its diagnosis
    if before.endswith(",") or _CANNOT_END.fullmatch(lower):
        is_answer = lower == "no" and before[:-2].rstrip().endswith((":", "?", "-"))
        if not (is_answer or text[after : after + 2].istitle()):
            return False
    if following.isupper() or (("\n" in found[0] or following == "-") and ITEM.match(text, after)):
        return True
    return not _SELDOM_LAST.fullmatch(lower)


def _line_ends_sentence(text: str, start: int, found: re.Match[str], width: int) -> bool:
    """For a line with no full stop. `width` is that at which the text may have been wrapped."""
    at, after = found.span()
    line_start = max(text.rfind("\n", max(at - LONGEST, 0), at) + 1, at - LONGEST)
    line = text[line_start:at].rstrip()
    if line.endswith(":") and not _HEADING.match(text, after):
        return False  # a heading stays with what it heads
    if ITEM.match(text, after) or _HEADING.match(text, after):
        return True
    if found[0].count("\n") > 1:
        return not (text[after : after + 1].islower() and _UNFINISHED.search(line[-10:]))
    if line.endswith("-") and line[-2:-1].islower() and text[after : after + 1].islower():
        return False
    word = "".join(text[after : after + 30].split()[:1])
    full = width >= _NARROWEST_WRAP and 0.85 * width <= len(line) + len(word) <= width + len(word)
    if full and (not word.istitle() or _UNFINISHED.search(line[-10:])):
        return False
    return not (word[:1].islower() and _UNFINISHED.search(line[-10:]))


def _cut(text: str, start: int, end: int) -> Iterator[Span]:
    """The span trimmed, and in pieces if it runs on."""
    while start < end:
        stop = end
        if end - start > LONGEST:
            gaps = (text.rfind(gap, start + LONGEST // 3, start + LONGEST) for gap in "\n;, ")
            stop = next((gap + 1 for gap in gaps if gap > 0), start + LONGEST)
        piece = text[start:stop]
        if kept := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(kept)
        start = stop
