"""A tool, wherever it comes from."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ToolResult:
    text: str = field(repr=False)
    """Raw and whole. It is redacted and bounded before the model reads it."""
    failed: bool = False


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    """As the model knows it: at most 64 of A-Z, a-z, 0-9, _ and -."""
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema of an object."""
    source: str
    read_only: bool
    call: Callable[[dict[str, Any]], Awaitable[ToolResult]]
    """Makes one attempt. A failure is a result, not an exception."""

    @property
    def deferrable(self) -> bool:
        """The instructions speak of the gateway's own tools, so those are always shown."""
        return self.name.startswith("mcp__")
