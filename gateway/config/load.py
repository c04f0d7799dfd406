"""Reads the configuration from its layers, `.env` and the environment."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adapters.registry import channel_settings
from gateway.agent.settings import LOCAL
from gateway.config.files import DEFAULT_FILE, config_files, dotenv_files
from gateway.config.layers import SERVERS, Key, Layers, Origin, read_layers
from gateway.config.model import Config, config_model
from gateway.config.problems import dotted, located, worded
from gateway.config.variables import Expansion, load_dotenv, where_set
from gateway.errors import ConfigError
from gateway.plugins.plugin import installed_plugins
from gateway.plugins.servers import plugin_servers

__all__ = ["DEFAULT_FILE", "Traced", "config_files", "load_config", "trace_config"]

MAX_PROBLEMS = 10
_MODELS: dict[Key, str] = {("model", "name"): LOCAL, ("voice", "model"): "", ("gates", "redact", "names_model"): ""}
"""The keys that may name a folder, and what stands before it."""


@dataclass(frozen=True)
class Traced:
    config: Config
    origins: dict[Key, Origin]
    variables: dict[Key, list[str]]
    """The variables that each key read."""


def load_config(file: Path | None = None) -> Config:
    """To reload, give the `file` of the configuration in force: one that is named may not have vanished."""
    return trace_config(file).config


def trace_config(file: Path | None = None) -> Traced:
    file = file or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)
    layers, expansion = read_layers(file), Expansion(os.environ)
    load_dotenv(dotenv_files(file))
    _complete_channels(layers.table)
    named = set(servers := _table(layers.table, SERVERS))
    for name in [name for name in named if _table(servers, (name,)).get("enabled") is False]:
        del servers[name]
    layers.table = expansion.of(layers.table)
    problems = [(key, f"{name} is not set: set it in the environment or in .env") for key, name in expansion.unset]
    if not (problems := problems or list(_anchor_paths(layers))):
        _add_plugins(layers, expansion, named, file.absolute().parent if file else Path.cwd())
        try:
            return Traced(config_model().model_validate(layers.table, context=file), layers.origins, expansion.read)
        except ValidationError as error:
            problems = [(each["loc"], worded(each, config_model())) for each in error.errors()]

    def placed(key: Key, problem: str) -> str:
        if key in layers.origins or not (names := expansion.read.get(key)):
            return located(file, key, problem)
        return f"{names[0]} in {where_set(names[0])}: {dotted(key)}: {problem}"

    raise ConfigError("\n".join(placed(*each) for each in problems[:MAX_PROBLEMS]))


def _table(table: Any, key: Key) -> dict[str, Any]:
    """Empty where there is no table; validation will say what is there instead."""
    for part in key:
        table = table.get(part) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _complete_channels(table: dict[str, Any]) -> None:
    """Fills in the usual variables, starts a channel that has them all, and drops one that is switched off."""
    if not isinstance(channels := table.setdefault("channels", {}), dict):
        return
    for name, settings in channel_settings().items():
        usual = {key: f"${{{each}}}" for key, each in settings.environment.items() if os.environ.get(each, "").strip()}
        given = channels.get(name, {} if usual and len(usual) == len(settings.environment) else None)
        if isinstance(given, dict):
            channels[name] = None if given.get("enabled") is False else usual | given


def _anchor_paths(layers: Layers) -> Iterator[tuple[Key, str]]:
    """Relative paths start at the project's folder, so those of the user's file are made absolute. Yields problems."""
    paths: list[tuple[Key, Key]] = [(key, key) for key in (("data_dir",), *_MODELS)]
    servers = _table(layers.table, SERVERS)
    paths += [((*SERVERS, name, "cwd"), (*SERVERS, name)) for name in servers if "command" in _table(servers, (name,))]
    for key, given_by in paths:
        table, last, prefix = _table(layers.table, key[:-1]), str(key[-1]), _MODELS.get(key, "")
        origin, value = layers.origins.get(given_by), table.get(last, ".")
        if not (origin and isinstance(value, str) and value.startswith(prefix)):
            continue
        path = value.removeprefix(prefix)
        # pathlib's expanduser raises on an unknown user.
        if any(each < " " for each in path) or (path := os.path.expanduser(path)).startswith("~"):  # noqa: PTH111
            yield key, "it is no path: write a home folder as ~/, and put text with backslashes in 'single quotes'"
        elif origin.layer == "user" and (key not in _MODELS or (origin.file.parent / path).is_dir()):
            table[last] = f"{prefix}{origin.file.parent / path}"


def _add_plugins(layers: Layers, expansion: Expansion, named: set[str], project: Path) -> None:
    data_dir = layers.table.get("data_dir", str(Config.model_fields["data_dir"].default))
    if not isinstance(data_dir, str):
        return
    for name, server in plugin_servers(installed_plugins(project / Path(data_dir).expanduser(), project)).items():
        if name in named or server.settings is None:
            continue
        if isinstance(mcp := layers.table.setdefault("mcp", {}), dict):
            mcp.setdefault("servers", {})
        _table(layers.table, SERVERS)[name] = server.settings
        origin = Origin(f"plugin {server.plugin.name}", server.file, (*SERVERS, name))
        for key, value in server.settings.model_dump(exclude_unset=True).items():
            inner = [(key, each) for each in value] if isinstance(value, dict) else []
            layers.origins |= {(*origin.key, *each): origin.at(*each) for each in [(key,), *inner]}
        expansion.read |= {(*origin.key, *key): names for key, names in server.variables.items()}
