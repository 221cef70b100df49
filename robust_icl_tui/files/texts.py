"""What the model is to read of a row: plain text, with its choices if it brings any."""

import re
import unicodedata
from collections import Counter

from robust_icl_tui.codebook.answers import CHOICE_LETTERS
from robust_icl_tui.codebook.task import MAX_TEXT_LENGTH, Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import layouts
from robust_icl_tui.files.cells import EXCEL_ERROR, EXCEL_ERRORS, require_sound, typed, value
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.formats.documents import read_markup
from robust_icl_tui.files.formats.json_rows import parse_list
from robust_icl_tui.files.formats.prose import TOO_LONG
from robust_icl_tui.files.formats.rtf import RTF_START
from robust_icl_tui.files.names import named
from robust_icl_tui.files.table import Row, Table
from robust_icl_tui.words import count

_BLOCK = "html|head|body|div|p|pre|span|font|table|ul|ol|h[1-6]|section|article|style"
_PAGE = re.compile(r"(?:<\?xml[^>]*>\s*)?(?:<!doctype html|<html[\s>])", re.IGNORECASE)
_LAYOUT = re.compile(rf"</(?:{_BLOCK}|s|strike|del|sup)>|^<p>|<input\s", re.IGNORECASE)
_BLOCKS = re.compile(rf"<(?:{_BLOCK}|br)[\s/>]", re.IGNORECASE)
_INLINE = "a|b|i|u|s|em|strong|sub|sup|small|big|strike|code|mark|del|ins|label|img|o:p"
_OTHER = "br|hr|li|dl|dt|dd|tr|td|th|thead|tbody|tfoot|col|colgroup|caption|blockquote|center"
_FORM = "form|input|select|option|textarea|fieldset|legend|button"
_LIGHT = re.compile(rf"<br\s*/?>|</(?:{_INLINE})>", re.IGNORECASE)
_ENCODED = re.compile(r"&(?:nbsp|amp|lt|gt|quot|#\d+);|\A[A-Za-z0-9+/]{80,}=*\Z")
_FOREIGN_TAG = re.compile(
    rf"<(?!(?:{_BLOCK}|{_INLINE}|{_OTHER}|{_FORM}|meta|title|link)[\s/>])[a-z]", re.IGNORECASE
)
_ANY_MARKUP = re.compile(rf'</(?:{_BLOCK}|{_INLINE})>|<br\s*/?>|\{{\\rtf|^\[?\{{\s*"', re.I)
_LINK = re.compile(
    r"(?:[a-z][a-z0-9]+://\S+|(?:[a-z]:|~|\.\.?)?[\\/][^\n]*\.(?:txt|pdf|docx?|rtf|html?|md|json|xml))",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"\r+\n|\r")
_FIXED_SPACE, _UNSEEN = re.compile(r"[\xa0\u2007\u202f]"), re.compile(r"[\xad\u200b\ufeff]")
_NO_ABSTRACT = ("", "[No abstract available]", "NA", "N/A")
_REMARKS = {
    "converted": "Turned {} from HTML or RTF into plain text.",
    "marked": "Kept the markup, JSON or base64 in {}. Check that it is the right column.",
    "titled": "Took the title for {} with no abstract.",
}


class TextReader:
    def __init__(self, table: Table, columns: Columns) -> None:
        self._columns = columns
        is_abstract = len(columns.text) == 1 and named(columns.text, layouts.ABSTRACT_NAMES)
        self._titles = named(table.columns, layouts.TITLE_NAMES)[:1] if is_abstract else []
        marked = sum(
            any(_has_markup(row.cells[name]) for name in columns.text) for row in table.rows
        )
        self._among_markup = 3 * marked >= len(table.rows)
        self._left_out: dict[str, list[int]] = {}
        self._seen: Counter[str] = Counter()

    def read(self, row: Row) -> Text:
        columns = self._columns
        require_sound(row, *columns.text, columns.choices)
        cells = [_tidy(value(row, name)) for name in columns.text]
        if self._titles and cells[0] in _NO_ABSTRACT and (title := value(row, self._titles[0])):
            cells = [title]
            self._seen["titled"] += 1
        values = [unicodedata.normalize("NFC", self._plain(cell, row.line)) for cell in cells]
        if not any(values):
            is_null = not any(cells) and any(typed(row, name) for name in columns.text)
            raise InputError("the text is only NULL" if is_null else "the text is empty")
        if EXCEL_ERRORS.intersection(values):
            raise InputError(EXCEL_ERROR)
        if all(map(_LINK.fullmatch, values)):
            raise InputError("the text is only a link or a file's path, and those are never opened")
        choices = parse_choices(value(row, columns.choices)) if columns.choices else ()
        if sum(map(len, (*values, *choices))) > MAX_TEXT_LENGTH:
            raise InputError(f"the text {TOO_LONG}")
        self._seen["converted"] += values != cells
        self._seen["marked"] += any(_has_markup(one) or _is_encoded(one) for one in values)
        names = columns.text if len(values) > 1 else ("text",)
        return Text(tuple(zip(names, values, strict=True)), choices)

    def remarks(self) -> list[str]:
        return [_REMARKS[what].format(count(n, "text")) for what, n in self._seen.items() if n] + [
            f"{remark} That is in {count(len(lines), 'text')}, the first on line {lines[0]}."
            for remark, lines in self._left_out.items()
        ]

    def _plain(self, cell: str, line: int) -> str:
        """A cell that is HTML or RTF as plain text, and any other as it is.

        Notes hold `<NAME>` and `BP <normal`, which a parser would drop as tags. So a cell that is
        not a whole page counts as HTML only if it has layout tags, and nothing else that looks like
        a tag. `<br>` or `<i>` may be a stray in plain text, and counts only among markup.
        """
        if not cell.startswith(RTF_START):
            has_layout = "<" in cell and (
                _LAYOUT.search(cell) or (self._among_markup and _LIGHT.search(cell))
            )
            if not (_PAGE.match(cell) or (has_layout and not _FOREIGN_TAG.search(cell))):
                return cell
            if not (cell.startswith("<") and _BLOCKS.search(cell)):
                cell = cell.replace("\n", "<br>")
        text, remarks = read_markup(cell)
        for remark in remarks:
            self._left_out.setdefault(remark, []).append(line)
        return text


def _tidy(cell: str) -> str:
    """No term would match across a space that does not break, or a hyphen that is not shown."""
    cell = _LINE_END.sub("\n", cell)
    return cell if cell.isascii() else _UNSEEN.sub("", _FIXED_SPACE.sub(" ", cell))


def _has_markup(text: str) -> bool:
    return ("<" in text or "{" in text) and bool(_ANY_MARKUP.search(text))


def _is_encoded(text: str) -> bool:
    """Whether it has HTML's entities, or is base64."""
    return ("&" in text or " " not in text) and bool(_ENCODED.search(text))


def parse_choices(cell: str) -> tuple[str, ...]:
    """The choices in a JSON list or in `a|b|c`."""
    listed = parse_list(cell)
    choices = tuple(choice.strip() for choice in (cell.split("|") if listed is None else listed))
    if len(choices) < 2:
        raise InputError('there must be two choices or more, written as a|b or ["a", "b"]')
    if len(choices) > len(CHOICE_LETTERS):
        raise InputError(f"there are {len(choices)} choices; the limit is {len(CHOICE_LETTERS)}")
    if not all(choices):
        raise InputError("one of the choices is empty")
    return choices
