"""Reads `[team] folder`, where each JSON file is an agent."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gateway.agent.team.settings import AgentName, AgentSettings
from gateway.common.errors import ConfigError
from gateway.config.files import agent_files, parse_json
from gateway.config.lines import with_place
from gateway.config.origin import Key, Offers, Origin
from gateway.config.variables import escaped

MAX_FILES = 1000
AGENT_NAME: TypeAdapter[str] = TypeAdapter(AgentName)
_KEYS = {"name": "name", "systemPrompt": "instructions", **{key: key for key in AgentSettings.model_fields}}
_ANY_CASE = {key.lower(): setting for key, setting in _KEYS.items()}


def folder_agents(layer: str, folder: Path) -> Offers:
    if len(files := agent_files(folder)) > MAX_FILES:
        raise ConfigError(f"{folder} has more than the limit of {MAX_FILES:,} JSON files. Is it the right folder?")
    offers: Offers = []
    taken: dict[str, Path] = {}
    for file in files:
        agent, spellings = _read(Origin(layer, file))
        naming = Origin(layer, file, spellings=spellings).at("name")
        name = _name(naming, agent.pop("name", ""))
        if (first := taken.setdefault(name, file)) != file:
            raise ConfigError(with_place(naming, f"{first.name} is named {name} too: rename one, or move it away"))
        offers.append((Origin(layer, file, spellings=spellings | {("agents", name): ()}), {"agents": {name: agent}}))
    return offers


def _read(origin: Origin) -> tuple[dict[str, Any], dict[Key, Key]]:
    """Returns the agent's table under the settings' own keys, and how the file spells each of those."""
    if not (given := _without_nulls(parse_json(origin.file))):
        raise ConfigError(f'{origin.file} is empty. Give it a "systemPrompt", or remove it.')
    given.pop("$schema", None)
    agent: dict[str, Any] = {}
    spellings: dict[Key, Key] = {}
    for key, value in given.items():
        if not (setting := _ANY_CASE.get(key.strip().lower().replace("_", ""))):
            near = get_close_matches(key, _KEYS, n=1)
            fix = f"did you mean {near[0]}?" if near else f"use only {', '.join(_KEYS)}"
            raise ConfigError(with_place(origin.at(key), f"unknown key: {fix}"))
        if setting in agent:
            raise ConfigError(with_place(origin.at(key), f"it repeats {spellings[setting,][0]}: keep one of them"))
        agent[setting] = value
        spellings[setting,] = (key,)
    # Prompts quote shell scripts and templates, and must not pull this process's secrets into a model's context.
    for table, key in ((agent, "instructions"), (agent, "description"), (agent.get("schedule"), "prompt")):
        if isinstance(table, dict) and isinstance(table.get(key), str):
            table[key] = escaped(table[key])
    return agent, spellings


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in table.items() if value is not None}
    return {key: _without_nulls(value) if isinstance(value, dict) else value for key, value in kept.items()}


def _name(origin: Origin, given: Any) -> str:
    try:
        if not isinstance(given, dict | list | bool):
            return AGENT_NAME.validate_python("-".join(str(given).split() or origin.file.stem.split()))
    except ValidationError:
        pass
    raise ConfigError(with_place(origin, "give it a name of up to 80 letters, digits, - and _, such as release-writer"))
