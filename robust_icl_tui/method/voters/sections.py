"""The section that each sentence of a note stands in, by the headings before it."""

import re
from collections.abc import Sequence
from enum import IntEnum

from robust_icl_tui.method.voters.splitting import ITEM, Span


class Section(IntEnum):
    BODY = 0
    CONCLUSION = 1
    ADDENDUM = 2
    GROSS = 3
    PAST = 4
    INDICATION = 5
    FAMILY = 6
    ALLERGIES = 7
    INSTRUCTIONS = 8
    DENIALS = 9
    STOPPED = 10


_HEADINGS = {
    Section.INDICATION: r"(?:clinical )?(?:indications?|question)|reason for (?:the )?(?:exam\w*"
    r"|study|test|scan|request|referral)|clinical (?:history|information|data|details|notes?"
    r"|diagnos[ie]s(?: and history)?|impression)|(?:pre-? ?op\w*|referring|provisional"
    r"|admi(?:tting|ssion)|differential) diagnos[ie]s|ddx",
    Section.CONCLUSION: r"(?:(?:final|discharge|principal|microscopic|\w*patholog\w+) ){0,2}"
    r"(?:diagnos[ie]s|impressions?)|conclusions?|assessment(?: and plan)?|opinion|interpretation"
    r"|synop\w+(?: report)?|dx",
    Section.ADDENDUM: r"addend(?:um|a)|amend(?:ment|ed)|correction|corrected|update|revised"
    r"|supplement\w+",
    Section.GROSS: r"(?:gross|macroscop\w+)(?: (?:description|examination|findings|pathology))?"
    r"|(?:summary of (?:sections|cassettes)|(?:cassette|block) (?:summary|key))"
    r"|specimens?(?:\(s\))? (?:received|submitted)",
    Section.FAMILY: r"fam(?:ily|\.)?(?: medical)? (?:history|hx)|family|fhx?|fmhx?",
    Section.PAST: r"(?:past|previous)(?: medical| surgical)? (?:history|hx)|p[ms]hx?",
    Section.ALLERGIES: r"(?:(?:drug|known|medication) )?(?:allerg(?:y|ies)|intolerances?)"
    r"(?: ?(?:and|/|&) ?[a-z ]{3,24})?|adverse (?:drug )?reactions",
    Section.INSTRUCTIONS: r"(?:(?:discharge|patient|return|follow.up) )?(?:instructions|advice"
    r"|precautions|education)|safety.net\w*|(?:warning|danger) signs|red flags to[^:.]{0,30}"
    r"|(?:possible|potential) (?:side.effects|complications)|risks(?: discussed| include)?"
    r"|(?:please )?(?:when to|call|return|seek|come back|contact|watch|go to)\b[^:.]{0,90}(?=:)",
    Section.DENIALS: r"(?:(?:the )?(?:patient|pt|he|she) )?(?:denie[sd]|(?:is )?negative for"
    r"|(?:has |there is )?no (?:history|evidence|signs?|symptoms) of)(?: any)?(?: of)?"
    r"(?: the following)?(?=:)|(?:pertinent|relevant) negatives?|negatives",
    Section.STOPPED: r"(?:discontinued|stopped|stop taking|resolved|inactive)"
    r"(?: these)?(?: (?:medic\w+|meds|drugs|problems))?(?=:)"
    r"|(?:medic\w+|meds) (?:discontinued|stopped)",
    Section.BODY: r"findings?|micro\w*(?: (?:description|examination|findings))?|comments?"
    r"|(?:physical )?exam\w*|history(?: of present\w* \w+)?|hpi|medications|plan"
    r"|(?:personal|social) history"
    r"|review of systems|ros|hospital course|procedure|technique|results?|comparison",
}
_KNOWN = re.compile(
    "(?:"
    + "|".join(f"(?P<{section.name}>{words})" for section, words in _HEADINGS.items())
    + r")(?: report| \d| ?\([^)]{0,20}\))? ?(?::|\.?$|\.?\r?\n|- )",
    re.IGNORECASE,
)
_ANY = re.compile(r"[A-Z][\w/&()' -]{0,40}:(?!\d)")
_ENDS_HEADING, _LONGEST_HEADING = re.compile(r"[:\n-]"), 50
_LONGEST = {Section.INDICATION: 4, Section.ALLERGIES: 1, Section.DENIALS: 1, Section.STOPPED: 1}
"""Sentences, in a section that starts on its heading's line. Items of a list are not counted."""
_USUALLY_LONGEST = 6


def sections(text: str, spans: Sequence[Span]) -> list[Section]:
    """A section that discounts its words ends at the first sign that it may have."""
    found, current, left, is_inline, last = [], Section.BODY, 0, False, 0
    for start, end in spans:
        may_head = end - start < _LONGEST_HEADING or _ENDS_HEADING.search(text, start, end)
        if may_head and (heading := _KNOWN.match(text, start, end)):
            current = Section[heading.lastgroup or ""]
            rest = text[heading.end() : end].lstrip(" \t\r")
            is_inline = bool(rest) and not rest.startswith("\n")
            left = _LONGEST.get(current, _USUALLY_LONGEST) if is_inline else _USUALLY_LONGEST
        elif current > Section.GROSS:
            gap, is_item = text[last:start], ITEM.match(text, start)
            if not is_item:
                left -= is_inline or "\n" not in gap
            is_over = left <= 0 or (is_inline and "\n" in gap) or bool(_ANY.match(text, start, end))
            is_over = is_over or text.startswith(("Personal", "PERSONAL"), start)
            if gap.count("\n") > 1 or (is_over and not is_item):
                current = Section.BODY
        found.append(current)
        last = end
    return found
