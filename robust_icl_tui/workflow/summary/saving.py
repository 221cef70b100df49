"""Table 1 as a file: set for a paper in Word or Excel, or as plain rows of figures."""

import io
import re
from pathlib import Path
from typing import Any

from robust_icl_tui.files.writing import TABLE_SUFFIXES, Cell, named_last, private_file
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.exports import saving
from robust_icl_tui.workflow.summary.messages import Printed, printed
from robust_icl_tui.workflow.summary.table import MEAN, MEDIAN, Summary

SUFFIXES = (".docx", *TABLE_SUFFIXES)
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_UPRIGHT_COLUMNS = 4


@named_last()
def save(store: Store, summary: Summary, path: Path, *, force: bool = False) -> None:
    saving.check(store, path, force=force, suffixes=SUFFIXES)
    figures = summary.as_json()
    columns = [key for key in next(iter(figures), ()) if key not in (MEAN, MEDIAN)]
    rows: list[list[Cell]] = [[row[key] for key in columns] for row in figures]
    if (suffix := path.suffix.lower()) not in (".docx", ".xlsx"):
        saving.save_table(store, path, columns, rows, of="summary", force=force)
        return
    table = printed(summary)
    content = _document(table) if suffix == ".docx" else _workbook(table, [list(columns), *rows])
    with private_file(path, force=force) as file:
        file.write(content)
    store.log.append("export", of="summary", rows=len(rows), with_text=False)


def _widths(table: Printed) -> list[int]:
    """In characters."""
    rows = [table.header, *(line.cells for line in table.lines)]
    return [
        min(max(len(part) for cell in column for part in cell.split("\n")) + 3, 45)
        for column in zip(*rows, strict=True)
    ]


def _document(table: Printed) -> bytes:
    """With three rules and no grid, as journals set a table."""
    from docx import Document
    from docx.enum.section import WD_ORIENT
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Cm, Emu, Pt

    document, widths = Document(), _widths(table)
    properties, page, style = (
        document.core_properties,
        document.sections[0],
        document.styles["Normal"],
    )
    properties.author = properties.comments = ""
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    if len(widths) > _MOST_UPRIGHT_COLUMNS:
        page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Cm(29.7), Cm(21)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    style.font.name, style.font.size = "Times New Roman", Pt(10 if len(widths) < 7 else 8)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1)
    style.paragraph_format.line_spacing = 1

    def write(paragraph: Any, text: str, *, bold: bool = False) -> Any:
        run = paragraph.add_run(_NOT_XML.sub(" ", text))
        run.bold = bold
        return run

    def rule(cell: Any, *edges: str) -> None:
        borders = OxmlElement("w:tcBorders")
        for edge in edges:
            borders.append(OxmlElement(f"w:{edge}", {qn("w:val"): "single", qn("w:sz"): "6"}))
        cell._tc.get_or_add_tcPr().append(borders)

    title = document.add_paragraph()
    write(title, table.title, bold=True)
    title.paragraph_format.space_after = Pt(6)
    grid = document.add_table(0, len(widths))
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Emu((page.page_width - Cm(4)) * width // sum(widths))
    for number, (cells, is_heading) in enumerate([(table.header, True), *table.lines]):
        row = grid.add_row()
        is_last = number and (number == len(table.lines) or table.lines[number].is_heading)
        for at, (cell, text) in enumerate(zip(row.cells, cells, strict=True)):
            [paragraph] = cell.paragraphs
            write(paragraph, text, bold=is_heading and not (at and number))
            paragraph.paragraph_format.keep_with_next = not is_last
            if at:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            elif not is_heading:
                paragraph.paragraph_format.left_indent = Cm(0.4)
            if number in (0, len(table.lines)):
                rule(cell, *["top"] * (not number), "bottom")
        if not number:  # repeated on each page
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    for footnote in table.footnotes:
        write(document.add_paragraph(), footnote).font.size = Pt(8)
    packed = io.BytesIO()
    document.save(packed)
    return packed.getvalue()


def _workbook(table: Printed, figures: list[list[Cell]]) -> bytes:
    """The table as it is printed, and then its figures as numbers."""
    import xlsxwriter  # type: ignore[import-untyped]

    packed, widths = io.BytesIO(), _widths(table)
    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    book = xlsxwriter.Workbook(packed, {"in_memory": True, **as_text})

    def put(sheet: Any, row: int, column: int, cell: Cell, **style: Any) -> None:
        if isinstance(cell, str) and cell.startswith("<r>"):  # XlsxWriter takes that for its XML
            cell = f" {cell}"
        write = sheet.write_string if isinstance(cell, str) else sheet.write
        write(row, column, cell, book.add_format(style))

    sheet = book.add_worksheet("Table 1")
    put(sheet, 0, 0, table.title, bold=True)
    for number, (cells, is_heading) in enumerate([(table.header, True), *table.lines]):
        rules = {"top": not number, "bottom": number in (0, len(table.lines))}
        for at, text in enumerate(cells):
            place = {"align": "center", "text_wrap": True} if at else {"indent": not is_heading}
            style = {
                key: int(one) if isinstance(one, bool) else one
                for key, one in (rules | place).items()
            }
            put(sheet, number + 1, at, text, bold=is_heading and not (at and number), **style)
    sheet.set_row(1, 32)
    for row, footnote in enumerate(table.footnotes, len(table.lines) + 2):
        sheet.merge_range(row, 0, row, len(widths) - 1, "")
        put(sheet, row, 0, footnote, text_wrap=True, valign="top", font_size=9)
        sheet.set_row(row, 12 * (len(footnote) // sum(widths)) + 18)
    for at, width in enumerate(widths):
        sheet.set_column(at, at, width)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)

    sheet = book.add_worksheet("Figures")
    for row, own in enumerate(figures):
        for at, cell in enumerate(own):
            put(sheet, row, at, cell, bold=not row)
    sheet.freeze_panes(1, 0)
    sheet.autofit()
    book.close()
    return packed.getvalue()
