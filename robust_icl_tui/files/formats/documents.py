"""The text of one document: plain text, Markdown, HTML, RTF, Word or PDF."""

import email.policy
import re
from pathlib import Path

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.decoding import ZIP_START, decode, parsing
from robust_icl_tui.files.formats.prose import Prose, Style
from robust_icl_tui.files.formats.rtf import RTF_START, read_rtf
from robust_icl_tui.files.formats.word import read_word

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
SUFFIXES = (".txt", ".md", ".markdown", *HTML_SUFFIXES, ".rtf", ".docx", ".pdf")
PDF_START = b"%PDF-"
_STRUCK_MARKDOWN = re.compile(r"(?<!~)~~(?=[^\s~])([^~\n]+)~~")
_DEEPEST = 2


def read_document(name: Path, content: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, and remarks on it. Nothing that the document links to is fetched."""
    prose, suffix = Prose(), name.suffix.lower()
    if suffix == ".pdf" or content.startswith(PDF_START):
        damaged = "is damaged or is not a PDF"
    elif suffix == ".docx" or content.startswith(ZIP_START):
        damaged = "is damaged, has a password or is not a Word document"
    else:
        text, guessed = decode(name, content, encoding)
        if suffix == ".txt" and not text.lstrip().startswith(RTF_START):
            return text, guessed
        prose.remarks |= dict.fromkeys(guessed)
        damaged, content, encoding = "is damaged", text.encode(), "utf-8"
    with parsing(f"{name} {damaged}."):
        try:
            _read(name, content, encoding, prose, 0)
        except InputError as error:
            raise InputError(f"{name} {error}.") from None
    if prose.text() and not prose.has_words:
        raise InputError(f"{name} holds only pictures or embedded files. Run it through OCR first.")
    return prose.text(), tuple(prose.remarks)


def read_markup(cell: str) -> tuple[str, tuple[str, ...]]:
    """The text of a cell that is RTF or HTML, and remarks on it."""
    prose = Prose()
    with parsing("the HTML or RTF is damaged"):
        try:
            _read_text(cell, ".html", prose)
        except InputError as error:
            raise InputError(f"the text {error}") from None
    return prose.text() if prose.has_words else "", tuple(prose.remarks)


def _read(name: Path, content: bytes, encoding: str | None, prose: Prose, depth: int) -> None:
    def embedded(part: str, inner: bytes) -> None:
        if depth == _DEEPEST:
            prose.unread("an embedded document")
        else:
            _read(Path(part), inner, None, prose, depth + 1)

    suffix = name.suffix.lower()
    if suffix == ".pdf" or content.startswith(PDF_START):
        from robust_icl_tui.files.formats.pdf import read_pdf

        read_pdf(content, prose)
    elif suffix == ".docx" or content.startswith(ZIP_START):
        read_word(content, prose, embedded)
    elif suffix in (".mht", ".mhtml"):  # how a web page puts itself into a Word document
        page = email.message_from_bytes(content, policy=email.policy.default).get_body(("html",))
        _read_text(page.get_content() if page else "", ".html", prose)
    else:
        _read_text(decode(name, content, encoding)[0], suffix, prose)


def _read_text(text: str, suffix: str, prose: Prose) -> None:
    if text.lstrip().startswith(RTF_START):
        read_rtf(text, prose)
    elif suffix in HTML_SUFFIXES:
        from robust_icl_tui.files.formats.html import read_html

        read_html(text, prose)
    elif suffix == ".xml":
        prose.unread("an embedded document")
    else:
        for index, piece in enumerate(_STRUCK_MARKDOWN.split(text) if suffix != ".txt" else [text]):
            prose.write(piece, Style(struck=bool(index % 2)))
