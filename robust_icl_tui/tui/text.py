"""The only way that users' text reaches a screen: as text, never as markup or terminal commands."""

import re

from rich.text import Text as RichText
from textual.content import Content

_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
# Overrides and isolates reorder the text around them. Right-to-left letters and marks do not.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400
_LONGEST_LINE = 1000


def visible(text: str) -> str:
    """`text` with a sign in place of each character that a terminal would obey."""
    return _UNSAFE.sub(_sign, _LINE_END.sub("\n", text))


def plain(text: str, style: str = "") -> Content:
    content = Content(visible(text))
    return content.stylize(style) if style else content


def line(text: str, width: int = _LONGEST_LINE, style: str = "") -> Content:
    """`plain` on one line of at most `width` cells."""
    start = " ".join(visible(text[: 4 * _LONGEST_LINE]).split())
    return plain(start, style).truncate(max(width, 1), ellipsis=True)


def cell(text: str, width: int = _LONGEST_LINE, style: str = "") -> RichText:
    """`line` for a DataTable, whose cells and headings take Rich's text and styles."""
    return RichText(line(text, width).plain, style, no_wrap=True, end="")


def percent(share: float | None) -> str:
    """Rounding never claims certainty."""
    if share is None:
        return "–"
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def chance(probability: float | None) -> str:
    """`percent` for a model's probability, which reaches 1 only by rounding."""
    return percent(probability and min(probability, 0.99))


def meter(share: float, width: int, colour: str = "$primary") -> Content:
    """A bar whose filled part differs in weight as well as in colour."""
    filled = round(min(max(share, 0), 1) * width)
    return Content.assemble(("━" * filled, colour), ("─" * (width - filled), "$rule"))


def _sign(found: re.Match[str]) -> str:
    code = ord(found[0])
    if found[0] == "\t":
        return "    "
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"‹{code:04X}›"
