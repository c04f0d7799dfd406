"""What goes into the agent loop and what comes out, without importing the loop's heavy libraries."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gateway.agent.team.handoff import Handoff
from gateway.domain.usage import Usage
from gateway.store.calls import Call
from gateway.store.inbox import InboxItem
from gateway.store.progress import Checkpoint

if TYPE_CHECKING:
    from gateway.agent.history import Recalled


@dataclass
class Turn:
    entries: list[InboxItem] = field(default_factory=list)
    on_text: Callable[[str], None] | None = None
    """Given the answer so far, as it grows."""
    more: Callable[[], Awaitable[list[InboxItem]]] | None = None
    """Asked between steps for messages that have come since. It adds them to `entries`."""
    usage: list[Usage] = field(default_factory=list)
    """Requests that have been made and are not stored yet."""
    calling: bool = False
    recalled: "Recalled | None" = None
    """What came before it, if that was read when its messages were taken."""

    @property
    def interruptible(self) -> bool:
        """Not in a tool call, whose outcome would become unknown: the message joins the turn after it instead."""
        return bool(self.entries) and not self.entries[0].delegation and not self.calling

    @property
    def ids(self) -> list[int]:
        return [entry.id for entry in self.entries]


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str
    """What has not been sent to the chat yet."""
    work: str
    """All that the agent wrote in this turn."""
    handoff: Handoff | None
    stalled: bool
    """It should have handed off, and did not although it was reminded."""
    messages: str
    """The turn's messages, as JSON for the history."""
    told_of: frozenset[int]
    """Earlier turns, by their first message, whose calls this one has told the model about."""
    called: bool = True
    """False if it is known to have made no tool call."""


@dataclass(frozen=True)
class NoAnswer:
    notice: str
    """For the sender. Nothing of a failed turn enters the history, so whatever broke it cannot break the next."""


@dataclass(frozen=True)
class Paused:
    to_approve: Call | None
    """None if it waits only for subtasks."""
    text: str
    """What the model has said so far."""
    checkpoint: Checkpoint


Result = Answer | NoAnswer | Paused
