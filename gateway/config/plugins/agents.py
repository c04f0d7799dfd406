"""Reads a plugin's agents. A plugin says what an agent is for and may narrow its tools; it grants nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gateway.common.errors import ConfigError
from gateway.config.agent_folder import AGENT_NAME
from gateway.config.files import bounded_text
from gateway.config.plugins.front_matter import one_line, split_front_matter
from gateway.config.plugins.plugin import Plugin, inside, own_name
from gateway.domain.tool_names import LONGEST, fitted, prefix

_LISTS = {"tools": "only", "disallowedTools": "deny"}
_COUNTERPARTS = {"skill": "load_skill", "agent": "dispatch_task", "task": "dispatch_task", "*": "*"}
_TOOL = re.compile(r"([\w*][\w*.-]*)(\([^()]*\))?")


@dataclass(frozen=True)
class Agent:
    name: str
    """With its plugin's: `plugin:reviewer`."""
    file: Path
    table: dict[str, Any] = field(repr=False)
    """As `[agents.NAME]` would have it."""


def read_agents(plugin: Plugin, spellings: Mapping[str, str]) -> list[Agent]:
    """`spellings` maps the start of our names for plugins' tools to that of Claude Code's."""
    agents: dict[str, Agent] = {}
    for file in plugin.markdown_files("agents"):
        with plugin.skipping_errors():
            agent = _read(plugin, file, spellings)
            if agents.setdefault(agent.name, agent) is not agent:
                raise ConfigError(f"{file}: the name {agent.name} is taken")
    return sorted(agents.values(), key=lambda agent: agent.name)


def _read(plugin: Plugin, file: Path, spellings: Mapping[str, str]) -> Agent:
    fields, body = split_front_matter(bounded_text(inside(plugin.root, file)))
    if not fields:
        raise ConfigError(f"{file}: it has no front matter, so it is not an agent")
    try:
        name = AGENT_NAME.validate_python(f"{plugin.name}:{own_name(file, one_line(fields, 'name') or file.stem)}")
    except ValidationError:
        raise ConfigError(f"{file}: its name, with the plugin's, is longer than 80 characters") from None
    if one_line(fields, "model").lower() not in ("", "inherit"):
        plugin.skip("`model` in agents: ignored, so they use [model]")
    for key in fields:
        if key not in ("name", "description", "model", *_LISTS):
            plugin.skip(f"`{key}` in agents: ignored")
    permissions = {ours: _tools(plugin, fields, key, spellings) for key, ours in _LISTS.items() if key in fields}
    texts = {"description": one_line(fields, "description"), "instructions": plugin.with_paths(body)}
    # YAML's escapes can spell half a surrogate pair, which would fail the whole configuration.
    table = {key: text.encode(errors="replace").decode() for key, text in texts.items()}
    return Agent(name, file, {**table, "permissions": permissions})


def _tools(plugin: Plugin, fields: dict[str, Any], key: str, spellings: Mapping[str, str]) -> list[str]:
    tools = []
    for name, condition in _TOOL.findall(one_line(fields, key)):
        if not (ours := _our_name(name, spellings)):
            plugin.skip("Claude Code's own tools in agents, such as Read and Bash: not available")
        elif condition and key == "tools":  # the whole tool would be more than its author gave it
            plugin.skip(f"{name}(...) in an agent's tools: left out, as conditions are not supported")
        else:
            tools.append(ours)
    return list(dict.fromkeys(tools))


def _our_name(name: str, spellings: Mapping[str, str]) -> str | None:
    if not name.startswith("mcp__"):
        return _COUNTERPARTS.get(name.lower())
    server, _, tool = name.removeprefix("mcp__").partition("__")
    if "*" in server:
        return name
    start = next((ours for ours, theirs in spellings.items() if theirs == f"mcp__{server}__"), prefix(server))
    return start + (fitted(tool, LONGEST - len(start)) if tool and "*" not in tool else tool or "*")
