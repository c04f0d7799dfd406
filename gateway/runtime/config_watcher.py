"""Watches the configuration's files, and puts each good edit in force without a restart."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anyio

from adapters.threads import in_thread
from gateway.common.errors import ConfigError
from gateway.common.logs import explained
from gateway.config.files import config_files
from gateway.config.live import as_live, needing_restart
from gateway.config.load import load_config
from gateway.config.model import Config
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.configuration import EDIT_REFUSED
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.file_states import FileStates, Stamps, emptied_files, looks_unfinished, read_stamps, read_states
from gateway.runtime.gates import build_pipeline
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.rules.file import RulesFile
from gateway.runtime.rules.sharing import RulesMismatchError, SharedRules
from gateway.runtime.rules.versions import record_file
from gateway.store.database import Store, StoreError

POLL_SECONDS = 0.5
UNFINISHED_SAVE_SECONDS = 5
"""How long a file that has vanished or lost its end must stay so before that counts as an edit."""
CATCH_UP_SECONDS = 10
log = logging.getLogger(__name__)


class _ChangedWhileReadError(Exception):
    pass


class ConfigWatcher:
    """The only writer of a `LiveConfig`. After a bad edit it keeps the last good snapshot and tells the admins."""

    def __init__(
        self, live: LiveConfig, store: Store, warnings: Callable[[Config], Iterable[str]] = lambda _: ()
    ) -> None:
        """`warnings` finds what is valid in a configuration but probably a mistake. It is logged after each edit."""
        self._live = live
        self._store = store
        self._warnings = warnings
        self._started_with = live.config
        self._shared_rules: SharedRules | None = None
        self._handled: Stamps | None = None
        """The files as they were when they were last applied or refused."""
        self._last_good: FileStates | None = None
        self._waiters: set[anyio.Event] = set()
        self.problem = ""
        """Why the latest change is not in force."""

    async def start(self) -> None:
        """Call it before the first message: the file may have been edited during the start, or lack shared rules."""
        if self._store.shared:
            self._shared_rules = await in_thread(SharedRules, self._store, self._live.snapshot)
        await self._reload(await in_thread(self._stamps), starting=True)
        self._log_warnings(self._live.config)

    async def run(self) -> None:
        seen = self._handled
        changed_at = anyio.current_time()
        while True:
            await anyio.sleep(POLL_SECONDS)
            waiters = set(self._waiters)
            stamps = await anyio.to_thread.run_sync(self._stamps)
            if stamps != seen:  # an edit counts once it has stood for one interval
                seen = stamps
                changed_at = anyio.current_time()
                continue
            is_recent = anyio.current_time() - changed_at < UNFINISHED_SAVE_SECONDS
            if stamps != self._handled and is_recent and await in_thread(self._looks_unfinished, stamps):
                continue
            with suppress(StoreError):  # other tasks report it, and the next poll tries again
                if stamps != self._handled:
                    await self._reload(stamps)
                if self._shared_rules and await self._shared_rules.have_changed():
                    await self._follow(self._shared_rules)
            for waiter in waiters:
                waiter.set()

    async def caught_up(self) -> None:
        """Returns once what has been saved so far is in force or refused, or after `CATCH_UP_SECONDS`."""
        waiter = anyio.Event()
        self._waiters.add(waiter)
        try:
            with anyio.move_on_after(CATCH_UP_SECONDS):
                await waiter.wait()
        finally:
            self._waiters.discard(waiter)

    def _stamps(self) -> Stamps:
        return read_stamps(config_files(self._started_with.file))

    def _looks_unfinished(self, stamps: Stamps) -> bool:
        return looks_unfinished(self._last_good or {}, read_states(stamps))

    async def _reload(self, stamps: Stamps, *, starting: bool = False) -> None:
        try:
            edited, states = await in_thread(self._load, stamps)
        except _ChangedWhileReadError:
            return
        except Exception as error:
            if self._shared_rules:
                self._shared_rules.in_file = None
            await self._report(EDIT_REFUSED(error=explained(error)))
            self._handled = stamps
            return
        applied = await self._apply(replace(edited, config=as_live(self._started_with, edited.config)), starting)
        self._handled = stamps
        self._last_good = states
        if applied and not starting:
            self._log_warnings(edited.config)
            pending = ", ".join(needing_restart(self._started_with, edited.config))
            log.info("The edit was applied%s", f"; restart for the change to {pending}" if pending else "")

    def _load(self, stamps: Stamps) -> tuple[Snapshot, FileStates]:
        """Reads files and may load a model, so call it from a worker thread."""
        file = self._started_with.file
        states = read_states(stamps)
        try:
            if emptied := emptied_files(self._last_good or {}, states):
                raise _emptied_error(emptied[0])
            rules = RulesFile(file).rules
            config = load_config(file)
        finally:
            if self._stamps() != stamps:  # neither the result nor an error can be trusted
                raise _ChangedWhileReadError
        # At the start there is no earlier text to compare with, only the settings that the daemon was started with.
        is_empty = file is not None and file in states and not states[file].text
        if file and is_empty and self._last_good is None and config.model_dump() != self._started_with.model_dump():
            raise _emptied_error(file)
        return Snapshot(config, build_pipeline(config, self._live.pipeline), rules), states

    async def _apply(self, snapshot: Snapshot, starting: bool) -> bool:
        if self._shared_rules:
            await self._shared_rules.offer(snapshot, starting=starting)
            return await self._follow(self._shared_rules)
        self._live.snapshot = snapshot
        self.problem = ""
        try:
            await self._store.run(lambda tx: record_file(tx, snapshot.config.file, snapshot.rules or ""))
        except StoreError as error:
            log.warning("The rules are in force, but not in their history: %s", error)
        return True

    async def _follow(self, shared_rules: SharedRules) -> bool:
        try:
            self._live.snapshot = await shared_rules.follow()
        except RulesMismatchError as error:
            await self._report(error.notice)
            return False
        if shared_rules.in_file is not None:
            self.problem = ""
        return True

    async def _report(self, notice: Notice) -> None:
        self.problem = notice.text
        try:
            await self._store.run(lambda tx: alert_admins(tx, self._live.config, notice))
        except StoreError:
            log.warning(notice.text)

    def _log_warnings(self, config: Config) -> None:
        for warning in self._warnings(config):
            log.warning(warning)


def _emptied_error(file: Path) -> ConfigError:
    """An empty file is never applied, however long it stays so: a full disk leaves one behind."""
    placeholder = "{}" if file.suffix == ".json" else "a comment line (#)"
    return ConfigError(f"{file} is empty. Save it again; if it is meant to set nothing, put {placeholder} in it.")
