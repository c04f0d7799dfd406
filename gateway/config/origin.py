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
    """The key in that file. It differs from the merged key where lists were joined."""
    spellings: Mapping[Key, Key] = field(default_factory=dict, compare=False)
    """How the file spells the keys that have more than one spelling."""

    def at(self, *parts: str | int) -> "Origin":
        key = self.key
        for part in parts:
            key = self.spellings.get((*key, part), (*key, part))
        return replace(self, key=key)


Offers = list[tuple[Origin, Any]]
"""What each layer says about one key, the strongest first."""


def dotted(key: Sequence[str | int]) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")
