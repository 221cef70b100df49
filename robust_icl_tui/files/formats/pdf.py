"""The text that a PDF shows, with what was typed into its form and without what is struck out."""

import ctypes
import re
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple
from unicodedata import bidirectional

import pypdfium2
from pypdfium2 import raw

from robust_icl_tui.codebook.task import MAX_TEXT_LENGTH
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.formats.prose import TOO_LONG, Prose, Style, check_markup

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe on several threads
_STREAM = re.compile(rb">>\s*stream\r?\n")
_NOT_DRAWING = re.compile(rb"/Image\b|/Length1\b|/EmbeddedFile\b|Type0C|Type1C|/OpenType")
_BYTES_AN_OPERATOR = 20
_MARKUP_A_PAGE = 400
_MARGIN = 0.1
"""Of a page's height. Systems stamp a scan's top and bottom with names and dates."""
_STAMP_LENGTH = 120
_SAMPLED = 50
_THIN = 2.5
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(slots=True)
class _Glyph:
    text: str
    box: _Box
    """As high as its font, whatever its shape."""
    style: Style
    is_invisible: bool = False


def read_pdf(content: bytes, prose: Prose) -> None:
    _check_streams(content)
    with _ONE_AT_A_TIME, closing(_open(content)) as document:
        check_markup(len(document) * _MARKUP_A_PAGE)
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise InputError("is a form that only Adobe's reader shows. Print it to a new PDF")
        document.init_forms()
        scans = 0
        for index in range(len(document)):
            with closing(document[index]) as page:
                scans += not _read_page(page, prose)
            prose.end_line(blank=True)
        if scans == len(document) or not prose.has_words:
            raise InputError(
                "is a scanned PDF, or has no text that can be read. Run it through OCR first"
            )


