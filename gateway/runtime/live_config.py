"""The configuration in force. Edits to the gates, roles and access lists apply without a restart."""

import logging
from contextlib import suppress
from pathlib import Path

import anyio

from adapters.threads import in_thread
from gates.pipeline import Pipeline
from gateway.agent.team.instructions import contradictions
from gateway.common.errors import ConfigError
from gateway.common.logs import explained
from gateway.config.files import config_files
from gateway.config.live import as_live, needing_restart
from gateway.config.load import load_config
from gateway.config.model import Config
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.gates import build_pipeline
from gateway.runtime.rules.file import RulesFile
from gateway.runtime.rules.sharing import MisfitError, SharedRules
from gateway.runtime.rules.versions import record_file
from gateway.store.database import Store, StoreError

LOOK_SECONDS, PATIENCE_SECONDS = 0.5, 10
log = logging.getLogger(__name__)


class LiveConfig:
    def __init__(self, config: Config) -> None:
        """It blocks."""
        self._started_with, self._applied = config, _stamps(config)
        self.config, self.pipeline = config, build_pipeline(config)
        self.rules: str | None = None
        """The text of the project's rules that are in force."""
        self.problem = ""
        """Why the latest change is not in force."""
        self._shared: SharedRules | None = None
        self._waiting: set[anyio.Event] = set()
        _warn_of_contradictions(config)

    async def start(self, store: Store) -> None:
        """Before the first message. The file may have been edited during the start, or lack the others' rules."""
        if store.shared:
            self._shared = await in_thread(SharedRules, store, self.config, self.pipeline)
        await self._reload(store, starting=True)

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
                if last != self._applied:
                    await self._reload(store)
                    self._applied = last
                if self._shared and await self._shared.have_changed():
                    await self._follow(store, self._shared)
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
            edited, pipeline, rules = await in_thread(_load, self.config.file, self.pipeline)
        except Exception as error:
            if self._shared:
                self._shared.in_file = None
            await self._complain(store, f"The edit was not applied, and the last good rules stay. {explained(error)}")
            return
        config = as_live(self._started_with, edited)
        if self._shared:
            await self._shared.offer(config, pipeline, rules, starting=starting)
            if not await self._follow(store, self._shared):
                return
        else:
            self.config, self.pipeline, self.rules, self.problem = config, pipeline, rules, ""
            try:
                await store.run(lambda tx: record_file(tx, config.file, rules))
            except StoreError as error:
                log.warning("The rules are in force, but not in their history: %s", error)
        if not starting:
            _warn_of_contradictions(edited)
            pending = ", ".join(needing_restart(self._started_with, edited))
            log.info("The edit was applied%s", f"; restart for the change to {pending}" if pending else "")

    async def _follow(self, store: Store, shared: SharedRules) -> bool:
        try:
            self.config, self.pipeline, self.rules = await shared.follow()
        except MisfitError as error:
            await self._complain(store, str(error))
            return False
        if shared.in_file is not None:
            self.problem = ""
        return True

    async def _complain(self, store: Store, news: str) -> None:
        self.problem = news
        try:
            await store.run(lambda tx: alert_admins(tx, self.config, news))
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
