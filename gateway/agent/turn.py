"""What goes into a runner of turns and what comes out. It imports none of the runners' heavy libraries."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from gateway.agent.context import TurnContext
from gateway.agent.team.handoff import Handoff
from gateway.config.model import Config
from gateway.domain.kept_file import FileEntry, KeptFile
from gateway.domain.notices.catalogue import Notice
from gateway.domain.usage import Usage
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem
from gateway.store.progress import Checkpoint

if TYPE_CHECKING:
    from gateway.agent.history import Recalled


@dataclass
class Turn:
    """The messages that get one answer, and what the scheduler and the runner share while it is made."""

    entries: list[InboxItem] = field(default_factory=list)

    # Set by the scheduler.
    on_text: Callable[[Callable[[], str]], None] | None = None
    """Called as the answer grows, with a function that gives it so far, unscreened. Few of these are ever shown."""
    on_calls: Callable[[Sequence[Call], bool], None] | None = None
    """Called with a step's calls to known tools: with True just before they run, and with False once they stop."""
    take_more: Callable[[], Awaitable[list[InboxItem]]] | None = None
    """Asked between steps for messages that have come since. It adds them to `entries`."""
    in_outage: bool = False
    """The model has already failed this turn for some time, so a failed request is not retried at once."""
    stopping: bool = False
    """The daemon is shutting down, and waits only for the tool call that is under way."""

    # Set by the runner.
    recalled: "Recalled | None" = None
    """What came before it, if that was read when its messages were taken."""
    outside_text: bool = False
    """The history or a tool's result holds text that the senders did not write."""
    files: tuple[FileEntry, ...] = ()
    """What the conversation keeps."""
    pictures: dict[int, KeptFile] = field(default_factory=dict)
    """Those of them that the model sees, by id."""
    usage: list[Usage] = field(default_factory=list)
    """Requests that have been made and are not stored yet."""
    notices: list[Notice] = field(default_factory=list)
    """What the chat is to be told after the answer, such as that something did not fit the model."""
    model_silent_since: float | None = None
    """By `anyio.current_time`, while the turn waits for the model."""
    calling_tools: bool = False

    _context: TurnContext | None = field(default=None, repr=False)

    @property
    def ids(self) -> list[int]:
        return [entry.id for entry in self.entries]

    def context(self, config: Config) -> TurnContext:
        """The same one for as long as nothing changes, since it keeps what it has worked out."""
        last = self._context
        facts = (config, tuple(self.entries), self.outside_text, self.files)
        if last is None or facts != (last.config, last.entries, last.earlier_outside_text, last.files):
            last = TurnContext(*facts)
            self._context = last
        return last

    def add_notice(self, notice: Notice) -> None:
        if notice not in self.notices:
            self.notices.append(notice)


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str
    """What has not been sent to the chat yet."""
    work: str
    """All that the agent wrote in this turn."""
    messages: str
    """The turn's messages, as JSON for the history."""
    handoff: Handoff | None = None
    stalled: bool = False
    """It should have handed off, and did not although it was reminded."""
    reported: frozenset[int] = frozenset()
    """Earlier turns, by their first message, whose calls this one has told the model about."""
    called: bool = True
    """False if it is known to have made no tool call."""


@dataclass(frozen=True)
class NoAnswer:
    notice: Notice
    keeps_question: bool = True
    """False if the messages were refused, or may be what failed: in the history they could break every later turn."""


@dataclass(frozen=True, kw_only=True)
class Delayed:
    """The model is down, and the turn is to be tried again later."""

    model: str
    cause: Notice
    """For the sender."""
    reason: str
    """For the admins: the status and the provider's own words, screened."""
    retry_after: float = 0


@dataclass(frozen=True)
class Paused:
    to_approve: Call | None
    """None if it waits only for subtasks."""
    text: str
    """What the model has said so far."""
    checkpoint: Checkpoint


Result = Answer | NoAnswer | Delayed | Paused


class TurnRunner(Protocol):
    """Makes the answer to a turn: with a model of ours, or by asking another system's agent."""

    needs_slot: bool
    """Its turns count against `[turns] concurrent`."""
    restartable: bool
    """Outside a tool call, its turn can be dropped and begun again with one more message."""

    def runs(self, context: TurnContext) -> bool:
        """Whether the turn's agent is of this runner's kind."""
        ...

    def prepare(self, tx: Transaction, turn: Turn) -> None:
        """Reads what the turn will need, within the transaction that takes its messages."""
        ...

    async def answer(self, turn: Turn) -> Result | None:
        """None if the turn's messages were stopped or erased meanwhile, or the daemon is stopping."""
        ...
