"""Merges the configuration's files into one table, and remembers which file gave each key."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gateway.config.agent_folder import folder_agents
from gateway.config.files import (
    DEFAULT_FILE,
    TEAM_FOLDER,
    layer_files,
    named_path,
    parse_json,
    parse_toml,
    servers_in,
    value_at,
)
from gateway.config.origin import SERVERS, Key, Offers, Origin

RULES = ("gates", "rules")
_SHORT_FORMS: dict[tuple[str | int, type], str] = {("permissions", list): "only", ("schedule", str): "cron"}


@dataclass
class Layers:
    table: dict[str, Any] = field(default_factory=dict, repr=False)
    origins: dict[Key, Origin] = field(default_factory=dict)

    def origin(self, key: Sequence[str | int]) -> Origin | None:
        """The origin of the key or, if no file has it, of the nearest table around it."""
        size = next((size for size in range(len(key), 0, -1) if tuple(key[:size]) in self.origins), 0)
        return self.origins[tuple(key[:size])].at(*key[size:]) if size else None


def read_layers(file: Path | None, of_plugins: Sequence[tuple[Origin, Any]] = ()) -> Layers:
    """A `file` that is named must exist; the others may."""
    offers: Offers = []
    for layer, path in layer_files(file):
        if path == file or path.exists():
            is_json = path.name == ".mcp.json"
            table = {"mcp": {"servers": servers_in(parse_json(path))}} if is_json else parse_toml(path)
            offers.insert(0, (Origin(layer, path), table))
    named_by, folder = named_path(file, TEAM_FOLDER)
    if folder:  # just beneath the user's file if that names it, and otherwise beneath the project's
        own = "user" if named_by == "user" else "project"
        place = sum(own == "user" or origin.layer != "user" for origin, _ in offers)
        offers[place:place] = folder_agents(own, folder)
    offers += of_plugins
    origins: dict[Key, Origin] = {}
    return Layers(_merged(offers, (), origins) if offers else {}, origins)


def layered_rules(file: Path | None, of_project: list[Any]) -> Offers:
    """The rules of every layer in the order in which they apply, if the project's file had these."""
    offers: Offers = []
    for layer, path in layer_files(file):
        if path == (file or DEFAULT_FILE):
            offers.insert(0, (Origin(layer, path, RULES), of_project))
        elif path.suffix == ".toml" and path.exists() and isinstance(listed := rules_in(parse_toml(path)), list):
            offers.insert(0, (Origin(layer, path, RULES), listed))
    return _joined(offers, RULES) or []


def layered_table(file: Path | None, key: tuple[str, ...], of_project: dict[str, Any]) -> Any:
    """The table at `key` with every layer merged, if the project's file had this one."""
    offers: Offers = []
    for layer, path in layer_files(file):
        if path == (file or DEFAULT_FILE):
            offers.insert(0, (Origin(layer, path, key), of_project))
        elif path.suffix == ".toml" and path.exists() and (table := value_at(parse_toml(path), key)) is not None:
            offers.insert(0, (Origin(layer, path, key), table))
    return _merged(offers, key, {})


def rules_in(table: dict[str, Any]) -> Any:
    return gates.get("rules", []) if isinstance(gates := table.get("gates"), dict) else []


def _merged(offers: Offers, key: Key, origins: dict[Key, Origin]) -> Any:
    if len(key) == 3 and key[0] == "agents":
        offers = [_long_form(origin, key[2], value) for origin, value in offers]
    origins[key], strongest = offers[0]
    if key[:-1] == SERVERS:  # half of one server's entry and half of another's would be neither
        offers = offers[:1]
    if isinstance(strongest, dict):
        tables = [(origin, table) for origin, table in offers if isinstance(table, dict)]
        normalised = (lambda name: name.strip().lower()) if key == ("agents",) else str
        # The first agent is the default, so the project's order wins over the other layers'.
        ordered = sorted(tables, key=lambda offer: offer[0].layer != "project")
        inner: dict[str, Offers] = {normalised(name): [] for _, table in ordered for name in table}
        for origin, table in tables:
            for name, value in table.items():
                inner[normalised(name)].append((origin.at(name), value))
        return {name: _merged(each, (*key, name), origins) for name, each in inner.items()}
    if len(offers) > 1 and (items := _joined(offers, key)) is not None:
        return [_merged([item], (*key, index), origins) for index, item in enumerate(items)]
    if isinstance(strongest, list):
        return [_merged([(origins[key].at(n), each)], (*key, n), origins) for n, each in enumerate(strongest)]
    return strongest


def _long_form(origin: Origin, key: str | int, value: Any) -> tuple[Origin, Any]:
    """An agent's short forms become tables, or one layer's `deny` would lift another's plain list of tools."""
    if key == "schedule" and isinstance(value, str) and not value.strip():
        return origin, None
    if inner := _SHORT_FORMS.get((key, type(value))):
        return replace(origin, spellings={**origin.spellings, (*origin.key, inner): origin.key}), {inner: value}
    return origin, value


def _joined(offers: Offers, key: Key) -> Offers | None:
    """Adding a rule or a ban in one file must not quietly lift those of another. Other lists are replaced."""
    if key[-1] == "deny":
        offers = [(origin, each if isinstance(each, list) else [each]) for origin, each in offers]
    elif not isinstance(offers[0][1], list):
        return None
    items: Offers = []
    for origin, listed in offers:
        if isinstance(listed, list):
            taken = {_name(item) for _, item in items} - {None}
            items += [(origin.at(index), item) for index, item in enumerate(listed) if _name(item) not in taken]
    return items if key[-1] == "deny" or any(isinstance(item, dict) for _, item in items) else None


def _name(item: Any) -> str | None:
    name = item.get("name", item.get("recipe")) if isinstance(item, dict) else None
    return None if name is None else str(name)
