"""Opens the database, and runs transactions on it away from the event loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import SecretStr
from sqlalchemy import Connection

from gateway.errors import ConfigError
from gateway.keys import Keys, UserKey
from gateway.store.actions import Actions
from gateway.store.backend import Backend, ConflictError
from gateway.store.backend import StoreError as StoreError
from gateway.store.backups import back_up_if_behind
from gateway.store.batches import Batches, Work
from gateway.store.browsing import Browsing
from gateway.store.calls import Calls
from gateway.store.channels import Channels
from gateway.store.conversations import Conversations
from gateway.store.erasure import Erasure
from gateway.store.feedback import Feedback
from gateway.store.hires import Hires
from gateway.store.history import History
from gateway.store.inbox import Inbox
from gateway.store.keyring import Keyring, unlock
from gateway.store.memories import Memories
from gateway.store.outbox import Outbox
from gateway.store.pairings import Pairings
from gateway.store.progress import Progress
from gateway.store.pushes import Pushes
from gateway.store.remote_tasks import RemoteTasks
from gateway.store.rule_versions import RuleVersions
from gateway.store.schedules import Schedules
from gateway.store.section import Section
from gateway.store.spending import Spending
from gateway.store.sqlite import Sqlite
from gateway.store.tallies import Tallies
from gateway.store.tasks import Tasks
from gateway.store.timeline import Timeline
from gateway.store.traces import Traced, Traces
from gateway.store.vault import Vault
from gateway.store.verdicts import Verdicts
from gateway.telemetry.event import Events

FILE_NAME = "gatehouse.db"
TRIES_AMONG_OTHERS = 3
Kind = TypeVar("Kind", bound=Section)
Result = TypeVar("Result")


def _section(kind: type[Kind]) -> "cached_property[Kind]":
    """Made at its first use, since a transaction needs few of them."""
    if issubclass(kind, Traced):
        return cached_property(lambda tx: kind(tx.traces.db, tx.traces.keys, tx.traces))
    return cached_property(lambda tx: kind(tx.traces.db, tx.traces.keys))


class Transaction:
    actions = _section(Actions)
    browsing = _section(Browsing)
    calls = _section(Calls)
    channels = _section(Channels)
    conversations = _section(Conversations)
    erasure = _section(Erasure)
    feedback = _section(Feedback)
    hires = _section(Hires)
    history = _section(History)
    inbox = _section(Inbox)
    keyring = _section(Keyring)
    memories = _section(Memories)
    outbox = _section(Outbox)
    pairings = _section(Pairings)
    progress = _section(Progress)
    pushes = _section(Pushes)
    remote_tasks = _section(RemoteTasks)
    rule_versions = _section(RuleVersions)
    schedules = _section(Schedules)
    spending = _section(Spending)
    tallies = _section(Tallies)
    tasks = _section(Tasks)
    timeline = _section(Timeline)
    vault = _section(Vault)
    verdicts = _section(Verdicts)

    def __init__(self, db: Connection, keys: Keys, events: Events) -> None:
        self.effects: list[Callable[[], object]] = []
        self.traces = Traces(db, keys, events, self.effects.append)

    def on_commit(self, effect: Callable[[], object]) -> None:
        """For what cannot be rolled back. It is called in the transaction's thread, and must not block or raise."""
        self.effects.append(effect)


class Store:
    def __init__(self, data_dir: Path, url: SecretStr | None = None) -> None:
        """Makes or migrates the database, which without a `url` is a file, and unlocks its keys. It blocks."""
        self.path, self.user_key = data_dir / FILE_NAME, UserKey(data_dir / "key")
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.shared = url is not None
        """Whether other daemons may be using it."""
        self.backend, self.events = backend(self.path, url), Events()
        # On PostgreSQL each has a claim of its own to check, and a longer transaction would conflict more often.
        self._batches = Batches(self._commit, together=not self.shared)
        try:
            self.backend.prepare(partial(back_up_if_behind, self.backend, self.user_key, data_dir))
            with self.backend.begin() as db:
                self.keys = unlock(db, self.user_key)
        except BaseException:
            self.backend.engine.dispose()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._batches.close()
        self.backend.engine.dispose()

    @contextmanager
    def transaction(self, *, alone: bool = True, synced: bool = True) -> Iterator[Transaction]:
        """While it is `alone` every daemon waits, and so it need never be run again."""
        with self.backend.begin(alone=alone, synced=synced) as db:
            yield (tx := Transaction(db, self.keys, self.events))
        for effect in tx.effects:
            effect()

    async def run(self, work: Callable[[Transaction], Result], *, synced: bool = True) -> Result:
        """`work` is kept whole or not at all. It may be run again, if another's got in its way.

        Unless it is `synced`, a power cut or a crash of PostgreSQL may undo it until a later one is: that is for steps
        that are safe to do again.
        """
        result: Result = await self._batches.run(work, synced=synced)
        return result

    def scrub(self, *, rebuild: bool = False) -> None:
        self.backend.scrub(rebuild=rebuild)

    def _commit(self, works: Sequence[Work], synced: bool) -> list[Any]:
        for _ in range(TRIES_AMONG_OTHERS):
            with suppress(ConflictError), self.transaction(alone=False, synced=synced) as tx:
                return [work(tx) for work in works]
        with self.transaction() as tx:
            return [work(tx) for work in works]


def backend(file: Path, url: SecretStr | None) -> Backend:
    """Neither connects nor changes anything."""
    if url is None:
        return Sqlite(file)
    if not (find_spec("procrastinate") and find_spec("psycopg")):
        raise ConfigError('PostgreSQL needs an extra. Run: pip install "gatehouse-gateway[postgres]"')
    from gateway.store.postgres import Postgres

    return Postgres(url.get_secret_value())
