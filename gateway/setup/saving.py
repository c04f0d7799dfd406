"""Adds to the configuration and to `.env`. Nothing that either already says is changed or removed."""

import os
import re
import stat
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gateway.common.errors import ConfigError
from gateway.common.private_files import replacing
from gateway.config.environment import dotenv_entries
from gateway.config.files import bounded_text, parse_toml, value_at

CONFIG_HEAD = """\
# Gatehouse's configuration. Tokens are in .env, so this file can be committed.
# `gatehouse config reference` lists every key, and `gatehouse doctor` checks them.
"""
CONFIG_TAIL = """
# Rules apply as you save. `gatehouse check "some text"` tries them.
# [[gates.rules]]
# name = "hold-wire-transfers"
# when = 'text.matches("(?i)wire transfer")'
# action = "hold"
"""
DOTENV_HEAD = "# Tokens and keys. Keep this file out of version control. Of two lines for one name, the later counts.\n"


@dataclass(frozen=True)
class Addition:
    key: tuple[str, ...]
    value: str | bool | list[str]
    comment: str = ""


def save(file: Path, additions: Sequence[Addition], variables: Mapping[str, str]) -> list[Path]:
    """Reads both files afresh, since they may have been edited during the questions. Returns those that it wrote."""
    dotenv = file.parent / ".env"
    config_text = _with_keys(file, additions)
    written = []
    file.parent.mkdir(parents=True, exist_ok=True)
    there = dotenv_entries(dotenv) if dotenv.exists() else {}
    # First, so that a crash between the two never leaves a configuration that needs a variable which is not there.
    if variables := {name: value for name, value in variables.items() if there.get(name) != value}:
        before = bounded_text(dotenv) if dotenv.exists() else DOTENV_HEAD
        lines = "".join(f"{name}={_quoted(value)}\n" for name, value in variables.items())
        _replace(dotenv, _with_final_newline(before) + lines, 0o600)
        written.append(dotenv)
    if config_text is not None:
        _replace(file, config_text, stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o644)
        written.append(file)
    return written


def _with_keys(file: Path, additions: Sequence[Addition]) -> str | None:
    """The file's text with the additions, or None if it has them all."""
    exists = file.exists()
    wanted, text = (parse_toml(file), bounded_text(file)) if exists else ({}, CONFIG_HEAD)
    missing = [each for each in additions if value_at(wanted, each.key) is None]
    if exists and not missing:
        return None
    try:
        document = tomlkit.parse(_with_final_newline(text))
        for each in missing:
            _add(document, wanted, each)
        if tomllib.loads(text := document.as_string()) == wanted:
            return text if exists else text + CONFIG_TAIL
    except (TOMLKitError, TypeError, ValueError, AttributeError):
        pass
    keys = ", ".join(".".join(each.key) for each in missing)
    raise ConfigError(f"{file} is laid out so that {keys} cannot be added. Use [headers] there. Nothing was saved.")


def _add(document: Any, plain: dict[str, Any], addition: Addition) -> None:
    """Adds the key to both, so that the edited document can be compared with the expected table."""
    *tables, last = addition.key
    for depth, name in enumerate(tables, 1):
        if name not in document:
            document[name] = tomlkit.table(is_super_table=depth < len(tables))
        document = document[name]
        plain = plain.setdefault(name, {})
    item = tomlkit.item(addition.value)
    document[last] = item.comment(addition.comment) if addition.comment else item
    plain[last] = addition.value


def _quoted(value: str) -> str:
    """Bare where it can be, since Docker and systemd read quotes in ways of their own."""
    return value if re.fullmatch(r"[\w+/=:.@-]+", value) else "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"


def _with_final_newline(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"


def _replace(path: Path, text: str, mode: int) -> None:
    path = path.resolve()  # a link stays a link
    old = path if path.exists() else None
    newline = "\r\n" if old and b"\r" in old.read_bytes() else "\n"
    with replacing(path, like=old) as draft:
        os.fchmod(draft.fileno(), mode)  # before it holds a token
        draft.write(text.replace("\n", newline).encode())
