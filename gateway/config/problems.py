"""Describes a mistake in the configuration: the file, line, key and fix, but not the value, which may be secret."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from gateway.common.errors import ConfigError
from gateway.config.layers import read_layers
from gateway.config.lines import with_place
from gateway.config.origin import dotted

_FIXES = {
    "missing": "it is missing: add it",
    "model_type": "it should be a table: write it as a [header] with its keys below",
    "dict_type": "it should be a table, such as { name = ... }",
    "tuple_type": "it should be a list, in brackets; a list of tables takes [[double brackets]]",
    "frozen_set_type": 'it should be a list, such as ["a", "b"]',
    "string_type": "it should be text, in quotes",
}
_MISPLACED = "unknown key here: check the [header] above it, or remove it"
_IN_JSON = {
    _FIXES["model_type"]: "it should be an object, in braces",
    _FIXES["dict_type"]: "it should be an object, in braces",
    _MISPLACED: "unknown key here: check the braces around it, or remove it",
}


def located(file: Path | None, key: Sequence[str | int], problem: str) -> str:
    """`file` is the project's; the message names whichever layer's file gave the key."""
    with suppress(ConfigError):  # edited since it was loaded
        if origin := read_layers(file).origin(key):
            is_json = origin.file.suffix.lower() == ".json"
            return with_place(origin, _IN_JSON.get(problem, problem) if is_json else problem)
    return ": ".join(filter(None, [str(file or "the environment"), dotted(key), problem]))


def worded(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Turns one of Pydantic's errors into a problem with its fix."""
    if error["type"] != "extra_forbidden":
        return _FIXES.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace(
            "Input should", "it should"
        )
    schema = model.model_json_schema()
    known = {key for table in (schema, *schema.get("$defs", {}).values()) for key in table.get("properties", ())}
    typed = str(error["loc"][-1])
    if typed in known:
        return _MISPLACED
    near = get_close_matches(typed.lower(), known, n=1)
    return f"unknown key: did you mean {near[0]}?" if near else "unknown key: remove it"
