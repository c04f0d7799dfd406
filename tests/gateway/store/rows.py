"""Databases of any revision with something in every column, whatever tables are added later."""

from contextlib import contextmanager
from datetime import date, datetime

from sqlalchemy import JSON, create_engine, select

from gateway.common.keys import UserKey
from gateway.store.copying import tables_of
from gateway.store.keyring import unlock
from gateway.store.migrations import REVISIONS, migrate, revision_of
from gateway.store.schema import metadata

VALUES = {
    int: 7,
    float: 0.25,
    bool: True,
    str: "naïve 50% '🙂'",
    bytes: b"\0\xff",
    date: date(2026, 1, 2),
    datetime: datetime(2026, 1, 2, 3, 4, 5, 678901),  # noqa: DTZ001 - as it is stored
}
_REFLECTED = {}


@contextmanager
def _plainly(data, url):
    """Not by the product's own connection."""
    data.mkdir(exist_ok=True)
    engine = create_engine(url.replace("://", "+psycopg://") if url else f"sqlite:///{data}/gatehouse.db")
    with engine.begin() as db:
        yield db
    engine.dispose()


def filled(data, url=None, revision=REVISIONS[-1]):
    """One row in each table. Every id is 7, so they all refer to each other."""
    with _plainly(data, url) as db:
        migrate(db, revision)
        for table in _tables(db):
            db.execute(table.insert(), {each.name: _value(each.type) for each in table.c})
        return unlock(db, UserKey(data / "key"))


def _value(kind):
    return [] if isinstance(kind, JSON) else VALUES[kind.python_type]


def contents(data, url=None):
    """By table, apart from the keys, which a restore wraps anew."""
    with _plainly(data, url) as db:
        return {each.name: [row._asdict() for row in db.execute(select(each))] for each in _tables(db)}


def _tables(db):
    if (kind := (db.dialect.name, revision_of(db))) not in _REFLECTED:
        _REFLECTED[kind] = [each for each in tables_of(db) if each.name in metadata.tables and each.name != "keyring"]
    return _REFLECTED[kind]


def stored(world):
    """SQLite's files, with their free pages. Of PostgreSQL only the rows can be promised."""
    if not world.database:
        return world.on_disk()
    with world.open_store() as store, store.backend.connect() as db:
        cells = [cell for table in metadata.sorted_tables for row in db.execute(select(table)) for cell in row]
    return b"\n".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
