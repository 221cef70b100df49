"""Building a document's plain text so that it says what the page shows.

The readers of Word, RTF, HTML and PDF all write to a `Prose`, so they treat struck words, raised
digits, symbol fonts, tick boxes and tables alike. Their errors complete a sentence that starts
with the document's name.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from robust_icl_tui.codebook.task import MAX_TEXT_LENGTH
from robust_icl_tui.errors import InputError

MAX_MARKUP = 1_000_000
"""Tags or control words in one document. A note of the greatest length needs far fewer."""
LARGE_PICTURE = 12
"""In square inches. A larger picture may be a pasted report, and a smaller one is a logo."""
TOO_LONG = f"has over {MAX_TEXT_LENGTH:,} characters"

_STRUCK = "Left out words that were struck out, deleted or hidden."
_RAISED, _LOWERED, _GAP = "\ufdd0\ufdd1\ufdd2"  # noncharacters, which no document holds
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ème|TM|[\W_]*", re.IGNORECASE)
_LONGEST_POWER = 8
_UNDERLINED = {"<": "≤", ">": "≥", "+": "±"}
_PLAIN = str.maketrans(
    {"\xa0": " ", "\xad": "", "\u200b": "", "\ufeff": "", "\u2011": "-", "\r": "\n", "\0": ""}
    | dict.fromkeys("☐❏❐❑❒", "[ ]")
    | dict.fromkeys("☑☒⌧", "[x]")
)
# These fonts draw other signs in the places of ordinary letters.
_FONTS = {
    "symbol": dict(
        enumerate(" !∀#∃%&∋()∗+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾", 0x20)
    )
    | dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~", 0x61))
    | dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA0))
    | dict(zip(b"\xc6\xd2\xd3\xd4\xd6\xd7\xdb\xdc\xdd\xde\xdf", "∅®©™√·⇔⇐⇑⇒⇓", strict=True)),
    "wingdings": dict.fromkeys(b"opqr\xa8", "☐")
    | dict.fromkeys(b"x\xfd\xfe", "☒")
    | dict.fromkeys(b"lnuvw\x9e\x9f\xa7\xd8", "•")
    | dict(zip(b" \xfb\xfc\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea", " ✗✓←→↑↓←→↑↓", strict=True)),
    "wingdings2": dict.fromkeys(b"*\xa3", "☐")
    | dict.fromkeys(b"QRST", "☒")
    | dict(zip(b" OP", " ✗✓", strict=True)),
}
_LIKELIEST = _FONTS["symbol"] | {
    c: _FONTS["wingdings"][c] for c in b"oq\xa7\xa8\xd8\xe0\xfb\xfc\xfd\xfe"
}
"""For such a character whose font has lost its name."""


class Style(NamedTuple):
    font: str = ""
    struck: bool = False
    hidden: bool = False
    deleted: bool = False
    raised: bool = False
    underlined: bool = False


class Prose:
    def __init__(self) -> None:
        self.remarks: dict[str, None] = {}
        """What was left out, in order."""
        self._pieces: list[str] = []
        self._length = 0

    def write(self, text: str, style: Style = Style()) -> None:  # noqa: B008
        if style.struck or style.hidden or style.deleted:
            if not text.strip():
                text = text if style.struck else ""
            else:
                self.remarks[_STRUCK] = None
                text = _GAP + " " * (text[0].isspace() and text[-1].isspace())
        elif style.font and (signs := _FONTS.get(font_key(style.font))):
            text = "".join(_sign(character, signs) for character in text)
        if style.underlined and (sign := text.strip()) in _UNDERLINED:
            text = text.replace(sign, _UNDERLINED[sign])
        self._length += len(text)
        if self._length > 2 * MAX_TEXT_LENGTH:  # half of it may be space that is yet to go
            raise InputError(TOO_LONG)
        if text:
            self._pieces.append(
                f"{_RAISED}{text}{_LOWERED}" if style.raised and _GAP not in text else text
            )

    def tick(self, is_ticked: bool, style: Style) -> None:
        self.write("[x] " if is_ticked else "[ ] ", style._replace(font="", raised=False))

    def end_line(self, blank: bool = False) -> None:
        """Go on at the start of a line, unless the text is there already."""
        ending = "".join(self._pieces[-3:]).rstrip(f" {_GAP}")[-2:]
        if missing := "\n" * (1 + blank - len(ending) + len(ending.rstrip("\n"))):
            self._pieces.append(missing)

    def unread(self, what: str, style: Style = Style()) -> None:  # noqa: B008
        """Say in the note itself that a part is missing, so that whoever reads it knows."""
        if not (style.hidden or style.deleted):
            self.write(f"\n[Not read: {what}]\n")
            self.remarks[f'Could not read {what}. The note says "Not read" in its place.'] = None

    @property
    def place(self) -> int:
        return len(self._pieces)

    def cut(self, place: int) -> str:
        """Take back what was written since then, as the text of a cell or a footnote."""
        text = _tidy("".join(self._pieces[place:]))
        self._length -= len(text)
        del self._pieces[place:]
        return text

    def row(self, cells: Sequence[str]) -> None:
        """On one line, unless a cell has several: side by side, they would mix their lines."""
        self.end_line()
        if any("\n" in cell for cell in cells):
            self.write("\n" + "\n\n".join(re.sub(r"\n+", "\n", cell) for cell in cells))
            self.end_line(blank=True)
        elif any(cells):
            self.write(" | ".join(cells).rstrip(" |") + "\n")

    def text(self) -> str:
        return _tidy("".join(self._pieces))

    @property
    def has_words(self) -> bool:
        return bool(re.sub(r"\[Not read: .*]", "", self.text()).strip())


def font_key(name: str) -> str:
    """`symbol` for `SymbolMT`, and for a PDF's `ABCDEF+Symbol`."""
    return re.sub(r"^\w{6}\+|\W|MT$|Regular$", "", name).lower()


