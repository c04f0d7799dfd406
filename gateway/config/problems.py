"""Words a mistake in the configuration: the file, line, key and fix, but not the value, which may be secret."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from gateway.saved_text import read_text

Key = Sequence[str | int]
_FIXES = {
    "missing": "it is missing: add it",
    "model_type": "it should be a table: write it as a [header] with its keys below",
    "dict_type": "it should be a table, such as { name = ... }",
    "tuple_type": "it should be a list, in brackets; a list of tables takes [[double brackets]]",
    "frozen_set_type": 'it should be a list, such as ["a", "b"]',
    "string_type": "it should be text, in quotes",
}


def located(file: Path | None, key: Key, problem: str) -> str:
    line = file and _line_of(read_text(file), key)
    where = f"{file or 'the environment'}{f', line {line}' if line else ''}"
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")
    return ": ".join(filter(None, [where, name, problem]))


def worded(error: ErrorDetails, model: type[BaseModel]) -> str:
    if error["type"] != "extra_forbidden":
        return _FIXES.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace(
            "Input should", "it should"
        )
    schema = model.model_json_schema()
    known = {key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())}
    typed = str(error["loc"][-1])
    if typed in known:
        return "unknown key here: check the [header] above it, or remove it"
    near = get_close_matches(typed.lower(), known, n=1)
    return f"unknown key: did you mean {near[0]}?" if near else "unknown key: remove it"


def _line_of(text: str, key: Key) -> int | None:
    """tomllib keeps no positions, so this finds the shortest start of the file that holds as much of the key as all."""
    lines = text.split("\n")

    def depth_within(count: int) -> tuple[int, int]:
        """A cut inside a value moves back to where the value's statement begins."""
        while True:
            with suppress(tomllib.TOMLDecodeError):
                return _depth(tomllib.loads("\n".join(lines[:count])), key), count
            count -= 1

    wanted, low, high = depth_within(len(lines))[0], 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if depth_within(middle)[0] == wanted else (middle, high)
    return depth_within(low)[1] + 1 if wanted else None


def _depth(table: Any, key: Key) -> int:
    for depth, part in enumerate(key):
        try:
            table = table[part]
        except (LookupError, TypeError):
            return depth
    return len(key)
