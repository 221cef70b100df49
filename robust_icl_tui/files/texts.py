"""What the model is to read of a row: plain text, with its choices if it brings any."""

import re
import unicodedata
from collections import Counter
from functools import partial

from robust_icl_tui.codebook.task import MAX_TEXT_LENGTH, Text
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import layouts
from robust_icl_tui.files.cells import require_sound, typed, value
from robust_icl_tui.files.choices import parse_choices
from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.formats.markup import has_markup, is_encoded, plain_text
from robust_icl_tui.files.names import named
from robust_icl_tui.files.parts import EXCEL_ERROR, EXCEL_ERRORS
from robust_icl_tui.files.table import Row, Table
from robust_icl_tui.words import count

_LINE_END = re.compile(r"\r+\n|\r")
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
            any(has_markup(row.cells[name]) for name in columns.text) for row in table.rows
        )
        self._plain = partial(plain_text, among_markup=3 * marked >= len(table.rows))
        self._seen: Counter[str] = Counter()

    def read(self, row: Row) -> Text:
        columns = self._columns
        require_sound(row, *columns.text, columns.choices)
        cells = [_LINE_END.sub("\n", value(row, name)) for name in columns.text]
        if self._titles and cells[0] in _NO_ABSTRACT and (title := value(row, self._titles[0])):
            cells = [title]
            self._seen["titled"] += 1
        values = [unicodedata.normalize("NFC", self._plain(cell)) for cell in cells]
        if not any(values):
            is_null = not any(cells) and any(typed(row, name) for name in columns.text)
            raise InputError("the text is only NULL" if is_null else "the text is empty")
        if EXCEL_ERRORS.intersection(values):
            raise InputError(EXCEL_ERROR)
        choices = parse_choices(value(row, columns.choices)) if columns.choices else ()
        if sum(map(len, (*values, *choices))) > MAX_TEXT_LENGTH:
            raise InputError(f"the text has over {MAX_TEXT_LENGTH:,} characters")
        self._seen["converted"] += values != cells
        self._seen["marked"] += any(has_markup(one) or is_encoded(one) for one in values)
        names = columns.text if len(values) > 1 else ("text",)
        return Text(tuple(zip(names, values, strict=True)), choices)

    def remarks(self) -> list[str]:
        return [_REMARKS[what].format(count(n, "text")) for what, n in self._seen.items() if n]