def is_symbol_font(name: str) -> bool:
    return font_key(name) in _FONTS


def symbol_field(instruction: str) -> tuple[str, str] | None:
    """The character and font of Word's `SYMBOL 179 \\f "Symbol"`, which stores no result."""
    if not (found := re.match(r"\s*SYMBOL\s+(\d{1,5})\b(?:.*?\\f\s*\"(.*?)\")?", instruction)):
        return None
    return chr(int(found[1])), found[2] or ""


def check_markup(count: int) -> None:
    if count > MAX_MARKUP:
        raise InputError("is far too large to be one note")


def _sign(character: str, signs: dict[int, str]) -> str:
    """Word moves such a font's characters to U+F0xx."""
    code = ord(character)
    if code < 0x20 or (code > 0xFF and code >> 8 != 0xF0):
        return character
    return signs.get(code & 0xFF, "\ufffd")


def _power(found: re.Match[str]) -> str:
    """Only what is short and follows a word or a number: whole lines are raised for their looks."""
    raised, before = found[1], found.string[found.start() - 1 : found.start()]
    if _ORDINAL.fullmatch(raised.strip()) or len(raised) > _LONGEST_POWER or not before.strip():
        return raised
    return "°" if raised == "o" else f"^{raised.lstrip()}"


def _tidy(text: str) -> str:
    text = text.replace(_LOWERED + _RAISED, "").replace("\r\n", "\n")
    if _GAP in text:  # where words were left out, one of the spaces around them stays
        text = re.sub(f"(?<![^ \n]){_GAP}[{_GAP} ]*", "", text).replace(_GAP, "")
    text = re.sub("[\uf020-\uf0ff]", lambda found: _sign(found[0], _LIKELIEST), text)
    text = re.sub(f"{_RAISED}([^{_RAISED}{_LOWERED}]*){_LOWERED}", _power, text).translate(_PLAIN)
    text = re.sub(r"(\[[ x]]) *(?=\w)", r"\1 ", text)
    # RTF and PDF write an emoji as the two halves of a surrogate pair.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.split("\n")))).strip()
