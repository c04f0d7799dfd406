"""Words a mistake in the configuration: the file, line, key and fix, but not the value, which may be secret."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from gateway.config.layers import read_layers
from gateway.config.lines import line_of
from gateway.errors import ConfigError

_FIXES = {
    "missing": "it is missing: add it",
    "model_type": "it should be a table: write it as a [header] with its keys below",
    "dict_type": "it should be a table, such as { name = ... }",
    "tuple_type": "it should be a list, in brackets; a list of tables takes [[double brackets]]",
    "frozen_set_type": 'it should be a list, such as ["a", "b"]',
    "string_type": "it should be text, in quotes",
}


def located(file: Path | None, key: Sequence[str | int], problem: str) -> str:
    """`file` is the project's; the message names whichever layer's file gave the key."""
    try:
        origin = read_layers(file).origin(key)
        line = origin and line_of(origin)
    except ConfigError:  # edited since it was loaded
        origin = line = None
    where = f"{origin.file if origin else file or 'the environment'}{f', line {line}' if line else ''}"
    return ": ".join(filter(None, [where, dotted(origin.key if origin else key), problem]))


def dotted(key: Sequence[str | int]) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


def worded(error: ErrorDetails, model: type[BaseModel]) -> str:
    if error["type"] != "extra_forbidden":
        return _FIXES.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace(
            "Input should", "it should"
        )
    schema = model.model_json_schema()
    known = {key for table in (schema, *schema.get("$defs", {}).values()) for key in table.get("properties", ())}
    typed = str(error["loc"][-1])
    if typed in known:
        return "unknown key here: check the [header] above it, or remove it"
    near = get_close_matches(typed.lower(), known, n=1)
    return f"unknown key: did you mean {near[0]}?" if near else "unknown key: remove it"
