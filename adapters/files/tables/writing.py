"""Writes rows as a CSV file or a workbook, in which no cell is a formula or a link."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from adapters.files.contents import FileError
from adapters.files.tables.formulas import without_formulas
from adapters.files.tables.queries import Cell

Rows = Sequence[Sequence[Cell]]

MAX_SHEET_CELL = 32_767
MAX_SHEET_COLUMNS = 16_384
_DAY = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")


def as_csv(rows: Rows) -> str:
    writer = csv.writer(written := io.StringIO())
    writer.writerows(map(_csv_cell, row) for row in rows)
    return written.getvalue()


def _csv_cell(cell: Cell) -> Cell:
    return without_formulas(cell, keep_numbers=True) if isinstance(cell, str) else cell


def as_xlsx(rows: Rows) -> bytes:
    """The first row is the headings."""
    import xlsxwriter

    if any(len(row) > MAX_SHEET_COLUMNS or any(len(str(cell)) > MAX_SHEET_CELL for cell in row) for row in rows):
        raise FileError(f"a sheet holds {MAX_SHEET_CELL:,} characters in a cell, and {MAX_SHEET_COLUMNS:,} columns")
    saved = io.BytesIO()
    # In memory, since its temporary files would put real values on the disk.
    with xlsxwriter.Workbook(saved, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                _write(sheet, number, column, cell)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofit(400)
    return saved.getvalue()


def _write(sheet: Any, row: int, column: int, cell: Cell) -> None:
    """Never by `write`, which makes a formula of what begins with `=`, and a link of a URL."""
    if isinstance(cell, int | float):
        sheet.write_number(row, column, cell)
    elif cell and (day := _day(cell)):
        sheet.write_datetime(row, column, day)
    elif cell:
        # XlsxWriter takes a string between these tags for rich text, and copies it into the XML as it is.
        sheet.write_string(row, column, f"{cell} " if cell.endswith("</r>") else cell)


def _day(cell: str) -> date | None:
    try:
        return date.fromisoformat(cell) if _DAY.fullmatch(cell) else None
    except ValueError:
        return None
