"""The `.env` files, which add to the environment."""

import io
import os
import re
from collections.abc import Iterable
from pathlib import Path

from dotenv.parser import parse_stream

from gateway.common.errors import ConfigError
from gateway.config.files import bounded_text

_NAME = re.compile(r"[\w.-]+")
_exported: dict[str, tuple[str, Path]] = {}
"""What `.env` files have put into the environment, which a later reading may therefore change."""


def load_dotenv(files: Iterable[Path]) -> None:
    """Exports the entries, since providers look for their keys there. The process's own variables win."""
    given = {name: (value, file) for file in files if file.is_file() for name, value in dotenv_entries(file).items()}
    from_dotenv = {name for name, (value, _) in _exported.items() if os.environ.get(name) == value}
    _exported.clear()
    for name in from_dotenv - given.keys():
        del os.environ[name]
    for name, (value, file) in given.items():
        if name in from_dotenv or not os.environ.get(name):
            try:
                os.environ[name] = value
                _exported[name] = (value, file)
            except UnicodeEncodeError:
                raise ConfigError(f"{file}: this locale cannot hold the letters in {name}. Set PYTHONUTF8=1.") from None


def where_set(name: str) -> str:
    value, file = _exported.get(name, (None, None))
    return str(file) if file and os.environ.get(name) == value else "the environment"


def dotenv_entries(file: Path) -> dict[str, str]:
    entries = {}
    for entry in parse_stream(io.StringIO(bounded_text(file))):
        text = entry.original.string
        if entry.error or "\0" in text or (entry.key and not _NAME.fullmatch(entry.key)):
            line = entry.original.line + text[: -len(text.lstrip())].count("\n")
            raise ConfigError(f"{file}, line {line}: write it as NAME=value, and close any quote.")
        if entry.key and entry.value:
            entries[entry.key] = entry.value
    return entries
