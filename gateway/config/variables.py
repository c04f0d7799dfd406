"""Expands `${NAME}` in the configuration's values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_][\w.]*)(?::-([^{}]*))?\}")


@dataclass
class Expansion:
    """Fills in variables, and remembers by key which it read and which it missed."""

    environment: Mapping[str, str] = field(repr=False)
    read: dict[tuple[str | int, ...], list[str]] = field(default_factory=dict)
    unset: list[tuple[tuple[str | int, ...], str]] = field(default_factory=list)

    def of(self, value: Any, key: tuple[str | int, ...] = ()) -> Any:
        def variable(found: re.Match[str]) -> str:
            doubled, name, default = found.groups()
            if doubled:
                return found[0][1:]
            read = self.read.setdefault(key, [])  # empty if only defaults were used
            if text := self.environment.get(name, "").strip():
                read.append(name)
            elif default is None:
                self.unset.append((key, name))
            return text or default or ""

        if isinstance(value, dict):
            return {name: self.of(each, (*key, name)) for name, each in value.items()}
        if isinstance(value, list):
            return [self.of(each, (*key, index)) for index, each in enumerate(value)]
        return _VARIABLE.sub(variable, value) if isinstance(value, str) else value


def escaped(text: str) -> str:
    """What expands to exactly `text`."""
    return _VARIABLE.sub(lambda found: f"${found[0]}", text)
