"""Reads the configuration from its file, `.env` and the environment."""

import io
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import ValidationError

from adapters.registry import channel_settings
from gateway.config.model import Config, config_model
from gateway.config.problems import Key, located, worded
from gateway.errors import ConfigError
from gateway.saved_text import read_text

DEFAULT_FILE = Path("gatehouse.toml")
MAX_CHARACTERS = 1_000_000
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")


def load_config(file: Path | None = None) -> Config:
    file = file or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)
    table = _parse(file) if file else {}
    _load_dotenv((file.parent if file else Path()) / ".env")
    if isinstance(channels := table.setdefault("channels", {}), dict):
        _complete_channels(channels)
    problems: list[tuple[Key, str]] = []
    table = _expanded(table, (), problems)
    if not problems:
        try:
            return config_model().model_validate(table, context=file)
        except ValidationError as error:
            problems = [(each["loc"], worded(each, config_model())) for each in error.errors()]
    raise ConfigError("\n".join(located(file, key, problem) for key, problem in problems[:10]))


def _parse(file: Path) -> dict[str, Any]:
    if len(text := read_text(file)) > MAX_CHARACTERS:
        raise ConfigError(f"{file} is longer than the limit of {MAX_CHARACTERS:,} characters. Is it the right file?")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        fix = (
            "Put text with backslashes in 'single quotes'." if "\\" in str(error) else "Check its quotes and brackets."
        )
        raise ConfigError(f"{file} is not valid TOML: {error}. {fix}") from None
    except RecursionError:
        raise ConfigError(f"{file} is nested too deeply. Is it the right file?") from None


def _load_dotenv(file: Path) -> None:
    """Into the environment, where providers look for their keys. What is already set there wins."""
    if not file.is_file():
        return
    text = read_text(file)
    for entry in parse_stream(io.StringIO(text)):
        if entry.error:
            raise ConfigError(f"{file}, line {entry.original.line}: write it as NAME=value, and close any quote.")
    for name, value in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
        if value and not os.environ.get(name):
            os.environ[name] = value


def _complete_channels(channels: dict[str, Any]) -> None:
    """Fills in the usual variables, starts a channel that has them all, and drops one that is switched off."""
    for name, settings in channel_settings().items():
        usual = {
            key: value for key, each in settings.environment.items() if (value := os.environ.get(each, "").strip())
        }
        table = channels.get(name, {} if usual and len(usual) == len(settings.environment) else None)
        if isinstance(table, dict):
            channels[name] = None if table.get("enabled") is False else usual | table


def _expanded(value: Any, key: Key, problems: list[tuple[Key, str]]) -> Any:
    def variable(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if not (text := os.environ.get(found[2], "").strip()):
            problems.append((key, f"{found[2]} is not set: set it in the environment or in .env"))
        return text

    if isinstance(value, dict):
        return {name: _expanded(each, (*key, name), problems) for name, each in value.items()}
    if isinstance(value, list):
        return [_expanded(each, (*key, index), problems) for index, each in enumerate(value)]
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value
