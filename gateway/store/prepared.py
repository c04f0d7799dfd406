"""Runs the statements on every message's way straight on the driver.

SQLAlchemy still writes the SQL and converts the values. But it works out how for each execution, which costs twice what
SQLite takes to run the statement, and here that is worked out once. `benchmarks/prepared.py` measures what that saves.

It reads attributes of SQLAlchemy's compiler that are not public API, so SQLAlchemy is pinned to one minor version.
Before raising the pin, run tests/gateway/store/test_prepared.py.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Delete, Dialect, Insert, Select, Update
from sqlalchemy.sql.compiler import SQLCompiler

Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete
Values = Mapping[str, Any]
_Getter = Callable[[Values], Any]
_Shape = tuple[tuple[str, int | None], ...]
"""The parameters' names, each with its length if it is `Items`."""


class Ran(NamedTuple):
    rows: list[Any]
    """Named tuples."""
    changed: int


def run(db: Connection, statement: Statement, values: Values) -> Ran:
    """Like `db.execute`, for a statement that is built once and has no defaults but Python's on insert."""
    shape = tuple([(name, len(value) if type(value) is Items else None) for name, value in values.items()])
    return _plan(db.dialect, statement, shape).run(db, values)


class Items(list[Any]):
    """The value of a parameter made by `among`. Each length is prepared anew, so it is for lists that are short."""


class _Plan:
    def __init__(self, dialect: Dialect, statement: Statement, shape: _Shape) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=[name for name, _ in shape])
        assert isinstance(compiled, SQLCompiler)
        # Given getters in place of values, the compiler shows where each value goes.
        getters: dict[str, Any] = {column.key: _default_of(column) for column in compiled.insert_prefetch}
        getters |= {name: itemgetter(name) if n is None else [_item(name, i) for i in range(n)] for name, n in shape}
        state = compiled.construct_expanded_state(getters)
        converters = {
            name: bind.type.dialect_impl(dialect).bind_processor(dialect) for bind, name in compiled.bind_names.items()
        } | dict(state.processors)
        self._sql = state.statement
        self._names = None if state.positiontup is not None else list(state.parameters)
        self._getters = [
            _converting(state.parameters[name], converters.get(name)) for name in state.positiontup or self._names or ()
        ]
        self._dialect = dialect
        self._columns = statement.exported_columns
        self._row: Any = namedtuple("Row", map(str, self._columns.keys()), rename=True)  # type: ignore[misc]
        self._readers: list[tuple[int, Callable[[Any], Any]]] | None = None

    def run(self, db: Connection, values: Values) -> Ran:
        given = [get(values) for get in self._getters]
        driver: Any = db.connection.driver_connection
        cursor = driver.execute(self._sql, dict(zip(self._names, given, strict=True)) if self._names else given)
        rows = cursor.fetchall() if self._row._fields else []
        if rows and self._readers is None:
            self._readers = self._readers_for(cursor.description)
        return Ran(
            [self._read(row) for row in rows] if self._readers else list(map(self._row._make, rows)), cursor.rowcount
        )

    def _read(self, stored: Sequence[Any]) -> Any:
        row = list(stored)
        for index, read in self._readers or ():
            row[index] = read(row[index])
        return self._row._make(row)

    def _readers_for(self, description: Sequence[Sequence[Any]]) -> list[tuple[int, Callable[[Any], Any]]]:
        readers = (
            column.type.dialect_impl(self._dialect).result_processor(self._dialect, described[1])
            for column, described in zip(self._columns, description, strict=True)
        )
        return [(index, read) for index, read in enumerate(readers) if read]


_plan = lru_cache(500)(_Plan)


def _default_of(column: Column[Any]) -> _Getter:
    default: Any = column.default
    return (lambda _: default.arg(None)) if default.is_callable else (lambda _: default.arg)


def _item(name: str, index: int) -> _Getter:
    return lambda values: values[name][index]


def _converting(source: Any, convert: Callable[[Any], Any] | None) -> _Getter:
    """`source` is a getter, or a constant that the statement holds."""
    get: _Getter = source if callable(source) else lambda _: source
    return (lambda values: convert(get(values))) if convert else get
