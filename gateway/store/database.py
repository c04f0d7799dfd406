"""Opens the database, and runs transactions on it away from the event loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import SecretStr
from sqlalchemy import Connection

from gates.redaction.known import LookUpError
from gateway.common.errors import ConfigError
from gateway.common.keys import Keys, UserKey
from gateway.domain.events import Events
from gateway.domain.language.wording import Wording
from gateway.store.a2a_tasks import A2ATasks
from gateway.store.accounts import Accounts
from gateway.store.actions import Actions
from gateway.store.alerts import Alerts
from gateway.store.backend import Backend, ConflictError
from gateway.store.backend import StoreError as StoreError
from gateway.store.backups import back_up_if_behind
from gateway.store.batches import Batches, Work
from gateway.store.browsing import Browsing
from gateway.store.calls import Calls
from gateway.store.channels import Channels
from gateway.store.chat_bindings import ChatBindings
from gateway.store.conversations import Conversations
from gateway.store.copies import Copies
from gateway.store.delays import Delays
from gateway.store.directory import Directory
from gateway.store.documents import Documents
from gateway.store.erasure import Erasure
from gateway.store.feedback import Feedback
from gateway.store.files import Files
from gateway.store.held_replies import HeldReplies
from gateway.store.history import History
from gateway.store.inbox import Inbox
from gateway.store.keyring import Keyring, unlock
from gateway.store.languages import Languages
from gateway.store.leftover_drafts import LeftoverDrafts
from gateway.store.memories import Memories
from gateway.store.message_erasure import MessageErasure
from gateway.store.monthly_counts import MonthlyCounts
from gateway.store.outbox import Outbox
from gateway.store.overflow import Overflow
from gateway.store.pairings import Pairings
from gateway.store.preferences import Preferences
from gateway.store.progress import Progress
from gateway.store.pushes import Pushes
from gateway.store.questions import Questions
from gateway.store.redaction_examples import RedactionExamples
from gateway.store.remote_tasks import RemoteTasks
from gateway.store.repository import Repository
from gateway.store.retention import Retention
from gateway.store.rule_versions import RuleVersions
from gateway.store.schedules import Schedules
from gateway.store.sessions import Sessions
from gateway.store.spending import Spending
from gateway.store.sqlite import Sqlite
from gateway.store.tallies import Tallies
from gateway.store.tasks import Tasks
from gateway.store.timeline import Timeline
from gateway.store.timers import Timers
from gateway.store.tool_descriptions import ToolDescriptions
from gateway.store.traces import Traced, Traces
from gateway.store.vault import Vault
from gateway.store.verdicts import Verdicts
from gateway.store.voice import Recordings, SpokenAnswers

FILE_NAME = "gatehouse.db"
CONCURRENT_TRIES = 3
"""After this many conflicts, a transaction takes the exclusive lock."""
Kind = TypeVar("Kind", bound=Repository)
Result = TypeVar("Result")


def _repository(kind: type[Kind]) -> "cached_property[Kind]":
    """Made at its first use, since a transaction needs few of them."""
    if issubclass(kind, Traced):
        return cached_property(lambda tx: kind(tx.traces.db, tx.traces.keys, tx.traces))
    return cached_property(lambda tx: kind(tx.traces.db, tx.traces.keys))


class Transaction:
    """One transaction, with a repository for each group of tables."""

    accounts = _repository(Accounts)
    actions = _repository(Actions)
    alerts = _repository(Alerts)
    browsing = _repository(Browsing)
    calls = _repository(Calls)
    chat_bindings = _repository(ChatBindings)
    channels = _repository(Channels)
    conversations = _repository(Conversations)
    copies = _repository(Copies)
    documents = _repository(Documents)
    delays = _repository(Delays)
    directory = _repository(Directory)
    erasure = _repository(Erasure)
    feedback = _repository(Feedback)
    files = _repository(Files)
    a2a_tasks = _repository(A2ATasks)
    held_replies = _repository(HeldReplies)
    history = _repository(History)
    inbox = _repository(Inbox)
    keyring = _repository(Keyring)
    leftover_drafts = _repository(LeftoverDrafts)
    memories = _repository(Memories)
    message_erasure = _repository(MessageErasure)
    monthly_counts = _repository(MonthlyCounts)
    overflow = _repository(Overflow)
    pairings = _repository(Pairings)
    preferences = _repository(Preferences)
    progress = _repository(Progress)
    pushes = _repository(Pushes)
    questions = _repository(Questions)
    redaction_examples = _repository(RedactionExamples)
    recordings = _repository(Recordings)
    remote_tasks = _repository(RemoteTasks)
    retention = _repository(Retention)
    rule_versions = _repository(RuleVersions)
    schedules = _repository(Schedules)
    sessions = _repository(Sessions)
    spending = _repository(Spending)
    spoken_answers = _repository(SpokenAnswers)
    tallies = _repository(Tallies)
    tasks = _repository(Tasks)
    timeline = _repository(Timeline)
    timers = _repository(Timers)
    tool_descriptions = _repository(ToolDescriptions)
    vault = _repository(Vault)
    verdicts = _repository(Verdicts)

    def __init__(self, db: Connection, keys: Keys, events: Events, wording: Callable[[], Wording] = Wording) -> None:
        self.keys = keys
        self._wording = wording
        self.needs_scrub = False
        self.effects: list[Callable[[], object]] = []
        self.traces = Traces(db, keys, events, self.effects.append)

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self.traces.db, self.keys, self._wording())

    @cached_property
    def languages(self) -> Languages:
        return Languages(self.traces.db, self.keys, self._wording())

    def on_commit(self, effect: Callable[[], object]) -> None:
        """For what cannot be rolled back. It is called in the transaction's thread, and must not block or raise."""
        self.effects.append(effect)

    def request_scrub(self) -> None:
        """Has housekeeping remove what this transaction deletes from SQLite's journal too, within about a second."""
        self.needs_scrub = True


