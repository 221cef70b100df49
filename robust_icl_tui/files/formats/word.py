"""The text that Word would print of a .docx file, with its tracked changes accepted."""

import io
import posixpath
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string import ascii_lowercase
from xml.etree.ElementTree import Element, fromstring

from robust_icl_tui.files.formats.prose import (
    LARGE_PICTURE,
    MAX_MARKUP,
    Prose,
    Style,
    check_markup,
    symbol_field,
)

MARGINS = "Left out the headers, footers and comments of Word and RTF documents."
_BYTES_A_TAG = 25
_RAISED = 5
_SQUARE_INCH = 914_400**2
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNREAD = {"OLEObject": "an embedded document", "chart": "a chart", "relIds": "a diagram"}
_SWITCHES = {"strike": "struck", "dstrike": "struck", "vanish": "hidden", "u": "underlined"}
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_NOTHING = Element("nothing")

Embedded = Callable[[str, bytes], None]
"""Writes a document within this one, given its name and content."""


@dataclass
class _Field:
    """Word writes a field as an instruction, and then the result that it last gave."""

    shown: str = ""
    """A form's control stores no result."""
    instruction: str = ""
    has_result: bool = False


def read_word(content: bytes, prose: Prose, embedded: Embedded) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _Reader(archive, prose, embedded).read()


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, prose: Prose, embedded: Embedded) -> None:
        self._archive, self._prose, self._embedded = archive, prose, embedded
        self._markup = 0
        self._fields: list[_Field] = []
        self._cells: list[str] = []
        self._counts: Counter[tuple[str, int]] = Counter()
        self._footnotes: list[Element] = []
        main = (name for _, kind, name in self._links("") if kind == "officeDocument")
        self._main = next(main, "word/document.xml")
        links = list(self._links(self._main))
        self._targets = {id: name for id, _, name in links}
        self._parts = {kind: name for _, kind, name in links}
        self._margins = [
            name for _, kind, name in links if kind in ("header", "footer", "comments")
        ]
        self._styles = {one.get("styleId"): one for one in self._part("styles")}
        self._lists = self._part("numbering")
        self._notes = {
            (f"{one.tag}Reference", one.get("id")): one
            for one in (*self._part("footnotes"), *self._part("endnotes"))
        }

    def read(self) -> None:
        self._archive.getinfo(self._main)
        self._children(self._xml(self._main), Style())
        for number, note in enumerate(list(self._footnotes), 1):
            self._prose.write(f"[{number}]")
            self._children(note, Style())
        if any(self._xml(name).find(".//t") is not None for name in self._margins):
            self._prose.remarks[MARGINS] = None

    def _bytes(self, name: str) -> bytes:
        with self._archive.open(name) as part:
            content = part.read(MAX_MARKUP * _BYTES_A_TAG + 1 + _BYTES_A_TAG)
        self._markup += max(content.count(b"<"), len(content) // _BYTES_A_TAG)
        check_markup(self._markup)
        return content

    def _xml(self, name: str) -> Element:
        """Without namespaces, which differ between Word's editions."""
        try:
            root = fromstring(self._bytes(name))
        except KeyError:
            return _NOTHING
        for node in root.iter():
            node.tag = node.tag.rpartition("}")[2]
            node.attrib = {key.rpartition("}")[2]: value for key, value in node.items()}
        return root

    def _part(self, kind: str) -> Element:
        return self._xml(self._parts.get(kind, f"word/{kind}.xml"))

    def _links(self, source: str) -> Iterator[tuple[str, str, str]]:
        """The id, kind and name of each part that this one refers to."""
        folder, name = posixpath.split(source)
        for link in self._xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", "")))
            yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target.lstrip("/")

    def _write(self, text: str, style: Style) -> None:
        if all(field.has_result and not field.shown for field in self._fields):
            self._prose.write(text, style)

    def _children(self, parent: Element, style: Style) -> None:
        for node in parent:
            if not node.tag.endswith("Pr"):
                self._element(node, style)

    def _element(self, node: Element, style: Style) -> None:
        prose = self._prose
        match node.tag:
            case "r":
                named = self._inherited(_value(node, "rPr/rStyle"))
                self._children(node, _styled(style, *named, node))
            case "t" | "delText":
                self._write(node.text or "", style)
            case "p":
                self._paragraph(node, style)
            case "del" | "moveFrom":
                self._children(node, style._replace(deleted=True))
            case "sym":
                font = node.get("font", "")
                self._write(chr(int(node.get("char", "20"), 16)), style._replace(font=font))
            case tag if tag in _CHARACTERS:
                self._write(_CHARACTERS[tag], style._replace(raised=False))
            case "fldChar" | "instrText":
                self._field(node, style)
            case "fldSimple" if symbol := symbol_field(node.get("instr", "")):
                self._write(symbol[0], style._replace(font=symbol[1]))
            case "sdt" if (box := node.find("sdtPr/checkbox")) is not None and not _is_row(node):
                prose.tick(_is_on(box.find("checked")), style)
            case "sdt" if _is_on(node.find("sdtPr/showingPlcHdr")):  # "Choose an item."
                self._children(node, style._replace(hidden=True))
            case "AlternateContent":  # the same, for several editions of Word
                self._children(next(iter(node), _NOTHING), style)
            case "tr":
                outer, self._cells = self._cells, []
                is_deleted = style.deleted or node.find("trPr/del") is not None
                self._children(node, style._replace(deleted=is_deleted))
                prose.row(self._cells)
                self._cells = outer
            case "tc":
                place = prose.place
                self._children(node, style)
                self._cells.append(prose.cut(place))
            case "tbl" | "txbxContent":
                prose.end_line(blank=True)
                self._children(node, Style(deleted=style.deleted))
                prose.end_line(blank=True)
            case "sup" | "den":  # of an equation
                self._write("/" * (node.tag == "den"), style)
                self._children(node, style._replace(raised=node.tag == "sup"))
            case "altChunk":
                name = self._targets[node.get("id", "")]
                self._embedded(name, self._bytes(name))
                prose.end_line(blank=True)
            case "inline" | "anchor" if _is_large_picture(node):
                prose.unread("a picture", style)
            case tag if tag in _UNREAD:
                prose.unread(_UNREAD[tag], style)
            case tag if (note := self._notes.get((tag, node.get("id")))) is not None:
                if not (style.deleted or style.hidden or style.struck):
                    self._footnotes.append(note)
                    self._write(f"[{len(self._footnotes)}]", Style())
            case tag if tag != "rt":  # the reading of an ideograph
                self._children(node, style)

    def _paragraph(self, node: Element, outer: Style) -> None:
        named = self._inherited(_value(node, "pPr/pStyle"))
        style, place = _styled(outer, *named), self._prose.place
        self._children(node, style)
        numbered = (one for one in (node, *reversed(named)) if _value(one, "pPr/numPr/numId"))
        if (listed := next(numbered, None)) is not None and self._prose.place > place:
            text = self._prose.cut(place)
            self._label(
                _value(listed, "pPr/numPr/numId"), int(_value(listed, "pPr/numPr/ilvl") or 0)
            )
            self._prose.write(f"{text}\n")
        elif node.find("pPr/rPr/del") is None:
            self._prose.end_line(blank=True)

    def _label(self, list_id: str, depth: int) -> None:
        """An item's number or bullet. A list of empty boxes is a form's options."""
        lists = {
            (one.tag, one.get("numId") or one.get("abstractNumId")): one for one in self._lists
        }
        shared = _value(lists.get(("num", list_id), _NOTHING), "abstractNumId")
        levels = lists.get(("abstractNum", shared), _NOTHING).findall("lvl")[: depth + 1]
        if not levels:
            return
        self._counts[list_id, depth] += 1
        for deeper in range(depth + 1, 9):
            self._counts[list_id, deeper] = 0
        label = _value(levels[-1], "lvlText")
        for index, level in enumerate(levels):
            number = int(_value(level, "start") or 1) + max(self._counts[list_id, index] - 1, 0)
            label = label.replace(f"%{index + 1}", _numeral(number, _value(level, "numFmt")))
        self._prose.write(f"{label} ", Style(font=_styled(Style(), levels[-1]).font))

    def _inherited(self, name: str) -> list[Element]:
        """A named style, after those that it is based on."""
        found: list[Element] = []
        while (style := self._styles.get(name)) is not None and style not in found:
            found.insert(0, style)
            name = _value(style, "basedOn")
        return found

    def _field(self, node: Element, style: Style) -> None:
        step = node.get("fldCharType")
        if step == "begin":
            self._fields.append(_Field(_control(node)))
        elif not self._fields:
            return
        elif step == "separate":
            self._fields[-1].has_result = not symbol_field(self._fields[-1].instruction)
        elif step == "end":
            field = self._fields.pop()
            text, font = symbol_field(field.instruction) or (field.shown, "")
            self._write(text, style._replace(font=font))
        else:
            self._fields[-1].instruction += node.text or ""


def _value(node: Element, path: str) -> str:
    return "" if (found := node.find(path)) is None else found.get("val", "")


def _is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false", "off", "none")


def _is_row(control: Element) -> bool:
    """A control may wrap a whole cell or paragraph, whose text then has the box."""
    return control.find("sdtContent//p") is not None


def _styled(style: Style, *sources: Element) -> Style:
    for one in (one for source in sources for one in source.iterfind("rPr/*")):
        if one.tag in _SWITCHES:
            is_on = _is_on(one) or (one.tag == "dstrike" and style.struck)
            style = style._replace(**{_SWITCHES[one.tag]: is_on})  # type: ignore[arg-type]
        elif one.tag == "vertAlign":
            style = style._replace(raised=one.get("val") == "superscript")
        elif one.tag == "position":  # in half points, as LibreOffice may write a superscript
            style = style._replace(raised=float(one.get("val", "0").removesuffix("pt")) >= _RAISED)
        elif one.tag == "rFonts":
            style = style._replace(font=one.get("ascii") or one.get("hAnsi") or style.font)
    return style


def _control(start: Element) -> str:
    if (box := start.find("ffData/checkBox")) is not None:
        ticked = box.find("checked")
        return "[x] " if _is_on(box.find("default") if ticked is None else ticked) else "[ ] "
    entries = [one.get("val", "") for one in start.iterfind("ffData/ddList/listEntry")]
    chosen = _value(start, "ffData/ddList/result") or _value(start, "ffData/ddList/default")
    return "".join(entries[int(chosen or 0) :][:1])


def _is_large_picture(drawing: Element) -> bool:
    if (size := drawing.find("extent")) is None or drawing.find("graphic/*/pic") is None:
        return False
    area = int(size.get("cx", 0)) * int(size.get("cy", 0))
    return area > LARGE_PICTURE * _SQUARE_INCH and drawing.get("behindDoc") != "1"


def _numeral(number: int, kind: str) -> str:
    signs = ascii_lowercase if kind.endswith("Letter") else _ROMAN if kind.endswith("Roman") else ()
    numeral = signs[number - 1] if 0 < number <= len(signs) else str(number)
    return numeral.upper() if kind.startswith("upper") else numeral
