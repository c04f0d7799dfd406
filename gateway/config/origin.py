"""Where a value of the configuration was written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

Key = tuple[str | int, ...]
SERVERS = ("mcp", "servers")


@dataclass(frozen=True)
class Origin:
    layer: str
    file: Path
    key: Key = ()
    """As that file has it: joining lists moves their items."""
    spellings: Mapping[Key, Key] = field(default_factory=dict, compare=False)
    """The keys that the file writes in another way than we do."""

    def at(self, *parts: str | int) -> "Origin":
        key = self.key
        for part in parts:
            key = self.spellings.get((*key, part), (*key, part))
        return replace(self, key=key)


Offers = list[tuple[Origin, Any]]
"""What each layer says about one key, the strongest first."""


def dotted(key: Sequence[str | int]) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")
