"""The PostgreSQL backend, which daemons can share. Transactions are serializable, so each may act as if alone."""

import time
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, Integer, create_engine
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg
from sqlalchemy.exc import DBAPIError

from gateway.common import clock
from gateway.common.errors import ConfigError
from gateway.store import jobs
from gateway.store.backend import Backend, ConflictError, StoreError
from gateway.store.migrations import migrate

CLOCK_SECONDS = 1
"""How often, at most, a transaction also reads the server's clock."""
_SLOW_READING_SECONDS = 0.25
_MIGRATION_LOCK = 0x6761746568
_CONFLICTS = ("40001", "40P01", "23505")  # not serializable, a deadlock, and the same key added twice
_BAD_VALUES = ("22", "54")
# A peer that has vanished must show as an error, and not as a wait without end.
_CONNECTING = {"connect_timeout": 10, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}
_SESSION = """
    SET idle_in_transaction_session_timeout = '10s';  -- or a daemon that stalls keeps its locks
    SET lock_timeout = '30s';
    SET enable_seqscan = off;  -- a scan of a small table would conflict with every write to it
    SET jit = off
"""


class _Text(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        """PostgreSQL's text cannot hold a NUL."""
        return super().dump(obj.replace("\0", "\ufffd"))


class _Compiler(PGCompiler_psycopg):
    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> str:
        """Cast to INTEGER, an id that a caller made up could be an error instead of matching nothing."""
        if isinstance(dbapi_type, Integer):
            return sqltext
        return str(super().render_bind_cast(type_, dbapi_type, sqltext))  # type: ignore[no-untyped-call]


class Postgres(Backend):
    def __init__(self, url: str) -> None:
        try:
            self.conninfo = make_conninfo("", **_CONNECTING | {"application_name": "gatehouse"} | conninfo_to_dict(url))
        except psycopg.ProgrammingError:  # its message can quote the password
            raise ConfigError(
                "database: the URL cannot be read. Write postgresql://user:password@host/name, "
                "with any @, /, % or space in the password percent-encoded."
            ) from None
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connection,
            isolation_level="SERIALIZABLE",
            hide_parameters=True,
        )
        self.engine.dialect.statement_compiler = _Compiler
        self._next_clock_reading = 0.0

    def close(self) -> None:
        super().close()
        clock.follow_system()

    def prepare(self, before_migrating: Callable[[Connection], object] = id) -> None:
        # It must see what another daemon made while this one waited for the lock.
        with self.connect() as db, db.execution_options(isolation_level="READ COMMITTED").begin():
            db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = 0")
            db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            before_migrating(db)
            migrate(db)

    def enter(self, db: Connection, *, exclusive: bool, durable: bool) -> None:
        # Any table would do. An advisory lock would not: its SELECT fixes the snapshot before the wait.
        lock = f"LOCK TABLE keyring IN {'EXCLUSIVE' if exclusive else 'ROW SHARE'} MODE;"
        opening = lock + ("" if durable else "SET LOCAL synchronous_commit = off;") + jobs.claim_check()
        try:
            db.exec_driver_sql(opening)
            self._read_clock(db)
        except DBAPIError as error:
            if error.connection_invalidated:  # while it was idle, so a new one may work
                raise ConflictError("PostgreSQL: the connection was lost. Try again.") from None
            raise

    def scrub(self, *, rebuild: bool) -> None:
        """VACUUM only frees the space. The bytes stay until it is used again, and in the server's write-ahead log."""
        if rebuild:
            with self.connect() as db:
                db.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM")

    def translate_error(self, cause: BaseException | None) -> Exception:
        assert isinstance(cause, psycopg.Error)
        state = cause.sqlstate or ""
        if state == jobs.REPLACED:
            return StoreError("This daemon was too slow, and another has taken over its work.")
        if state.startswith(_BAD_VALUES):  # it would be refused again, so it must not look like an outage
            return ValueError(f"PostgreSQL refused a value ({state})")
        # Only the first line: the details can quote a row.
        why = (cause.diag.message_primary or str(cause)).partition("\n")[0].rstrip(".")
        kind = ConflictError if state in _CONFLICTS else StoreError
        return kind(f"PostgreSQL: {why}. Check the server, its free space, and `database`.")

    def _read_clock(self, db: Connection) -> None:
        asked_at = time.monotonic()
        if asked_at < self._next_clock_reading:
            return
        server_time = db.exec_driver_sql("SELECT clock_timestamp()").scalar_one()
        # An answer that was held up on its way would set the clock back by that delay.
        if time.monotonic() - asked_at < _SLOW_READING_SECONDS or not self._next_clock_reading:
            clock.follow_server(server_time)
            self._next_clock_reading = asked_at + CLOCK_SECONDS

    def _connection(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(self.conninfo, client_encoding="utf8")
        connection.adapters.register_dumper(str, _Text)
        connection.execute(_SESSION)
        connection.commit()
        return connection
