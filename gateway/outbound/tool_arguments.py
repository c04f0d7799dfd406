"""A call's arguments as the tool gets them, which is also how an approver is shown them."""

import json
from collections.abc import Mapping
from typing import Any

from gates.redaction.placeholders import restore


def with_values(arguments: Any, values: Mapping[tuple[str, int], str]) -> Any:
    """A JSON value with real values in place of their placeholders, in its keys too.

    It also undoes the defusing of names that look like placeholders, so that a file is written back as it was read.
    """
    if isinstance(arguments, dict):
        return {restore(key, values): with_values(each, values) for key, each in arguments.items()}
    if isinstance(arguments, list):
        return [with_values(each, values) for each in arguments]
    return restore(arguments, values) if isinstance(arguments, str) else arguments


def spelled(arguments: object, *, indent: int | None = None) -> str:
    """JSON in which nothing is invisible, so that what is approved is what was seen."""
    text = json.dumps(arguments, ensure_ascii=False, indent=indent)
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)
