"""Watches the configuration's files, and puts each good edit in force without a restart."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import anyio

from adapters.threads import in_thread
from gateway.common.errors import ConfigError
from gateway.common.logs import explained
from gateway.config.files import DEFAULT_FILE, config_files
from gateway.config.live import as_live, needing_restart
from gateway.config.load import load_config
from gateway.config.model import Config
from gateway.config.rule_checks import judge_warnings
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.configuration import EDIT_REFUSED
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.file_edits import FileEdits
from gateway.runtime.file_states import FileStates, Stamps, emptied_files, looks_unfinished, read_stamps, read_states
from gateway.runtime.gates import build_pipeline
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.refused_edit import RefusedEdit
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.sections import SECTIONS, Section
from gateway.runtime.rules.sharing import MismatchError, SharedSection
from gateway.runtime.rules.versions import record_file, the_file
from gateway.store.database import Store, StoreError, Transaction

POLL_SECONDS = 0.5
UNFINISHED_SAVE_SECONDS = 5
"""How long a file that has vanished or lost its end must stay so before that counts as an edit."""
CATCH_UP_SECONDS = 10
log = logging.getLogger(__name__)
Texts = Mapping[Section, str]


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
        self._shared: list[SharedSection] = []
        self._loaded = live.snapshot
        """The last good configuration of the files, which on a shared database may differ from the one in force."""
        self.texts: Texts = {}
        """The text of each section that is in force."""
        self._handled: Stamps | None = None
        """The files as they were when they were last applied or refused."""
        self._last_good: FileStates | None = None
        self._waiters: set[anyio.Event] = set()
        self.problem = ""
        """Why the latest change is not in force."""

    async def start(self) -> None:
        """Call it before the first message: the file may have been edited during the start, or lack shared rules."""
        if self._store.shared:
            folder = self._live.config.data_folder
            self._shared = [await in_thread(SharedSection, self._store, each, folder) for each in SECTIONS]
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
                is_behind = bool(self._shared) and await self._store.run(self._has_new_version)
                if is_behind:
                    await self._follow()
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

    def refused_edit(self) -> RefusedEdit | None:
        """Reads the project's file, so call it from a worker thread."""
        file = self._started_with.file or DEFAULT_FILE
        if not (self.problem and (good := (self._last_good or {}).get(file))):
            return None
        present = read_states(read_stamps([file])).get(file)
        if present is None or present.text == good.text:
            return None
        return RefusedEdit(file, present.text, good.text, self._started_with.data_folder)

    def _has_new_version(self, tx: Transaction) -> bool:
        return any(each.has_changed(tx) for each in self._shared)

    def _stamps(self) -> Stamps:
        return read_stamps(config_files(self._started_with.file))

    def _looks_unfinished(self, stamps: Stamps) -> bool:
        return looks_unfinished(self._last_good or {}, read_states(stamps))

    async def _reload(self, stamps: Stamps, *, starting: bool = False) -> None:
        try:
            edited, texts, states = await in_thread(self._load, stamps)
        except _ChangedWhileReadError:
            return
        except Exception as error:
            for shared in self._shared:
                shared.in_file = None
            await self._report(EDIT_REFUSED(error=explained(error)))
            self._handled = stamps
            return
        self._loaded = Snapshot(as_live(self._started_with, edited.config), edited.pipeline)
        applied = await self._apply(texts, starting)
        await self._record_edits(states)
        self._handled = stamps
        self._last_good = states
        if applied and not starting:
            self._log_warnings(edited.config)
            pending = ", ".join(needing_restart(self._started_with, edited.config))
            log.info("The edit was applied%s", f"; restart for the change to {pending}" if pending else "")

    def _load(self, stamps: Stamps) -> tuple[Snapshot, Texts, FileStates]:
        """Reads files and may load a model, so call it from a worker thread."""
        file = self._started_with.file
        states = read_states(stamps)
        try:
            if emptied := emptied_files(self._last_good or {}, states):
                raise _emptied_error(emptied[0])
            texts = {section: SectionFile(file, section).text for section in SECTIONS}
            config = load_config(file)
        finally:
            if self._stamps() != stamps:  # neither the result nor an error can be trusted
                raise _ChangedWhileReadError
        # At the start there is no earlier text to compare with, only the settings that the daemon was started with.
        is_empty = file is not None and file in states and not states[file].text
        if file and is_empty and self._last_good is None and config.model_dump() != self._started_with.model_dump():
            raise _emptied_error(file)
        return Snapshot(config, build_pipeline(config, self._live.pipeline)), texts, states

    async def _apply(self, texts: Texts, starting: bool) -> bool:
        config = self._loaded.config
        if self._shared:
            for shared in self._shared:
                await shared.offer(config, texts[shared.section], starting=starting)
            return await self._follow()
        self._live.snapshot = self._loaded
        self.texts = texts
        self.problem = ""

        def record(tx: Transaction) -> None:
            self._keep_chat_names(tx)
            for section, text in texts.items():
                record_file(tx, section, config.file, text)

        try:
            await self._store.run(record)
        except StoreError as error:
            log.warning("The edit is in force, but not in the history: %s", error)
        return True

    async def _follow(self) -> bool:
        """Puts the database's current version of each section in force."""
        versions = {shared: await shared.current() for shared in self._shared}
        snapshot = self._loaded
        try:
            for shared, version in versions.items():
                if version:
                    snapshot = await shared.follow(snapshot, version)
        except MismatchError as error:
            await self._report(error.notice)
            return False
        self._live.snapshot = snapshot
        self.texts = {shared.section: version.text if version else "" for shared, version in versions.items()}
        if all(shared.in_file is not None for shared in self._shared):
            self.problem = ""
        await self._store.run(self._keep_chat_names)
        return True

    def _keep_chat_names(self, tx: Transaction) -> None:
        """From now on each `#name` in the rules stays with its chat, through renames and restarts."""
        tx.chat_bindings.keep_only(self._live.pipeline.chats.ids)

    async def _record_edits(self, states: FileStates) -> None:
        edits = await in_thread(FileEdits, self._started_with, self._store.keys, states)

        def record(tx: Transaction) -> None:
            for line in edits.in_words():
                tx.actions.record(the_file(), line, kind="configuration")

        with suppress(StoreError):  # the next edit's record will name these changes too
            if edits.in_words():
                await self._store.run(record)
            await in_thread(edits.remember)

    async def _report(self, notice: Notice) -> None:
        self.problem = notice.text
        try:
            await self._store.run(lambda tx: alert_admins(tx, self._live.config, notice))
        except StoreError:
            log.warning(notice.text)

    def _log_warnings(self, config: Config) -> None:
        for warning in [*self._warnings(config), *judge_warnings(config)]:
            log.warning(warning)


def _emptied_error(file: Path) -> ConfigError:
    """An empty file is never applied, however long it stays so: a full disk leaves one behind."""
    placeholder = "{}" if file.suffix == ".json" else "a comment line (#)"
    return ConfigError(f"{file} is empty. Save it again; if it is meant to set nothing, put {placeholder} in it.")
