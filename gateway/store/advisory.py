"""How a restore and the daemons on one PostgreSQL database keep out of each other's way: two advisory locks."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from gateway.store.backend import Backend

_RESTORING = 0x6761_0001
_RUNNING = 0x6761_0002
_LOCK_NOT_AVAILABLE = "55P03"
# A restore truncates the tables, which gives each a new file.
_CHECK_FOR_RESTORE = text(
    f"SELECT pg_try_advisory_xact_lock_shared({_RESTORING}), pg_relation_filenode(to_regclass('keyring'))"
)


class AdvisoryLocks:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._file: int | None = None

    def occupy(self) -> Iterator[bool]:
        """Marks a daemon as running. Each step says whether it must restart for a restore."""
        with self._session() as db:
            db.exec_driver_sql("SET lock_timeout = 0")
            db.exec_driver_sql(f"SELECT pg_advisory_lock_shared({_RUNNING})")
            while True:
                free, file = db.execute(_CHECK_FOR_RESTORE).one()
                self._file = self._file or file
                yield not free or file != self._file  # a daemon that was cut off may have missed a whole restore

    @contextmanager
    def exclusive(self, seconds: float) -> Iterator[None]:
        with self._session() as db:
            db.exec_driver_sql(f"SET lock_timeout = {max(int(seconds * 1000), 1)}")
            try:
                if seconds:
                    db.exec_driver_sql(f"SELECT pg_advisory_lock({_RESTORING})")
                db.exec_driver_sql(f"SELECT pg_advisory_lock({_RUNNING})")
            except DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                    raise TimeoutError from None
                raise
            try:
                yield
            finally:  # first, or a daemon that has waited would be asked to leave again
                db.exec_driver_sql(f"SELECT pg_advisory_unlock({_RESTORING})")

    @contextmanager
    def _session(self) -> Iterator[Connection]:
        """A connection that is closed rather than pooled afterwards, which releases its locks."""
        with self._backend.connect() as db:
            try:
                yield db.execution_options(isolation_level="AUTOCOMMIT")
            finally:
                db.invalidate()