def _open(content: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise InputError("needs a password. Save it without one") from None
        raise


def _check_streams(content: bytes) -> None:
    """PDFium would unpack a page's drawing to any size."""
    size, view = 0, memoryview(content)
    for start in _STREAM.finditer(content):
        heading = content[max(start.start() - 1000, 0) : start.start()].rpartition(b" obj")[2]
        if _NOT_DRAWING.search(heading):
            continue
        stream: bytes | memoryview = view[start.end() : content.find(b"endstream", start.end())]
        with suppress(zlib.error):
            for _ in range(heading.count(b"/Fl")):
                stream = zlib.decompressobj().decompress(stream, 30_000_000)
        size += len(stream)
        check_markup(size // _BYTES_AN_OPERATOR)


def _read_page(page: Any, prose: Prose) -> bool:
    """False if it is a scan, or no better than one."""
    with closing(page.get_textpage()) as layer:
        if (length := layer.count_chars()) > MAX_TEXT_LENGTH:
            raise InputError(TOO_LONG)
        sampled = range(0, length, 1 + length // _SAMPLED)
        if 2 * sum(raw.FPDFText_HasUnicodeMapError(layer, at) for at in sampled) > len(sampled):
            prose.unread("a page whose font does not say which letters it draws")
            return False
        lines = groupby(_glyphs(layer), lambda glyph: "\n" in glyph.text)
        glyphs = [glyph for _, line in lines for glyph in _left_to_right(list(line))]
    pictures, rules = _drawn(page)
    entries, struck = _annotations(page)
    check_markup((len(entries) * len(glyphs) + len(rules) * len(glyphs) // 50) // 20)
    is_scan = _is_scan(_Box(*page.get_bbox()), pictures, glyphs)
    # OCR lays invisible text over its picture. Anywhere else, such text is hidden.
    for glyph in () if pictures else glyphs:
        glyph.style = glyph.style._replace(hidden=glyph.is_invisible)
    _strike(glyphs, [*rules, *struck])
    _raise(glyphs)
    for entry in sorted(entries, key=lambda entry: entry.box.left):
        _insert(glyphs, entry)
    for style, run in groupby(glyphs, lambda glyph: glyph.style):
        prose.write("".join(glyph.text for glyph in run), style)
    if is_scan:
        prose.unread("a scanned page")
    return not is_scan


def _glyphs(layer: Any) -> Iterator[_Glyph]:
    rectangle, name = raw.FS_RECTF(), ctypes.create_string_buffer(128)
    known: dict[int, tuple[Style, bool]] = {}
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        text = "-\n" if code == 2 else chr(min(code, 0x10FFFF))  # 2 is a hyphen that ends a line
        raw.FPDFText_GetLooseCharBox(layer, index, rectangle)
        box = _Box(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        if text.isspace() or not (owner := raw.FPDFText_GetTextObject(layer, index)):
            yield _Glyph(text.strip("\r"), box, Style())
            continue
        if (key := ctypes.addressof(owner.contents)) not in known:
            raw.FPDFText_GetFontInfo(layer, index, name, len(name), None)
            mode = raw.FPDFTextObj_GetTextRenderMode(owner)
            is_invisible = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            known[key] = Style(name.value.decode("latin-1")), is_invisible
        style, is_invisible = known[key]
        # PDFium has turned the others into the signs that they show.
        is_coded = code >> 8 == 0xF0 or "wingdings" in style.font.lower()
        yield _Glyph(text, box, style if is_coded else Style(), is_invisible)


def _left_to_right(line: list[_Glyph]) -> list[_Glyph]:
    """Some programs draw a line one font at a time, and so all its tick boxes before its words."""
    words = [
        [*run] for is_word, run in groupby(line, lambda one: bool(one.text.strip())) if is_word
    ]
    boxes = [word[0].box for word in words]
    if (
        all(one.left <= other.left for one, other in pairwise(boxes))
        or any(abs(one.middle - boxes[0].middle) > one.height / 2 for one in boxes)
        or any(bidirectional(glyph.text[:1] or " ") in ("R", "AL") for glyph in line)
    ):
        return line
    words.sort(key=lambda word: word[0].box.left)
    return [glyph for word in words for glyph in (*word, _Glyph(" ", word[-1].box, Style()))]


def _drawn(page: Any) -> tuple[list[_Box], list[_Box]]:
    """A page's pictures, and its thin level lines."""
    pictures, lines = [], []
    for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        bounds, holder = one.get_bounds(), one.container
        while holder:
            bounds, holder = holder.get_matrix().on_rect(*bounds), holder.container
        box = _Box(*bounds)
        if one.type == raw.FPDF_PAGEOBJ_IMAGE:
            pictures.append(box)
        elif box.height <= _THIN < box.right - box.left:
            lines.append(box)
    return pictures, lines


def _annotations(page: Any) -> tuple[list[_Glyph], list[_Box]]:
    """What was entered in the form or typed on the page, and the lines that a reader struck."""
    entries, struck = [], []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if not (note := raw.FPDFPage_GetAnnot(page, index)):
            continue
        rectangle, corners = raw.FS_RECTF(), raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetRect(note, rectangle)
        box = _Box(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            marks: list[_Box] = []
            while raw.FPDFAnnot_GetAttachmentPoints(note, len(marks), corners):
                marks.append(_Box(corners.x1, corners.y3, corners.x2, corners.y1))
            struck += marks or [box]
        elif not raw.FPDFAnnot_GetFlags(note) & _HIDDEN and (text := _entry(page, note)):
            entries.append(_Glyph(text, box, Style()))
        raw.FPDFPage_CloseAnnot(note)
    return entries, struck


def _entry(page: Any, note: Any) -> str:
    form, kind = page.pdf.formenv, raw.FPDFAnnot_GetSubtype(note)
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
    if kind != raw.FPDF_ANNOT_WIDGET:
        return ""
    if not form:  # joining PDFs often keeps the fields, and drops the form that listed them
        field, value = (_string(raw.FPDFAnnot_GetStringValue, note, key) for key in (b"AS", b"V"))
        return value if not field else "[ ]" if field == "Off" else "[x]"
    if raw.FPDFAnnot_GetFormFieldType(form, note) in _TICKED:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, note) else "[ ]"
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, note, index)
        for index in range(raw.FPDFAnnot_GetOptionCount(form, note))
        if raw.FPDFAnnot_IsOptionSelected(form, note, index)
    ]
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, note)


def _string(get: Any, *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    get(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").strip("\0").strip()


def _is_scan(page: _Box, pictures: Sequence[_Box], glyphs: Sequence[_Glyph]) -> bool:
    """Whether the page is mostly picture, with no more text over it than a stamp has."""
    letters = [glyph for glyph in glyphs if glyph.text.strip()]
    covered = sum((one.right - one.left) * one.height for one in pictures)
    if covered < (page.right - page.left) * page.height * (0.4 if letters else 0.05):
        return False
    low, high = page.bottom + _MARGIN * page.height, page.top - _MARGIN * page.height
    body = sum(low < glyph.box.middle < high for glyph in letters)
    return body < _STAMP_LENGTH and not any(glyph.is_invisible for glyph in letters)


def _strike(glyphs: Sequence[_Glyph], lines: Sequence[_Box]) -> None:
    """A line strikes the letters that it runs through, unless it runs on, as a table's does."""
    rows: dict[int, list[_Glyph]] = {}
    for glyph in glyphs if lines else ():
        if glyph.text.strip():
            rows.setdefault(round(glyph.box.middle), []).append(glyph)
    for line in lines:
        near = (one for step in range(-4, 5) for one in rows.get(round(line.middle) + step, ()))
        crossed = [
            glyph
            for glyph in near
            if abs(line.middle - glyph.box.middle) < 0.2 * glyph.box.height
            and line.left < (glyph.box.left + glyph.box.right) / 2 < line.right
        ]
        covered = sum(glyph.box.right - glyph.box.left for glyph in crossed)
        for glyph in crossed if covered > 0.55 * (line.right - line.left) else ():
            glyph.style = glyph.style._replace(struck=True)


def _raise(glyphs: Sequence[_Glyph]) -> None:
    """Mark small characters above the line, and take out the line breaks that PDFium sees there."""
    base = last = None
    gap: list[_Glyph] = []
    for glyph in glyphs:
        if not glyph.text.strip():
            gap.append(glyph)
            continue
        box = glyph.box
        if last and base and -0.1 < (box.left - last.right) / max(base.height, 1) < 0.5:
            is_small = min(box.height, last.height) < 0.9 * max(box.height, base.height)
            for space in (
                gap if is_small and abs(box.middle - base.middle) < base.height / 2 else ()
            ):
                space.text = space.text.replace(
                    "\n", " " * (box.left - last.right > box.height / 8)
                )
            is_above = 0.25 * base.height < box.bottom - base.bottom < 0.8 * base.height
            if is_above and box.height < 0.9 * base.height:
                glyph.style = glyph.style._replace(raised=True)
        base, last, gap = base if glyph.style.raised else box, box, []


def _insert(glyphs: list[_Glyph], entry: _Glyph) -> None:
    """Put an entry where the eye meets it: within its line, or else after the line above."""
    box = entry.box
    printed = [(at, glyph.box) for at, glyph in enumerate(glyphs) if glyph.text.strip()]
    level = [(at, own) for at, own in printed if box.bottom - 2 < own.middle < box.top + 2]
    if before := [
        (round(own.middle / 5), own.left, at) for at, own in level if own.left < box.left
    ]:
        at, text = max(before)[-1] + 1, f" {entry.text}"
    elif level:
        at, text = min((own.left, at) for at, own in level)[1], f"{entry.text} "
    elif above := [
        (-round(own.middle / 5), own.left, at) for at, own in printed if own.middle > box.top
    ]:
        at, text = max(above)[-1] + 1, f"\n{entry.text}"
    else:
        at, text = 0, f"{entry.text}\n"
    glyphs.insert(at, replace(entry, text=text))
