"""Reads the sheets of an Excel or OpenDocument workbook."""

import io
from datetime import date, datetime, time

from python_calamine import CalamineWorkbook, MergedCellsNotSupported, PasswordError, SheetTypeEnum, SheetVisibleEnum

from adapters.files.contents import ENCRYPTED, Contents, LeftOut, Sheet, UnreadableFileError
from adapters.files.tables.sheets import tables_in


def read_workbook(content: bytes) -> Contents:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise UnreadableFileError(ENCRYPTED) from None
    sheets: list[Sheet] = []
    texts = []
    left_out: list[LeftOut] = []
    for about in workbook.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            left_out = ["hidden_sheets"]
        elif about.typ == SheetTypeEnum.WorkSheet:
            found = tables_in(_cells(workbook, about.name), about.name, usual_decimal_point=True)
            sheets += found.sheets
            texts.append(found.text and f"## {about.name}\n\n{found.text}")
    return Contents(text="\n\n".join(filter(None, texts)), sheets=tuple(sheets), left_out=tuple(left_out))


def _cells(workbook: CalamineWorkbook, name: str) -> list[list[str]]:
    """A label that is merged over several rows belongs to each. An amount does not, or it would count several times."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in OpenDocument
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        merged = []
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    cells = [list(map(_written, row)) for row in rows]
    for (top, column), (bottom, _) in merged:
        if top < len(rows) and column < len(rows[top]) and not isinstance(rows[top][column], int | float):
            for row in cells[top + 1 : bottom + 1]:
                row[column] = cells[top][column] if any(row) else ""
    return cells


def _written(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float():
            # A spreadsheet shows 15 digits. A whole number is written out, since it may be a card or a phone number.
            return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
        case datetime():
            return value.isoformat(" ", "seconds")
        case date() | time():
            return value.isoformat()
    return str(getattr(value, "value", value))  # an error, such as #DIV/0!, has a value
