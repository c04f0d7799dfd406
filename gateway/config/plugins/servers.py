"""Reads plugins' MCP servers, which join the configuration."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gateway.agent.mcp.settings import ServerSettings
from gateway.common.errors import ConfigError
from gateway.config.files import servers_in
from gateway.config.origin import Key, dotted
from gateway.config.plugins.plugin import Plugin, inside
from gateway.config.problems import worded
from gateway.config.variables import Expansion
from gateway.domain.tool_names import prefix

# Not our own keys: whom a channel lets in is for the admin to say.
_KEYS = ("type", "command", "args", "env", "cwd", "url", "headers", "oauth")


@dataclass
class Server:
    plugin: Plugin
    file: Path
    entry: dict[str, Any] = field(repr=False)
    """As written, with no variable filled in."""
    settings: ServerSettings | None = None
    """None: it is off, and its plugin's `skipped` says why."""
    variables: dict[Key, list[str]] = field(default_factory=dict)


def plugin_servers(plugins: Iterable[Plugin]) -> dict[str, Server]:
    servers: dict[str, Server] = {}
    by_prefix: dict[str, Server] = {}
    for plugin in plugins:
        for name, server in _declared(plugin).items():
            if (first := by_prefix.setdefault(prefix(name), server)) is not server:
                plugin.skip(f"server {name} is off: the plugin {first.plugin.name} has one whose tools are named alike")
                continue
            servers[name] = server
            try:
                _fill_in_settings(name, server)
            except ConfigError as error:
                plugin.skip(f"server {name} is off: {error}")
    return servers


def tool_spellings(servers: Mapping[str, Server]) -> dict[str, str]:
    """From the start of our names for each server's tools to that of Claude Code's."""
    return {
        prefix(name): re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__plugin_{server.plugin.name}_{name}__")
        for name, server in servers.items()
    }


def _declared(plugin: Plugin) -> dict[str, Server]:
    servers = {}
    for file, table in plugin.tables("mcpServers", ".mcp.json"):
        if not isinstance(entries := servers_in(table), dict):
            plugin.skip(f"{file}: mcpServers should be an object, by name")
            continue
        for name, entry in entries.items():
            if isinstance(entry, dict):
                servers[name] = Server(plugin, file, {key: entry[key] for key in _KEYS if key in entry})
                if others := [key for key in entry if key not in _KEYS]:
                    plugin.skip(f"server {name}, {', '.join(others)}: ignored")
            else:
                plugin.skip(f"server {name} is off: its entry should be an object")
    return servers


def _fill_in_settings(name: str, server: Server) -> None:
    plugin = server.plugin
    expansion = Expansion({**os.environ, **plugin.variables})
    entry = expansion.of(server.entry)
    for _, variable in expansion.unset:
        if variable.startswith("user_config."):
            raise ConfigError(f"it reads userConfig, which is not supported: define [mcp.servers.{name}] yourself")
        raise ConfigError(f"{variable} is not set: set it in the environment or in .env")
    if "command" in entry:
        # Not the project's folder, where Bun and others would read its .env unasked.
        cwd = entry.get("cwd", ".")
        entry["cwd"] = cwd if cwd in plugin.variables.values() else str(inside(plugin.root, cwd))
        if isinstance(given := entry.get("env", {}), dict):
            entry["env"] = plugin.variables | given
    try:
        server.settings = ServerSettings.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(": ".join(filter(None, [dotted(first["loc"]), worded(first, ServerSettings)]))) from None
    foreign = {key: [each for each in names if each not in plugin.variables] for key, names in expansion.read.items()}
    server.variables = {key: names for key, names in foreign.items() if names}
