"""What a gate is given, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from adapters.message import Message
from gates.redaction.finding import Finding
from gates.redaction.known import Known

Action = Literal["pass", "rewrite", "hold", "drop"]
Part = Literal["message", "transcript", "file", "quote", "reply", "tool_result"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    """What the gates need from the store. They are handed it, so that none of them has state."""

    paired: bool = False
    following: bool = False
    """The bot was already part of this thread when the message was sent."""
    recent: int = 0
    """The sender's other messages in the minute before this one was sent."""
    warned: bool = False
    """The sender has been told in that minute to slow down."""
    waived: frozenset[str] = frozenset()
    """The gates whose hold on this message an admin has lifted."""
    ours: bool = False
    """An agent wrote it within this chat, so its placeholders are real."""
    known: Known = field(default_factory=Known)
    """The values that the chat already hides."""
    outside: bool = False
    """The sender did not write it."""
    tool: str = ""
    """The tool whose result it is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A message on its way through the gates, with what they have learned so far."""

    message: Message
    part: Part = "message"
    """What the message's text is at this point: its own, or something that it brought along."""
    facts: Facts = field(default_factory=Facts)
    roles: tuple[str, ...] = ("member",)
    labels: tuple[str, ...] = ()
    agent: str = ""
    """Who is to answer, if a rule has said."""
    findings: tuple[Finding, ...] | None = None
    """None until a gate has looked, and again after the text has changed."""
    skip_rules: str = ""
    """Why later rules do not apply, if they do not."""
    to_judge: tuple[str, ...] = ()
    """The rules with `about` whose other conditions hold."""


@dataclass(frozen=True, slots=True)
class Pass:
    """A reason is stored and shown to admins, so it never quotes the message."""

    reason: str
    learned: Candidate | None = None
    shadow: str = ""
    """What a rule in shadow would have done."""


@dataclass(frozen=True, slots=True)
class Rewrite:
    reason: str
    learned: Candidate


@dataclass(frozen=True, slots=True)
class Hold:
    reason: str
    reply: str = ""


@dataclass(frozen=True, slots=True)
class ReplyKey:
    """Names a sentence in the gateway's catalogue of notices, which the gates cannot import."""

    key: str
    parameters: Mapping[str, str | int]


@dataclass(frozen=True, slots=True)
class Drop:
    reason: str
    reply: str = ""
    keep: Literal["count", "verdict", "text"] = "text"
    """What is stored: only a count, a verdict without text, or a verdict with the redacted text."""
    offer_pairing: bool = False
    notice: ReplyKey | None = None
    """What a built-in gate tells the sender, in place of `reply`."""
    advice: str = ""
    """For a reply: what the model is told, so that it can write another."""


Verdict = Pass | Rewrite | Hold | Drop
_ACTIONS: dict[type[Verdict], Action] = {Pass: "pass", Rewrite: "rewrite", Hold: "hold", Drop: "drop"}


def action_of(verdict: Verdict) -> Action:
    return _ACTIONS[type(verdict)]


class Gate(Protocol):
    @property
    def name(self) -> str: ...

    def check(self, candidate: Candidate) -> Verdict:
        """Runs in a worker thread, with no side effects. If it raises or is late, the message is held."""


class AsyncGate(Protocol):
    @property
    def name(self) -> str: ...

    async def check(self, candidate: Candidate) -> Verdict:
        """Runs on the event loop, after the message is acknowledged. If it raises or is late, the message is held."""
