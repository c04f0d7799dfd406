"""A tool, wherever it comes from."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gateway.store.calls import Call
    from gateway.store.database import Transaction

BUILT_IN = "built in"


@dataclass(frozen=True)
class ToolResult:
    text: str = field(repr=False)
    """Raw and whole. It is redacted and bounded before the model reads it."""
    failed: bool = False


@dataclass(frozen=True)
class InStore:
    """Acts on nothing but this chat's own rows. None as the result means that it will come later."""

    act: Callable[["Transaction", "Call"], ToolResult | None]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    """As the model knows it: at most 64 of A-Z, a-z, 0-9, _ and -."""
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema of an object."""
    source: str
    read_only: bool
    call: Callable[[dict[str, Any]], Awaitable[ToolResult]] | InStore
    """Makes one attempt. A failure is a result, not an exception."""

    @property
    def deferrable(self) -> bool:
        """The instructions speak of the gateway's own tools, so those are always shown."""
        return self.name.startswith("mcp__")
