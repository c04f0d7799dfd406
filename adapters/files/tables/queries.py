"""Runs one SELECT on redacted tables, in a database that exists only in the memory of a child process."""

import math
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from adapters.files.contents import FileError
from adapters.files.tables.columns import Column, Table

Cell = int | float | str | None

MAX_CELL_BYTES = 10**6
MAX_RESULT_CHARACTERS = 50 * 10**6
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_AFFINITIES = {"integer": "INTEGER", "number": "REAL", "date": "TEXT", "text": "TEXT"}
_QUOTED = re.compile(r"'(?>[^']|'')*+'|`[^`]*+`|\"((?>[^\"]|\"\")*+)\"")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


@dataclass(frozen=True)
class Result:
    columns: tuple[str, ...]
    rows: list[list[Cell]]
    is_cut: bool = False
    """The query has more rows than were asked for."""


def run_query(tables: dict[str, Table], sql: str, max_rows: int) -> Result:
    """Raises `FileError` with what is wrong with the query."""
    strays: list[str] = []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        for name, table in tables.items():
            _load(database, name, table)
        for name in ("sum", "total", "avg"):
            adding: Any = partial(_Sum, strays, is_average=name == "avg")
            database.create_window_function(name, 1, adding)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_CELL_BYTES)
        database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
        try:
            cursor = database.execute(_QUOTED.sub(_as_a_name, sql))
            rows = list(_rows(cursor, max_rows + 1))
        except sqlite3.Error as error:
            raise FileError(_explained(error, strays)) from None
        if cursor.description is None:
            raise FileError("give one SELECT")
        columns = tuple(each[0].replace("`", "") for each in cursor.description)
    return Result(columns, rows[:max_rows], is_cut=len(rows) > max_rows)


def _load(database: sqlite3.Connection, name: str, table: Table) -> None:
    cells = [line.split("\t") for line in table.rows.split("\n")]
    columns = ", ".join(map(_declared, table.columns, zip(*cells, strict=True)))
    database.execute(f"CREATE TABLE {_quoted(name)} ({columns})")
    rows = (list(map(_stored, table.columns, row)) for row in cells)
    database.executemany(f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(table.columns))})", rows)


def _declared(column: Column, cells: tuple[str, ...]) -> str:
    """North and north are one region. Ids, which have digits, may differ only in case."""
    is_words = column.type == "text" and not any(map(_DIGIT.search, cells))
    return f"{_quoted(column.name)} {_AFFINITIES[column.type]}{' COLLATE NOCASE' if is_words else ''}"


def _stored(column: Column, cell: str) -> Cell:
    is_fraction = column.type == "number" and _NUMBER.fullmatch(cell)
    return float(cell) if is_fraction else cell or None


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _as_a_name(quoted: re.Match[str]) -> str:
    """SQLite takes a mistyped "column" for a string, and gives a wrong answer. In backticks it is an error."""
    return quoted[0] if quoted[1] is None else _quoted(quoted[1].replace('""', '"'))


def _rows(cursor: sqlite3.Cursor, count: int) -> Iterator[list[Cell]]:
    size = 0
    for _, row in zip(range(count), cursor, strict=False):
        size += sum(len(cell) for cell in row if isinstance(cell, str | bytes))
        if size > MAX_RESULT_CHARACTERS:
            raise FileError("the result is too large: select fewer rows or columns")
        yield list(map(_returned, row))


def _returned(cell: Cell | bytes) -> Cell:
    if isinstance(cell, float):
        if not math.isfinite(cell):
            return None
        rounded = float(f"{cell:.15g}")
        return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
    return cell.hex() if isinstance(cell, bytes) else cell


def _explained(error: sqlite3.Error, strays: list[str]) -> str:
    if strays:
        return (
            f"a sum or an average met the text {strays[0][:60]!r}. Convert that column, or leave such rows out with "
            "typeof(column) != 'text', and tell the user which you did"
        )
    if "authoriz" in str(error) or "one statement" in str(error):
        return "only one SELECT may be run"
    return f"SQLite says: {str(error)[:300]}"


class _Sum:
    """Replaces SQLite's own, which takes the text `1,234` for 1, and lets cents drift over many rows."""

    def __init__(self, strays: list[str], *, is_average: bool) -> None:
        self._strays = strays
        self._is_average = is_average
        self._total = Decimal(0)
        self._count = 0
        self._has_fractions = False

    def step(self, cell: Cell) -> None:
        self._add(cell, 1)

    def inverse(self, cell: Cell) -> None:
        self._add(cell, -1)

    def value(self) -> int | float | None:
        if not self._count:
            return None
        if self._is_average:
            return float(self._total / self._count)
        return float(self._total) if self._has_fractions or abs(self._total) >= 2**63 else int(self._total)

    finalize = value

    def _add(self, cell: Cell, sign: int) -> None:
        if cell is None:
            return
        if not isinstance(cell, int | float):
            self._strays.append(str(cell))
            raise TypeError
        self._total += sign * Decimal(repr(cell))
        self._count += sign
        self._has_fractions |= isinstance(cell, float)
