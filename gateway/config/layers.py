"""Merges the configuration's files into one table, and remembers which file gave each key."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gateway.config.files import layer_files, parse_json, parse_toml, servers_in

Key = tuple[str | int, ...]
SERVERS = ("mcp", "servers")


@dataclass(frozen=True)
class Origin:
    layer: str
    file: Path
    key: Key = ()
    """As that file has it: joining lists moves their items."""

    def at(self, *parts: str | int) -> "Origin":
        return Origin(self.layer, self.file, (*self.key, *parts))


Offers = list[tuple[Origin, Any]]
"""What each layer says about one key, the strongest first."""


@dataclass
class Layers:
    table: dict[str, Any] = field(default_factory=dict, repr=False)
    origins: dict[Key, Origin] = field(default_factory=dict)

    def origin(self, key: Sequence[str | int]) -> Origin | None:
        """Of the key or, if no file has it, of the nearest table around it."""
        size = next((size for size in range(len(key), 0, -1) if tuple(key[:size]) in self.origins), 0)
        return self.origins[tuple(key[:size])].at(*key[size:]) if size else None


def read_layers(file: Path | None) -> Layers:
    """A `file` that is named must exist; the others may."""
    offers: Offers = []
    for layer, path in layer_files(file):
        if path == file or path.exists():
            is_json = path.name == ".mcp.json"
            table = {"mcp": {"servers": servers_in(parse_json(path))}} if is_json else parse_toml(path)
            offers.insert(0, (Origin(layer, path), table))
    origins: dict[Key, Origin] = {}
    return Layers(_merged(offers, (), origins) if offers else {}, origins)


def _merged(offers: Offers, key: Key, origins: dict[Key, Origin]) -> Any:
    origins[key], strongest = offers[0]
    if key[:-1] == SERVERS:  # half of one server's entry and half of another's would be neither
        offers = offers[:1]
    if isinstance(strongest, dict):
        tables = [(origin, table) for origin, table in offers if isinstance(table, dict)]
        # Order picks the default agent, so the project's stands whatever the other layers touch.
        ordered = sorted(tables, key=lambda offer: offer[0].layer != "project")
        return {
            name: _merged([(at.at(name), each[name]) for at, each in tables if name in each], (*key, name), origins)
            for name in dict.fromkeys(name for _, table in ordered for name in table)
        }
    if len(offers) > 1 and (items := _joined(offers, key)) is not None:
        return [_merged([item], (*key, index), origins) for index, item in enumerate(items)]
    if isinstance(strongest, list):
        return [_merged([(origins[key].at(n), each)], (*key, n), origins) for n, each in enumerate(strongest)]
    return strongest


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
    return str(item["name"]) if isinstance(item, dict) and "name" in item else None
