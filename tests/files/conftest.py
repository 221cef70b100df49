import openpyxl
import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, with line ends untouched."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save sheets of rows. A cell given as a pair is a value and its number format."""

    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
            for number, row in enumerate(rows, 1):
                for index, cell in enumerate(row, 1):
                    value, pattern = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.cell(number, index, value).number_format = pattern
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save
