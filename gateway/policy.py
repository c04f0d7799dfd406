"""The configuration in force. Edits to the gates, roles and access lists apply without a restart."""

import logging
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio

from adapters.threads import in_thread
from gates.people import ChannelAccess
from gates.pipeline import Pipeline
from gateway.admins import tell_admins
from gateway.config.files import config_files
from gateway.config.load import load_config
from gateway.config.model import Config
from gateway.errors import ConfigError
from gateway.gatekeeper import build_pipeline
from gateway.logs import explained
from gateway.rulebook.draft import draft_of
from gateway.rulebook.file import RulesFile
from gateway.rulebook.sharing import OwnCopy
from gateway.rulebook.versions import record
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.rule_versions import Version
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
    "prices",
    "budgets",
}
LOOK_SECONDS, PATIENCE_SECONDS = 0.5, 10
log = logging.getLogger(__name__)


class Policy:
    def __init__(self, config: Config) -> None:
        """It blocks."""
        self._started_with, self._applied = config, _stamps(config)
        self.config, self.pipeline = config, build_pipeline(config)
        self.rules: str | None = None
        """The text of the project's rules that are in force."""
        self.problem = ""
        """Why the latest change is not in force."""
        self._copy: OwnCopy | None = None
        self._in_file: str | None = None  # None while the configuration has a mistake
        self._followed: int | None = None
        self._waiting: set[anyio.Event] = set()
        _warn_of_contradictions(config)

    async def start(self, store: Store) -> None:
        """Before the first message, since this daemon's file may lack what the others' rules have become."""
        if store.shared:
            self._copy = await in_thread(OwnCopy, store, self.config.data_folder)
            await self._reload(store, starting=True)
        else:
            await self._note(store, (await in_thread(RulesFile, self.config.file)).rules)

    async def watch(self, store: Store) -> None:
        last = self._applied
        while True:
            await anyio.sleep(LOOK_SECONDS)
            asked = set(self._waiting)
            # An editor may empty the file before it writes it, and an empty file has no rules: let it settle first.
            last, before = await anyio.to_thread.run_sync(_stamps, self.config), last
            if last != before:
                continue
            with suppress(StoreError):  # others report it, and the next look tries again
                number = await store.run(lambda tx: tx.rule_versions.current_number()) if self._copy else None
                # A good file may have been waiting for shared rules that fit it.
                if last != self._applied or (number != self._followed and self.problem and self._in_file is not None):
                    await self._reload(store)
                    self._applied = last
                elif number != self._followed and (current := await store.run(lambda tx: tx.rule_versions.current())):
                    await self._follow(store, current, self.config, self.pipeline)
            for each in asked:
                each.set()

    async def caught_up(self) -> None:
        """Returns once what has been saved so far is in force or refused, or when that takes too long to wait for."""
        self._waiting.add(looked := anyio.Event())
        try:
            with anyio.move_on_after(PATIENCE_SECONDS):
                await looked.wait()
        finally:
            self._waiting.discard(looked)

    async def _reload(self, store: Store, *, starting: bool = False) -> None:
        try:
            config, pipeline, in_file = await in_thread(_load, self.config.file, self.pipeline)
        except Exception as error:
            self._in_file = None
            await self._complain(store, f"The edit was not applied, and the last good rules stay. {explained(error)}")
            return
        # Channels and servers hold live keys among the others.
        fixed = {key: value for key, value in self._started_with if key not in LIVE_TABLES | {"channels", "mcp"}}
        live, self._in_file = config.model_copy(update=fixed), in_file
        current = await self._copy.offer(live, in_file, starting=starting) if self._copy else None
        if current and current.text != in_file:
            if not await self._follow(store, current, live, pipeline):
                return
        else:
            self.config, self.pipeline, self.problem = live, pipeline, ""
            self._followed = current.number if current else None
            await self._note(store, in_file)
        if not starting:
            _warn_of_contradictions(config)
            old, new = _needing_restart(self._started_with), _needing_restart(config)
            pending = sorted(key for key in old | new if old.get(key) != new.get(key))
            log.info("The edit was applied%s", f"; restart for the change to {', '.join(pending)}" if pending else "")

    async def _follow(self, store: Store, version: Version, config: Config, pipeline: Pipeline) -> bool:
        """Puts the shared rules in force, in place of those of `config`, and into the file."""
        self._followed, name = version.number, f"Version {version.number} of the rules"
        try:
            draft = await in_thread(lambda: draft_of(version.text, config, pipeline, vouched=[version.text]))
        except Exception as error:
            news = f"{name} does not fit the configuration on {socket.gethostname()}, where the last good rules stay."
            await self._complain(store, f"{news} {explained(error)}")
            return False
        self.config, self.pipeline, self.rules = draft.config, draft.pipeline, version.text
        if self._copy and self._in_file is not None:
            self.problem = ""
            if self._in_file != version.text:
                self._in_file = await in_thread(self._copy.update, config.file, self._in_file, version)
        log.info("%s is in force", name)
        return True

    async def _note(self, store: Store, rules: str) -> None:
        def note(tx: Transaction) -> None:
            # A save may have come in between, and these would be listed as the newer.
            with suppress(ConfigError):
                if RulesFile(self.config.file).rules == rules:
                    record(tx, rules)

        self.rules = rules
        try:
            if not self._copy:
                await store.run(note)
        except StoreError as error:
            log.warning("The rules are in force, but not in their history: %s", error)

    async def _complain(self, store: Store, news: str) -> None:
        self.problem = news
        try:
            await store.run(lambda tx: tell_admins(tx, self.config, news))
        except StoreError:
            log.warning(news)


def _load(file: Path | None, previous: Pipeline) -> tuple[Config, Pipeline, str]:
    """With the text of the rules that were loaded."""
    rules = RulesFile(file).rules
    config = load_config(file)
    if RulesFile(file).rules != rules:
        raise ConfigError("The file changed while it was read. It will be read again.")
    return config, build_pipeline(config, previous), rules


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
