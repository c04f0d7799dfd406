"""The SQLite backend: one file, and one transaction at a time."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event

from gateway.store.backend import Backend, StoreError
from gateway.store.migrations import migrate

CHECKPOINT_SECONDS = 10
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # an acknowledged message must outlive a power cut too
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
)


class Sqlite(Backend):
    def __init__(self, path: Path) -> None:
        self.path = path
        url = URL.create("sqlite", database=str(path))
        self.engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, hide_parameters=True)
        event.listen(self.engine, "connect", _configure)
        self._kept: SimpleQueue[Connection] = SimpleQueue()

    @contextmanager
    def begin(self, *, exclusive: bool = True, durable: bool = True) -> Iterator[Connection]:
        """It keeps its connection for the next one: the way through the pool costs as much as a few statements."""
        with self._translating_errors():
            try:
                db = self._kept.get_nowait()
            except Empty:
                db = self.engine.connect()
            try:
                with db.begin():
                    self.enter(db, exclusive=exclusive, durable=durable)
                    yield db
            except BaseException:
                db.close()  # the pool rolls back whatever a failed commit has left open
                raise
            if self._kept.empty():
                self._kept.put(db)
            else:
                db.close()

    def close(self) -> None:
        while not self._kept.empty():
            self._kept.get().close()
        super().close()

    def prepare(self, before_migrating: Callable[[Connection], object] = id) -> None:
        if not self.path.exists():
            self.path.touch(mode=0o600)  # SQLite gives its journals the same mode
        with self.begin() as db:
            before_migrating(db)
            migrate(db)

    def enter(self, db: Connection, *, exclusive: bool, durable: bool) -> None:
        driver = db.connection.driver_connection
        assert driver
        if db.info.get("durable", True) != durable:
            driver.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.info["durable"] = durable
        # Taking the write lock first makes a command and the daemon wait for each other instead of failing.
        driver.execute("BEGIN IMMEDIATE")

    def scrub(self, *, rebuild: bool) -> None:
        """Empties the journal, which still holds deleted rows. `rebuild` also drops copies left by page splits."""
        with self.connect() as db:
            if rebuild:
                db.exec_driver_sql("VACUUM")
            # SQLite waits for readers, but fails at once during another checkpoint, such as housekeeping's.
            deadline = time.monotonic() + CHECKPOINT_SECONDS
            while db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                if time.monotonic() > deadline:
                    raise StoreError(f"Another program is reading {self.path}. Close it, and run this again.")
                time.sleep(0.05)

    def translate_error(self, error: BaseException | None) -> Exception:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if primary_code == sqlite3.SQLITE_CORRUPT:
            return damaged(self.path)
        return StoreError(f"{self.path}: {error}. Check the disk's free space, and the file.")


def damaged(path: Path) -> StoreError:
    return StoreError(f"{path} is damaged. Put a backup in its place with `gatehouse restore`.")


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
