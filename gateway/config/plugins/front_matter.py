"""The YAML at the head of a skill, command or agent, read as forgivingly as such files are written."""

import re
from typing import Any

MAX_CHARACTERS = 20_000
MAX_BRACKETS = 100
_HEAD = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LINE = re.compile(r"^([\w-]+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The fields and the body. Every scalar stays text, so `name: 2048` and `description: no` mean what they say."""
    import yaml  # type: ignore[import-untyped]

    if not (head := _HEAD.match(text)):
        return {}, text.strip()
    # PyYAML takes seconds over deep brackets.
    is_small = len(head[1]) <= MAX_CHARACTERS and head[1].count("[") + head[1].count("{") <= MAX_BRACKETS
    try:
        fields = yaml.load(head[1], yaml.BaseLoader) if is_small else None
    except (yaml.YAMLError, RecursionError, ValueError):
        fields = None
    if not isinstance(fields, dict):  # most often an unquoted description with ": " in it
        fields = {key: " ".join(value.split()).lstrip(">|- ").strip("\"'") for key, value in _LINE.findall(head[1])}
    return fields, text[head.end() :].strip()


def one_line(fields: dict[str, Any], key: str) -> str:
    """Text in brackets has come out of the YAML as a list."""
    value = fields.get(key)
    parts = value if isinstance(value, list) else [value]
    return " ".join(word for part in parts if isinstance(part, str) for word in part.split())
