"""A read-only snapshot for commands, since an exclusive transaction would keep every daemon waiting."""

from collections.abc import Iterator
from contextlib import contextmanager

from gateway.store.copying import snapshot
from gateway.store.database import Store, Transaction


@contextmanager
def reading(store: Store) -> Iterator[Transaction]:
    """The database as it is at one moment. Nothing that is written through it is kept."""
    with snapshot(store.backend) as db:
        yield Transaction(db, store.keys, store.events)
