"""The text that a word processor would print of RTF, with its tracked changes accepted."""

import codecs
import re
from dataclasses import dataclass, field, replace

from robust_icl_tui.files.formats.prose import (
    LARGE_PICTURE,
    Prose,
    Style,
    check_markup,
    is_symbol_font,
    symbol_field,
)
from robust_icl_tui.files.formats.word import MARGINS

RTF_START = "{\\rtf"
_TOKEN = re.compile(
    r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}]+)", re.DOTALL
)
_CHARACTERS = {
    **{"line": "\n", "tab": "\t", "emdash": "—", "endash": "–", "bullet": "•", "~": " ", "_": "-"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    **dict.fromkeys(("emspace", "enspace", "qmspace"), " "),
}
_SWITCHES = {"strike": "struck", "striked": "struck", "v": "hidden", "deleted": "deleted"}
_SWITCHES |= {"mvf": "deleted", "super": "raised", "up": "raised", "ul": "underlined"}
_RESETS = {"nosupersub": "super", "sub": "super", "ulnone": "ul"}
_KEPT = frozenset(("shpinst", "do", "footnote", "nesttableprops", "shppict"))
"""Marked as safe to ignore, but with words or rows within."""
_COLLECTED = frozenset(("fonttbl", "fldinst", "formfield", "ffl", "pict"))
_SKIPPED = re.compile(
    "colortbl|stylesheet|info|sp|shprslt|nonshppict|nonesttables|pntxt[ab]|xe|tc|revtbl|filetbl"
    "|list(?:override)?table"
)
_MARGIN = re.compile(r"(?:head|foot)er[lrf]?|annotation")
_CHARSETS = {77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CHARSETS |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_AS_BY_DEFAULT = 25
_SQUARE_INCH = 1440**2


@dataclass
class _Collected:
    """A part that describes something, and is not itself shown."""

    kind: str
    text: str = ""
    numbers: dict[str, int] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)


@dataclass
class _Group:
    style: Style = field(default_factory=Style)
    font: int | None = None
    fallback: int = 1
    """How many characters follow a Unicode one, for programs that lack it."""
    is_skipped: bool = False
    into: _Collected | None = None


def read_rtf(rtf: str, prose: Prose) -> None:
    check_markup(rtf.count("\\") + rtf.count("{"))
    _Reader(prose).read(rtf)


class _Reader:
    def __init__(self, prose: Prose) -> None:
        self._prose, self._groups = prose, [_Group()]
        self._fonts: dict[int | None, str] = {}
        self._pages: dict[int | None, int] = {}
        self._page, self._default_font = 1252, 0
        self._bytes, self._to_skip = bytearray(), 0
        self._is_optional = self._is_field_shown = False
        self._depth = 0
        """Of the table that this paragraph is in."""
        self._starts = [0, 0]
        self._cells: tuple[list[str], list[str]] = ([], [])
        """Where the next cell starts, and the row so far: of a table, and of one within it."""

    def read(self, rtf: str) -> None:
        place = 0
        while token := _TOKEN.search(rtf, place):
            place = token.end()
            word, number, byte, sign, brace, text = token.groups()
            if word == "bin":
                place += max(int(number or 0), 0)
            elif brace:
                self._brace(brace)
            elif self._groups[-1].is_skipped:
                continue
            elif word or (sign and sign not in "\\{}"):
                self._flush()
                self._word(word or sign, None if number is None else int(number))
            else:
                self._characters(byte, sign or text)
        self._flush()
        self._end_row(0)
        if len(self._groups) > 1:
            self._prose.unread("the end of a document that is cut short")

    def _characters(self, byte: str | None, text: str | None) -> None:
        text = chr(int(byte, 16)) if byte else (text or "").replace("\r", "").replace("\n", "")
        text, self._to_skip = text[self._to_skip :], max(self._to_skip - len(text), 0)
        if byte or text.isascii():  # a letter may be the second byte of an ideograph
            self._bytes += text.encode("latin-1")
        else:
            self._flush()
            self._write(text)

    def _flush(self) -> None:
        if self._bytes:
            font = self._font()
            page = self._pages.get(font, self._page)
            encoding = "latin-1" if is_symbol_font(self._fonts.get(font, "")) else _encoding(page)
            text, self._bytes = self._bytes.decode(encoding, "replace"), bytearray()
            self._write(text)

    def _font(self) -> int | None:
        group = self._groups[-1]
        return None if group.into else self._default_font if group.font is None else group.font

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if not group.into:
            self._prose.write(text, group.style._replace(font=self._fonts.get(self._font(), "")))
        elif group.into.kind == "fonttbl":
            number = group.into.numbers.get("f")
            self._fonts[number or 0] = self._fonts.get(number or 0, "") + text.strip("; ")
        elif group.into.kind != "pict":
            group.into.text += text

    def _brace(self, brace: str) -> None:
        self._flush()
        self._to_skip, self._is_optional = 0, False
        if brace == "{":
            self._groups.append(replace(self._groups[-1]))
        elif len(self._groups) > 1:
            closed = self._groups.pop()
            if closed.into and closed.into is not self._groups[-1].into:
                self._show(closed.into, closed.style._replace(font=""))

    def _show(self, part: _Collected, style: Style) -> None:
        prose, numbers = self._prose, part.numbers
        if part.kind == "ffl" and (form := self._groups[-1].into):
            form.entries.append(part.text)
        elif part.kind == "formfield" and numbers.get("fftype") in (1, 2):
            chosen = numbers.get("ffres", _AS_BY_DEFAULT)
            chosen = numbers.get("ffdefres", 0) if chosen == _AS_BY_DEFAULT else chosen
            if numbers["fftype"] == 1:
                prose.tick(bool(chosen), style)
            else:
                prose.write("".join(part.entries[chosen:][:1]), style)
            self._is_field_shown = True
        elif part.kind == "fldinst" and (symbol := symbol_field(part.text)):
            prose.write(symbol[0], style._replace(font=symbol[1]))
            self._is_field_shown = True
        elif part.kind == "pict":
            scale = numbers.get("picscalex", 100) * numbers.get("picscaley", 100) / 100**2
            area = numbers.get("picwgoal", 0) * numbers.get("pichgoal", 0) * scale
            if area > LARGE_PICTURE * _SQUARE_INCH:
                prose.unread("a picture", style)

    def _word(self, word: str, number: int | None) -> None:
        group = self._groups[-1]
        is_optional, self._is_optional = self._is_optional, word == "*"
        if word in _COLLECTED:
            group.into = _Collected(word)
        elif _MARGIN.fullmatch(word):
            group.is_skipped, self._prose.remarks[MARGINS] = True, None
        elif _SKIPPED.fullmatch(word) or (is_optional and word not in _KEPT):
            group.is_skipped = True
        elif word == "u" and number is not None:
            self._write(chr(number % 0x10000))
            self._to_skip = group.fallback
        elif word == "uc":
            group.fallback = max(number or 0, 0)
        elif group.into:
            group.into.numbers[word] = number or 0
            if word == "fcharset" and number in _CHARSETS:
                self._pages[group.into.numbers.get("f", 0)] = _CHARSETS[number]
        elif word in _CHARACTERS:
            self._prose.write(_CHARACTERS[word], group.style._replace(raised=False))
        elif word in _SWITCHES or word in _RESETS:
            switch = {_SWITCHES[_RESETS.get(word, word)]: word in _SWITCHES and number != 0}
            group.style = group.style._replace(**switch)  # type: ignore[arg-type]
        else:
            self._layout(word, number or 0, group)

    def _layout(self, word: str, number: int, group: _Group) -> None:
        prose = self._prose
        match word:
            case "f":
                group.font = number
            case "plain":
                group.style, group.font = Style(), None
            case "ansicpg":
                self._page = number
            case "mac":
                self._page = _CHARSETS[77]
            case "deff":
                self._default_font = number
            case "field":
                self._is_field_shown = False
            case "fldrslt":
                group.is_skipped = self._is_field_shown
            case "footnote" | "shptxt" | "dptxbxtext":
                prose.end_line()
            case "objemb":
                prose.unread("an embedded document", group.style)
            case "pard":
                self._depth = 0
            case "intbl" | "itap":
                self._depth = number if word == "itap" else max(self._depth, 1)
            case "trowd" if not (self._depth or self._cells[0]):
                self._starts = [prose.place] * 2
            case "par" | "sect" | "page" | "\n" | "\r":
                if not (group.style.deleted or group.style.hidden):
                    prose.write("\n")
                for level in range(0 if self._depth == 0 and not self._cells[0] else 1, 2):
                    if self._depth <= level:
                        self._starts[level] = prose.place
            case "cell" | "nestcell":
                level = int(word == "nestcell")
                self._cells[level].append(prose.cut(self._starts[level]))
                self._starts[1] = prose.place
            case "row" | "nestrow":
                self._end_row(int(word == "nestrow"))

    def _end_row(self, level: int) -> None:
        if self._cells[level]:
            rest = self._prose.cut(self._starts[level])
            self._prose.row([*self._cells[level], rest])
            self._cells[level].clear()
        self._starts[level] = self._starts[1] = self._prose.place


def _encoding(page: int) -> str:
    try:
        return codecs.lookup("mac_roman" if page == _CHARSETS[77] else f"cp{page}").name
    except LookupError:
        return "cp1252"
