"""Copies rows from one database to another, table by table, whichever kind each is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import JSON, Column, Connection, MetaData, Table, column, func, inspect, select, table, text
from sqlalchemy.exc import DBAPIError

from gateway.store.backend import Backend, StoreError
from gateway.store.schema import metadata
from gateway.store.schema.access import keyring
from gateway.store.schema.documents import FULL_TEXT

TABLES: Sequence[Table] = metadata.sorted_tables
_FETCHED_ROWS = 32  # few, since one row can hold a whole upload
_BATCH_ROWS = 1000
_BATCH_BYTES = 4_000_000


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


@contextmanager
def snapshot(backend: Backend) -> Iterator[Connection]:
    """Reads the database as it is at one moment, and keeps no daemon waiting."""
    with backend.connect() as db:
        if is_sqlite(db):
            db.exec_driver_sql("BEGIN")
        else:
            _allow_idling(db.execution_options(isolation_level="REPEATABLE READ"))
        yield db


@contextmanager
def long_transaction(backend: Backend) -> Iterator[Connection]:
    with backend.begin() as db:
        if not is_sqlite(db):
            _allow_idling(db)
        yield db


def _allow_idling(db: Connection) -> None:
    """One side of a copy is idle while the other works."""
    db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def tables_of(db: Connection) -> list[Table]:
    """As they are in a database of any revision. The full-text index is left out, since it follows its table."""
    (found := MetaData()).reflect(db, only=lambda name, _: not name.startswith(FULL_TEXT))
    for each in (each for one in found.tables.values() for each in one.c):
        each.type = each.type.as_generic()
    return [each for each in found.sorted_tables if each.name != "alembic_version"]


def has_data(db: Connection) -> bool:
    """Keys alone do not count: any command that opens an empty database makes them."""
    names = set(inspect(db).get_table_names()) & set(metadata.tables) - {keyring.name}
    return any(db.scalar(select(1).select_from(table(name)).limit(1)) for name in names)


def replace_rows(source: Connection, target: Connection) -> int:
    """Both are at the current revision. Returns how many rows the target now has."""
    if is_sqlite(target):
        for each in reversed(TABLES):
            target.execute(each.delete())
    else:
        target.exec_driver_sql(f"TRUNCATE {', '.join(map(target.dialect.identifier_preparer.format_table, TABLES))}")
    copied = copy_rows(source, target, TABLES)
    advance_ids(source, target, TABLES)
    return copied


def copy_rows(source: Connection, target: Connection, tables: Iterable[Table], *, overwrite: bool = False) -> int:
    """Only a SQLite target can `overwrite`."""
    copied = 0
    for each in tables:
        plain = table(each.name, *map(_plain, each.c))
        insert = plain.insert().prefix_with("OR REPLACE") if overwrite else plain.insert()
        # In the order of the key, since a row may refer to an earlier one of its table.
        query = select(plain).order_by(*(plain.c[key.name] for key in each.primary_key))
        with source.execute(query, execution_options={"yield_per": _FETCHED_ROWS}) as rows:
            for batch in _batches(rows.mappings()):
                try:
                    target.execute(insert, batch)
                except DBAPIError as error:  # its message can quote the row
                    why = getattr(error.orig, "sqlite_errorname", type(error.orig).__name__)
                    fix = "Check the free space where it goes, and that table's rows"
                    raise StoreError(f"The table {each.name} was not copied ({why}). {fix}.") from None
                copied += len(batch)
    return copied


def _plain(each: Column[Any]) -> Any:
    """Without its default. In a JSON column, a NULL would otherwise arrive as JSON's null."""
    return column(each.name, JSON(none_as_null=bool(each.nullable)) if isinstance(each.type, JSON) else each.type)


def _batches(rows: Iterable[Mapping[Any, Any]]) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    size = 0
    for row in rows:
        batch.append(values := dict(row))
        size += sum(len(each if isinstance(each, str | bytes) else str(each)) for each in values.values())
        if len(batch) == _BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def advance_ids(source: Connection, target: Connection, tables: Iterable[Table]) -> None:
    """Skips every id that either has given out: an old button or an A2A caller may still name a deleted row."""
    for each in tables:
        if (key := each.autoincrement_column) is None:
            continue
        last = max(_last_id(source, key), _last_id(target, key))
        names = {"table": each.name, "key": key.name, "last": last}
        if last and is_sqlite(target):
            target.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
            target.execute(text("INSERT INTO sqlite_sequence (name, seq) VALUES (:table, :last)"), names)
        elif last:
            target.execute(text("SELECT setval(pg_get_serial_sequence(:table, :key), :last)"), names)


def _last_id(db: Connection, key: Column[int]) -> int:
    if is_sqlite(db):
        given = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        given = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :key)::regclass)"
    highest = db.scalar(select(func.max(key)))
    return int(max(db.scalar(text(given), {"table": key.table.name, "key": key.name}) or 0, highest or 0))
