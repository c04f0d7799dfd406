"""Opens the database, and runs transactions on it away from the event loop."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import anyio
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from gateway.errors import GatehouseError
from gateway.keys import Keys, UserKey
from gateway.store.calls import Calls
from gateway.store.channels import Channels
from gateway.store.conversations import Conversations
from gateway.store.erasure import Erasure
from gateway.store.hires import Hires
from gateway.store.history import History
from gateway.store.inbox import Inbox
from gateway.store.keyring import Keyring, unlock
from gateway.store.memories import Memories
from gateway.store.migrations import migrate
from gateway.store.outbox import Outbox
from gateway.store.pairings import Pairings
from gateway.store.progress import Progress
from gateway.store.pushes import Pushes
from gateway.store.remote_tasks import RemoteTasks
from gateway.store.schedules import Schedules
from gateway.store.tasks import Tasks
from gateway.store.timeline import Timeline
from gateway.store.vault import Vault
from gateway.store.verdicts import Verdicts

FILE_NAME = "gatehouse.db"
Result = TypeVar("Result")

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # an acknowledged message must outlive a power cut too
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
)


class StoreError(GatehouseError):
    """The database could not be used. Nothing of the transaction was kept."""


class Transaction:
    def __init__(self, db: Connection, keys: Keys) -> None:
        self.channels = Channels(db, keys)
        self.conversations = Conversations(db, keys)
        self.verdicts = Verdicts(db, keys)
        self.inbox = Inbox(db, keys)
        self.history = History(db, keys)
        self.progress = Progress(db, keys)
        self.calls = Calls(db, keys)
        self.memories = Memories(db, keys)
        self.tasks = Tasks(db, keys)
        self.remote_tasks = RemoteTasks(db, keys)
        self.schedules = Schedules(db, keys)
        self.hires = Hires(db, keys)
        self.pushes = Pushes(db, keys)
        self.outbox = Outbox(db, keys)
        self.timeline = Timeline(db, keys)
        self.vault = Vault(db, keys)
        self.pairings = Pairings(db, keys)
        self.erasure = Erasure(db, keys)
        self.keyring = Keyring(db, keys)
        self.effects: list[Callable[[], object]] = []

    def on_commit(self, effect: Callable[[], object]) -> None:
        """For what cannot be rolled back. It is called in the transaction's thread, and must not block or raise."""
        self.effects.append(effect)


class Store:
    def __init__(self, data_dir: Path) -> None:
        """Makes or migrates the database, and unlocks its keys. It blocks."""
        self.path, self.user_key = data_dir / FILE_NAME, UserKey(data_dir / "key")
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)  # SQLite gives its journals the same mode
        url = URL.create("sqlite", database=str(self.path))
        self._engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        self._one_at_a_time = anyio.CapacityLimiter(1)
        try:
            with self._begin() as db:
                migrate(db)
                self.keys = unlock(db, self.user_key)
        except BaseException:
            self._engine.dispose()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._begin() as db:
            yield (tx := Transaction(db, self.keys))
        for effect in tx.effects:
            effect()

    async def run(self, work: Callable[[Transaction], Result]) -> Result:
        """One transaction, in one thread hop. Once begun, it is finished even if the caller is cancelled."""

        def transact() -> Result:
            with self.transaction() as tx:
                return work(tx)

        return await anyio.to_thread.run_sync(transact, limiter=self._one_at_a_time)

    def scrub(self, *, rebuild: bool = False) -> None:
        """Empties the journal, which still holds deleted rows. `rebuild` also drops copies left by page splits."""
        with self._connect() as db:
            if rebuild:
                db.exec_driver_sql("VACUUM")
            if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StoreError(f"Another program is reading {self.path}. Close it, and run this again.")

    @contextmanager
    def _begin(self) -> Iterator[Connection]:
        with self._connect() as db, db.begin():
            # Taking the write lock first makes a command and the daemon wait for each other instead of failing.
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except DBAPIError as error:
            raise StoreError(f"{self.path}: {error.orig}. Check the disk's free space, and the file.") from None


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