class Store:
    """Owns the database connection, its keys, and the thread that runs transactions."""

    def __init__(self, data_dir: Path, url: SecretStr | None = None) -> None:
        """Makes or migrates the database, which without a `url` is a file, and unlocks its keys. Slow."""
        self.path = data_dir / FILE_NAME
        self.user_key = UserKey(data_dir / "key")
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.shared = url is not None
        """Whether other daemons may be using it."""
        self.backend = backend(self.path, url)
        self.events = Events()
        self.wording: Callable[[], Wording] = Wording
        """Gives the wording of notices under the configuration in force. Whoever has that configuration sets it."""
        self.needs_scrub = False
        # On PostgreSQL each transaction checks its own job's claim, and a longer transaction would conflict more often.
        self._batches = Batches(self._commit, together=not self.shared)
        try:
            self.backend.prepare(partial(back_up_if_behind, self.backend, self.user_key, data_dir))
            with self.backend.begin() as db:
                self.keys = unlock(db, self.user_key)
        except BaseException:
            self.backend.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._batches.close()
        self.backend.close()

    @contextmanager
    def transaction(self, *, exclusive: bool = True, durable: bool = True) -> Iterator[Transaction]:
        """For commands and threads. While an `exclusive` one is open every daemon waits, so it cannot conflict."""
        with self.backend.begin(exclusive=exclusive, durable=durable) as db:
            try:
                yield (tx := Transaction(db, self.keys, self.events, self.wording))
            except LookUpError as error:
                raise error.cause from None
        if tx.needs_scrub:
            self.needs_scrub = True
        for effect in tx.effects:
            effect()

    async def run(self, work: Callable[[Transaction], Result], *, durable: bool = True) -> Result:
        """Runs `work` as one transaction. After a conflict with another daemon's it is run again.

        Unless it is `durable`, a power cut or a crash of PostgreSQL may undo it until a later one is: that is for steps
        that are safe to do again.
        """
        result: Result = await self._batches.run(work, durable=durable)
        return result

    def scrub(self, *, rebuild: bool = False) -> None:
        """Removes what deleted rows have left in the database's files. Call it from a worker thread."""
        was_needed = self.needs_scrub
        self.needs_scrub = False  # first, so that a request which arrives meanwhile is not lost
        try:
            self.backend.scrub(rebuild=rebuild)
        except StoreError:
            self.needs_scrub = self.needs_scrub or was_needed
            raise

    def _commit(self, works: Sequence[Work], durable: bool) -> list[Any]:
        for _ in range(CONCURRENT_TRIES):
            with suppress(ConflictError), self.transaction(exclusive=False, durable=durable) as tx:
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
