"""Reads text as editors and shells save it: UTF-8 or UTF-16, with or without a BOM, with any line ending."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

from gateway.common.errors import ConfigError


def read_lines(stream: io.BufferedReader, name: object) -> Iterator[str]:
    try:
        with io.TextIOWrapper(stream, encoding=json.detect_encoding(stream.peek(4)[:4])) as text:
            yield from text
    except UnicodeError:
        raise ConfigError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return "".join(read_lines(stream, path))
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
