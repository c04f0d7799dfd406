"""Gives each column of a redacted table its type. What could be read in two ways stays text, and is reported."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, TypeVar

from adapters.files.tables.values import DateOrder, DecimalMark, Number, as_date, as_number, is_missing

Convention = TypeVar("Convention")
Value = TypeVar("Value")
ColumnType = Literal["integer", "number", "date", "text"]
DoubtKind = Literal["decimal_mark", "date_order", "units", "stray_text"]

MIN_SHARE = 0.6
"""A column is of numbers or dates if this share of its cells are."""
# A spreadsheet counts days, and saves that count where a cell has lost its format.
_DAY_ZERO = date(1899, 12, 30)
_DAY_NUMBERS = range(15_000, 60_000)
_DATE_HEADING = re.compile(r"(?:\A|[ _])(?:date|datum|fecha)\Z|日期|日付", re.IGNORECASE)
_MARKS: tuple[DecimalMark, ...] = (".", ",")
_ORDERS: tuple[DateOrder, ...] = ("day first", "month first")


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    unit: str = ""


@dataclass(frozen=True)
class Doubt:
    kind: DoubtKind
    column: str
    example: str


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    rows: str
    """A line for each row, with tabs between the cells. Numbers and dates are written in one way."""
    row_count: int
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class _Typed:
    column: Column
    rewritten: Mapping[str, str] | None = None
    doubt: Doubt | None = None


def typed_tables(sheets: list[tuple[str, bool]]) -> list[Table]:
    """Takes each sheet's `rows` and `usual_decimal_point`."""
    return [typed(rows, usual_decimal_point) for rows, usual_decimal_point in sheets]


def typed(text: str, usual_decimal_point: bool = True) -> Table:
    lines = [line for line in text.split("\n") if line] or [""]
    headings, *rows = (line.split("\t") for line in lines)
    cells = [[row[index] if index < len(row) else "" for row in rows] for index in range(len(headings))]
    filled = [[cell for cell in column if not is_missing(cell)] for column in cells]
    numbers = [_readings(column, _MARKS, as_number) for column in filled]
    dates = [_readings(column, _ORDERS, as_date) for column in filled]
    # A column that allows only one reading shows the convention of those that allow two.
    mark = _shown_by(numbers) or ("." if usual_decimal_point else None)
    order = _shown_by(dates)
    results = [
        _as_numbers(name, column, number, mark) or _as_dates(name, column, day, order) or _Typed(Column(name, "text"))
        for name, column, number, day in zip(_unique(headings), filled, numbers, dates, strict=True)
    ]
    written = [_rewritten(column, each.rewritten) for column, each in zip(cells, results, strict=True)]
    return Table(
        columns=tuple(each.column for each in results),
        rows="\n".join(map("\t".join, zip(*written, strict=True))),
        row_count=len(rows),
        doubts=tuple(each.doubt for each in results if each.doubt),
    )


def _unique(headings: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for heading in headings:
        name = heading
        number = 1
        while name.casefold() in names:
            number += 1
            name = f"{heading}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def _readings(
    cells: list[str], conventions: tuple[Convention, ...], read: Callable[[str, Convention], Value | None]
) -> dict[Convention, dict[str, Value]]:
    """The value of each cell under the conventions that fit the most cells. Empty if none fits enough of them."""
    distinct = dict.fromkeys(cells)
    readings = {
        each: {cell: value for cell in distinct if (value := read(cell, each)) is not None} for each in conventions
    }
    counts = {each: sum(cell in values for cell in cells) for each, values in readings.items()}
    best = max(counts.values())
    if not cells or best < MIN_SHARE * len(cells):
        return {}
    return {each: values for each, values in readings.items() if counts[each] == best}


def _shown_by(columns: list[dict[Convention, dict[str, Value]]]) -> Convention | None:
    shown = {next(iter(readings)) for readings in columns if len(readings) == 1}
    return shown.pop() if len(shown) == 1 else None


def _chosen(readings: dict[Convention, dict[str, Value]], usual: Convention | None) -> dict[str, Value] | str:
    """The cells' values, or else a cell that can be read in two ways."""
    first, *others = readings.values()
    twofold = next((cell for other in others for cell in first if first[cell] != other.get(cell)), None)
    if twofold is None:
        return first
    return twofold if usual is None else readings[usual]


def _as_numbers(
    name: str, cells: list[str], readings: dict[DecimalMark, dict[str, Number]], mark: DecimalMark | None
) -> _Typed | None:
    # Where some begin with a zero, all are codes.
    if not readings or any(len(cell) > 1 and cell.isdecimal() and cell[0] == "0" for cell in cells):
        return None
    if isinstance(values := _chosen(readings, mark), str):
        return _Typed(Column(name, "text"), doubt=Doubt("decimal_mark", name, values))
    units = {number.unit: cell for cell, number in values.items() if number.unit or number.value}
    if len(units.keys() - {""}) > 1 or {"", "%"} <= units.keys():
        return _Typed(Column(name, "text"), doubt=Doubt("units", name, " / ".join(list(units.values())[:2])))
    is_whole = all(isinstance(number.value, int) for number in values.values())
    if is_whole and _DATE_HEADING.search(name) and all(each.value in _DAY_NUMBERS for each in values.values()):
        days = {cell: (_DAY_ZERO + timedelta(number.value)).isoformat() for cell, number in values.items()}
        return _Typed(Column(name, "date"), days, _stray(name, cells, days))
    column = Column(name, "integer" if is_whole else "number", max(units, default=""))
    written = {cell: repr(number.value).removesuffix(".0") for cell, number in values.items()}
    return _Typed(column, written, _stray(name, cells, written))


def _as_dates(
    name: str, cells: list[str], readings: dict[DateOrder, dict[str, str]], order: DateOrder | None
) -> _Typed | None:
    if not readings:
        return None
    if isinstance(values := _chosen(readings, order), str):
        return _Typed(Column(name, "text"), doubt=Doubt("date_order", name, values))
    return _Typed(Column(name, "date"), values, _stray(name, cells, values))


def _stray(name: str, cells: list[str], values: Mapping[str, str]) -> Doubt | None:
    return next((Doubt("stray_text", name, cell) for cell in cells if cell not in values), None)


def _rewritten(cells: list[str], values: Mapping[str, str] | None) -> list[str]:
    if values is None:
        return cells
    return [values.get(cell) or ("" if is_missing(cell) else cell) for cell in cells]
