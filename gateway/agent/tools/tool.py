"""What a tool is, wherever it comes from, and the protocol of the classes that offer tools."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from gates.redaction.finding import Finding
from gateway.domain.outbound import OutboundFile

if TYPE_CHECKING:
    from gateway.agent.context import TurnContext
    from gateway.store.calls import Call
    from gateway.store.database import Transaction

BUILT_IN = "built in"


@dataclass(frozen=True)
class ToolResult:
    text: str = field(repr=False)
    """Raw and whole. It is screened, and cut if it is too long, before the model reads it."""
    failed: bool = False
    files: tuple[OutboundFile, ...] = ()
    """Raw too. They are read like a person's attachments, and the model may pass them on."""
    outside_text: bool = True
    """It may hold words that neither the sender nor an admin wrote, and so instructions planted for the model."""
    found: tuple[Finding, ...] = field(default=(), repr=False)
    """Private values that were found around the text, as in the rest of its document. They are hidden in it too."""
    is_redacted: bool = False
    """The text is made from what the gates have passed for this chat, and is short enough. It is not screened again."""


@dataclass(frozen=True)
class InTransaction:
    """Work that only reads and writes the database: all of a tool, or the last step of one.

    It runs in the transaction that stores its result, so a crash cannot separate the two. The result is made from
    rows that are already redacted, so it is not screened. None means that the result will come later.
    """

    run: Callable[["Transaction", "Call"], ToolResult | None]
    lasting: bool = False
    """Its effect outlasts the turn, so the sender and the model are told of it if the turn breaks off."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    """As the model knows it: at most 64 of A-Z, a-z, 0-9, _ and -."""
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema of an object."""
    source: str
    """`BUILT_IN`, `plugins`, `mcp:<server>` or `agent:<remote agent>`."""
    read_only: bool
    within_chat: bool = False
    """Its arguments go nowhere but to this chat and the gateway's own records, so they keep their placeholders."""
    opens_links: bool = False
    """It opens the address that it is given, so one of the model's own making always needs approval."""
    prepare: Callable[[dict[str, Any]], Awaitable[None]] | None = None
    """Slow work that comes before an `InTransaction` call, and changes nothing."""
    call: Callable[[dict[str, Any]], Awaitable[ToolResult | InTransaction]] | InTransaction
    """Makes one attempt. A failure is a result, not an exception. It may leave its last step to a transaction."""
    repeatable: bool = False
    """It changes nothing before that last step, so a call that a crash cut short is made again."""
    personal: bool = False
    """It uses the sender's own account, so the sender approves it, and must agree to its use in a group."""
    confirm: Callable[[dict[str, Any]], Awaitable[str]] | None = None
    """For a tool whose every call the sender must confirm: gives `Disclosure.destination`, or refuses the call."""

    @property
    def deferrable(self) -> bool:
        """It may be hidden until the model searches for it. The instructions speak of the built-in ones."""
        return self.name.startswith("mcp__")


class Toolset(Protocol):
    """A group of tools. To add one, subclass this and list it in `gateway/app/toolsets.py`."""

    def tools_for(self, context: "TurnContext") -> Sequence[Tool]:
        """The tools that can be used in this turn, before permissions. It must not block."""
        ...

    async def prepare(self, context: "TurnContext") -> None:
        """Called before each step, to fetch whatever `tools_for` needs."""
        return

    def instructions_for(self, context: "TurnContext", permitted: Collection[str]) -> str:
        """Text for the system prompt. It should speak only of the tools whose names are `permitted`."""
        return ""


@dataclass(frozen=True)
class FixedTools(Toolset):
    """The same tools for every turn."""

    tools: Sequence[Tool]

    def tools_for(self, context: "TurnContext") -> Sequence[Tool]:
        return self.tools
