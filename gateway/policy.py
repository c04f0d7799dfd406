"""The configuration in force. Edits to the gates, roles and access lists apply without a restart."""

import logging
from pathlib import Path
from typing import Any

import anyio

from adapters.threads import in_thread
from gates.people import ChannelAccess
from gateway.admins import tell_admins
from gateway.config.files import config_files
from gateway.config.load import load_config
from gateway.config.model import Config
from gateway.gatekeeper import build_pipeline
from gateway.logs import explained
from gateway.store.database import Store, StoreError
from gateway.team.instructions import contradictions

LIVE_TABLES = {
    "gates",
    "roles",
    "tools",
    "agents",
    "team",
    "schedules",
    "timezone",
    "notify",
    "files",
    "context",
    "retention",
}
LOOK_SECONDS = 0.5
log = logging.getLogger(__name__)


class Policy:
    def __init__(self, config: Config) -> None:
        """It blocks."""
        self._started_with, self._applied = config, _stamps(config)
        self.config, self.pipeline = config, build_pipeline(config)
        _warn_of_contradictions(config)

    async def watch(self, store: Store) -> None:
        last = self._applied
        while True:
            await anyio.sleep(LOOK_SECONDS)
            # An editor may empty the file before it writes it, and an empty file has no rules: let it settle first.
            last, before = await anyio.to_thread.run_sync(_stamps, self.config), last
            if last == before != self._applied:
                self._applied = last
                await self._reload(store)

    async def _reload(self, store: Store) -> None:
        try:
            config = await in_thread(load_config, self.config.file)
            self.pipeline = await in_thread(build_pipeline, config, self.pipeline)
        except Exception as error:
            news = f"The edit was not applied, and the last good rules stay. {explained(error)}"
            try:
                await store.run(lambda tx: tell_admins(tx, self.config, news))
            except StoreError:
                log.warning(news)
            return
        # Channels and servers hold live keys among the others.
        fixed = {key: value for key, value in self._started_with if key not in LIVE_TABLES | {"channels", "mcp"}}
        self.config = config.model_copy(update=fixed)
        _warn_of_contradictions(config)
        old, new = _needing_restart(self._started_with), _needing_restart(config)
        pending = sorted(key for key in old | new if old.get(key) != new.get(key))
        log.info("The edit was applied%s", f"; restart for the change to {', '.join(pending)}" if pending else "")


def _warn_of_contradictions(config: Config) -> None:
    for warning in contradictions(config):
        log.warning(warning)


def _stamps(config: Config) -> list[tuple[int, int] | None]:
    return [_stamp(file) for file in config_files(config.file)]


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _needing_restart(config: Config) -> dict[str, Any]:
    live = {*ChannelAccess.model_fields, "agent"}
    channels = {f"channels.{name}": each.model_dump(exclude=live) for name, each in config.platforms.items()}
    servers = {f"mcp.servers.{name}": each.model_dump(exclude=live) for name, each in config.mcp.servers.items()}
    tables = {key: value for key, value in config if key not in LIVE_TABLES | {"channels", "mcp"}}
    return tables | channels | servers | {"a2a": config.a2a.model_dump(exclude=live)}
