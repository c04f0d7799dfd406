"""Finds the line of a key. Neither tomllib nor json keeps positions."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from gateway.common.saved_text import read_text
from gateway.config.origin import SERVERS, Key, Origin, dotted

_MAY_CLOSE = re.compile(r"""(?:[\]}]|"{3}|'{3})[ \t]*(?:#|$)""")


def with_place(origin: Origin, problem: str) -> str:
    """Puts the file, the line and the key before the problem."""
    where = f"{origin.file}, line {line}" if (line := line_of(origin)) else str(origin.file)
    return ": ".join(filter(None, [where, dotted(origin.key), problem]))


def line_of(origin: Origin) -> int | None:
    """The line of the key or, if the file lacks it, of the nearest table around it."""
    if origin.file.suffix == ".md":
        return None
    text = read_text(origin.file)
    key = origin.key
    if origin.file.suffix.lower() == ".json":
        return _line_in_json(text, key[len(SERVERS) :] if key[: len(SERVERS)] == SERVERS else key)
    return line_in_toml(text, key)


def line_in_toml(text: str, key: Key) -> int | None:
    lines = _lines_in_toml(text)
    return next((lines[key[:size]] for size in range(len(key), 0, -1) if key[:size] in lines), None)


def _line_in_json(text: str, key: Key) -> int | None:
    """Each part of the key is looked for after the one before."""
    position = 0
    for part in key:
        if found := re.compile(rf"{re.escape(json.dumps(part, ensure_ascii=False))}\s*:").search(text, position):
            position = found.end()
    return text.count("\n", 0, position) + 1 if position else None


@lru_cache(maxsize=4)
def _lines_in_toml(text: str) -> dict[Key, int]:
    lines: dict[Key, int] = {}
    last_index: dict[Key, int] = {}
    header: Key = ()
    for number, is_header, table in statements(text):
        key: Key = () if is_header else header
        while isinstance(table, dict) and len(table) == 1:  # down a dotted name
            [(name, table)] = table.items()
            lines.setdefault(key := (*key, name), number)
            if is_header and isinstance(table, list):
                last_index[key] = last_index.get(key, -1) + 1
            if is_header and key in last_index:
                lines.setdefault(key := (*key, last_index[key]), number)
        header = key if is_header else header
    return lines


def statements(text: str) -> Iterator[tuple[int, bool, Any]]:
    """Each header or assignment is a TOML document by itself, once it has all its lines.

    Yields the first line's number, whether it is a header, and the table, which is empty for a comment or a blank.
    """
    lines = text.split("\n")
    start = 0
    for index, line in enumerate(lines):
        if index > start and not _MAY_CLOSE.search(line):
            continue
        try:
            yield start + 1, lines[start].lstrip().startswith("["), tomllib.loads("\n".join(lines[start : index + 1]))
        except tomllib.TOMLDecodeError:
            continue
        start = index + 1
