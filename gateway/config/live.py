"""Which settings a running daemon takes from an edit, and which wait for a restart."""

from typing import Any

from gates.people import ChannelAccess
from gateway.config.model import Config

_LIVE = {
    "gates",
    "judge",
    "chats",
    "roles",
    "revoked",
    "tools",
    "agents",
    "team",
    "schedules",
    "timezone",
    "language",
    "notify",
    "files",
    "knowledge",
    "links",
    "context",
    "retention",
    "prices",
    "budgets",
}
_PARTLY_LIVE = {"channels", "mcp"}


def as_live(started_with: Config, edited: Config) -> Config:
    """The edited configuration, with the old values of the settings that need a restart."""
    # A removed [a2a] is served until the restart, and must not fall back to the default `allow` meanwhile.
    lists = {"allow": edited.a2a.allow, "deny": edited.a2a.deny} if edited.a2a.enabled else {}
    return edited.model_copy(update=_fixed(started_with) | {"a2a": started_with.a2a.model_copy(update=lists)})


def needing_restart(started_with: Config, edited: Config) -> list[str]:
    old = _read_at_start(started_with)
    new = _read_at_start(edited)
    return sorted(key for key in old | new if old.get(key) != new.get(key))


def _fixed(config: Config) -> dict[str, Any]:
    return {key: value for key, value in config if key not in _LIVE | _PARTLY_LIVE}


def _read_at_start(config: Config) -> dict[str, Any]:
    live = {*ChannelAccess.model_fields, "agent"}
    channels = {f"channels.{name}": each.model_dump(exclude=live) for name, each in config.platforms.items()}
    servers = {f"mcp.servers.{name}": each.model_dump(exclude=live) for name, each in config.mcp.servers.items()}
    return _fixed(config) | channels | servers | {"a2a": config.a2a.model_dump(exclude=live)}
