"""Reads the configuration from its layers, `.env` and the environment."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adapters.registry import channel_settings
from gateway.agent.settings import LOCAL
from gateway.common.errors import ConfigError
from gateway.config.environment import load_dotenv, where_set
from gateway.config.files import DEFAULT_FILE, TEAM_FOLDER, as_path, dotenv_files, named_path, value_at
from gateway.config.layers import Layers, read_layers
from gateway.config.model import Config, config_model
from gateway.config.origin import SERVERS, Key, Offers, Origin, dotted
from gateway.config.plugins.agents import read_agents
from gateway.config.plugins.plugin import installed_plugins
from gateway.config.plugins.servers import Server, plugin_servers, tool_spellings
from gateway.config.problems import located, worded
from gateway.config.rule_checks import problems_in
from gateway.config.variables import Expansion, escaped

MAX_PROBLEMS = 10
_MODELS: dict[Key, str] = {
    ("model", "name"): LOCAL,
    ("voice", "model"): "",
    ("search", "model"): "",
    ("gates", "redact", "names_model"): "",
}
"""The keys that may name a folder, and the prefix that the folder has there."""
_VOICES = ("voice", "speech", "voices")


@dataclass(frozen=True)
class Traced:
    """A configuration, and where each of its values came from."""

    config: Config
    origins: dict[Key, Origin]
    variables: dict[Key, list[str]]
    """The variables that each key read."""


def load_config(file: Path | None = None) -> Config:
    """A `file` that is named must exist. To reload, pass the current `config.file`, so that its loss is an error."""
    return trace_config(file).config


def plugin_folders(file: Path | None) -> tuple[Path | None, Path]:
    """Returns the data folder (None if `data_dir` is invalid) and the project's folder.

    It does not load the configuration, which may be valid only once a plugin is installed.
    """
    load_dotenv(dotenv_files(file))
    project = (file or DEFAULT_FILE).absolute().parent
    layer, data = named_path(file, ("data_dir",))
    return data and data.absolute() if layer else project / Config.model_fields["data_dir"].default, project


def trace_config(file: Path | None = None) -> Traced:
    file = file or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)
    of_plugins, agents = _read_plugins(file)
    layers = read_layers(file, agents)
    expansion = Expansion(os.environ)
    _put_plugin_agents_last(layers.table, {name for _, table in agents for name in table["agents"]})
    _complete_channels(layers.table)
    named = set(servers := _table(layers.table, SERVERS))
    for name in [name for name in named if _table(servers, (name,)).get("enabled") is False]:
        del servers[name]
    layers.table = expansion.of(layers.table)
    problems = [(key, f"{name} is not set: set it in the environment or in .env") for key, name in expansion.unset]
    problems = problems or list(_anchor_paths(layers)) or list(_missing_folder(file))
    if not problems:
        _add_servers(layers, expansion, {name: each for name, each in of_plugins.items() if name not in named})
        try:
            config = config_model().model_validate(layers.table, context=file)
        except ValidationError as error:
            problems = [(each["loc"], worded(each, config_model())) for each in error.errors()]
        else:
            if not (problems := list(problems_in(config))):
                return Traced(config, layers.origins, expansion.read)

    def with_location(key: Key, problem: str) -> str:
        if not key:  # found by comparing tables, so only the text says where; an agent may have a file of its own
            place, _, rest = problem.partition(": ")
            key, problem = (at, rest) if (at := _agent_places(layers).get(place)) else (key, problem)
        if key in layers.origins or not (names := expansion.read.get(key)):
            return located(file, key, problem)
        return f"{names[0]} in {where_set(names[0])}: {dotted(key)}: {problem}"

    raise ConfigError("\n".join(with_location(*each) for each in problems[:MAX_PROBLEMS]))


def _table(table: Any, key: Key) -> dict[str, Any]:
    """Empty where there is no table; validation will say what is there instead."""
    return found if isinstance(found := value_at(table, key), dict) else {}


def _agent_places(layers: Layers) -> dict[str, Key]:
    names = _table(layers.table, ("agents",))
    schedules: dict[str, Key] = {f"the schedule agents.{name}": ("agents", name, "schedule") for name in names}
    return schedules | {
        f"agents.{name}.{key}": ("agents", name, key) for name in names for key in ("next", "passes_to")
    }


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
    keys: list[Key] = [("data_dir",), TEAM_FOLDER, *_MODELS]
    keys += [("knowledge", name, "path") for name in _table(layers.table, ("knowledge",))]
    keys += [(*_VOICES, name) for name, voice in _table(layers.table, _VOICES).items() if str(voice).endswith(".onnx")]
    paths = [(key, key) for key in keys]
    servers = _table(layers.table, SERVERS)
    paths += [((*SERVERS, name, "cwd"), (*SERVERS, name)) for name in servers if "command" in _table(servers, (name,))]
    for key, given_by in paths:
        table = _table(layers.table, key[:-1])
        last = str(key[-1])
        prefix = _MODELS.get(key, "")
        origin = layers.origins.get(given_by)
        value = table.get(last, ".")
        if not (origin and isinstance(value, str) and value.startswith(prefix)):
            continue
        if (path := as_path(value.removeprefix(prefix))) is None:
            yield key, "it is not a path: write a home folder as ~/, and put text with backslashes in 'single quotes'"
        elif origin.layer == "user" and (key not in _MODELS or (origin.file.parent / path).is_dir()):
            table[last] = f"{prefix}{origin.file.parent / path}"


def _missing_folder(file: Path | None) -> Iterator[tuple[Key, str]]:
    if (folder := named_path(file, TEAM_FOLDER)[1]) and not folder.is_dir():
        yield TEAM_FOLDER, "there is no such folder: make it, or give its path from this file's folder"


def _read_plugins(file: Path | None) -> tuple[dict[str, Server], Offers]:
    """Returns the installed plugins' MCP servers and agents."""
    data, project = plugin_folders(file)
    plugins = installed_plugins(data, project) if data else []
    spellings = tool_spellings(servers := plugin_servers(plugins))
    agents: Offers = []
    for plugin in plugins:
        for agent in read_agents(plugin, spellings):
            table = {key: escaped(each) if isinstance(each, str) else each for key, each in agent.table.items()}
            agents.append((Origin(f"plugin {plugin.name}", agent.file), {"agents": {agent.name: table}}))
    return servers, agents


def _put_plugin_agents_last(table: dict[str, Any], of_plugins: set[str]) -> None:
    """The first agent answers, and installing a plugin must not change which that is."""
    if of_plugins and (agents := _table(table, ("agents",))):
        own = {name: agent for name, agent in agents.items() if name not in of_plugins}
        table["agents"] = (own or {"default": {}}) | agents


def _add_servers(layers: Layers, expansion: Expansion, servers: Mapping[str, Server]) -> None:
    for name, server in servers.items():
        if server.settings is None:
            continue
        if isinstance(mcp := layers.table.setdefault("mcp", {}), dict):
            mcp.setdefault("servers", {})
        _table(layers.table, SERVERS)[name] = server.settings
        origin = Origin(f"plugin {server.plugin.name}", server.file, (*SERVERS, name))
        for key, value in server.settings.model_dump(exclude_unset=True).items():
            inner = [(key, each) for each in value] if isinstance(value, dict) else []
            layers.origins |= {(*origin.key, *each): origin.at(*each) for each in [(key,), *inner]}
        expansion.read |= {(*origin.key, *key): names for key, names in server.variables.items()}
