"""Keeps a section the same on all daemons that share a database. The database's version counts; each file is a copy."""

import logging
import socket
from functools import partial
from pathlib import Path
from typing import Any

from adapters.threads import in_thread
from gateway.common.errors import GatehouseError
from gateway.common.logs import explained
from gateway.common.private_files import write_private
from gateway.config.files import DEFAULT_FILE
from gateway.config.model import Config
from gateway.domain.notices import configuration as notices
from gateway.domain.notices.catalogue import Notice
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import Snapshot
from gateway.runtime.rules.draft import draft_of
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.sections import Section
from gateway.runtime.rules.versions import is_worth_a_version, record
from gateway.store.database import Store, Transaction
from gateway.store.rule_versions import Version

log = logging.getLogger(__name__)


class MismatchError(GatehouseError):
    """The shared version needs something, such as a role or an agent, that this daemon's configuration lacks."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice.text)
        self.notice = notice


class SharedSection:
    """Remembers on this machine's disk what its file last held, to tell an edit from a file that has fallen behind."""

    def __init__(self, store: Store, section: Section, data_folder: Path) -> None:
        """Reads a file, so call it from a worker thread."""
        self._store = store
        self.section = section
        self._seen_file = data_folder / f"{section.name}-seen"
        self._seen = self._seen_file.read_bytes() if self._seen_file.exists() else b""
        self._loaded = ""
        self._followed: int | None = None
        self.in_file: str | None = None
        """None while the configuration has a mistake: someone is at work on the file, so it is not written."""

    def has_changed(self, tx: Transaction) -> bool:
        return tx.rule_versions.of(self.section.name).current_number() != self._followed

    async def offer(self, config: Config, in_file: str, *, starting: bool) -> None:
        """Takes the text that has just been loaded from the file. It may become the current version."""
        await self._store.run(lambda tx: self._reconcile(tx, config, in_file, starting=starting))
        self._loaded = in_file
        self.in_file = in_file
        await in_thread(self._remember, in_file)

    async def current(self) -> Version | None:
        version = await self._store.run(lambda tx: tx.rule_versions.of(self.section.name).current())
        self._followed = version.number if version else None
        return version

    async def follow(self, snapshot: Snapshot, version: Version) -> Snapshot:
        """The file's last good configuration with this version in it, which goes into the file too."""
        if version.text != self._loaded:
            try:
                build = partial(draft_of, version.text, snapshot.config, snapshot.pipeline, self.section)
                draft = await in_thread(partial(build, vouched=[version.text]))
            except Exception as error:
                about = {"version": version.number, "host": socket.gethostname(), "error": explained(error)}
                raise MismatchError(self._notice("misfit", **about)) from None
            snapshot = Snapshot(draft.config, draft.pipeline)
        if self.in_file != version.text:
            await in_thread(self._update, snapshot.config.file, version)
            log.info("Version %d of the %s is in force", version.number, self.section.noun)
        return snapshot

    def _update(self, file: Path | None, version: Version) -> None:
        """Leaves the file alone if it was edited since it was read: the next reload deals with that edit."""
        try:
            if self.in_file is not None and (copy := SectionFile(file, self.section)).text == self.in_file:
                copy.write(version.text)
                self.in_file = version.text
                self._remember(version.text)
        except GatehouseError as error:
            noun = self.section.noun
            log.warning("Version %d of the %s is in force, but is not in the file. %s", version.number, noun, error)

    def _remember(self, text: str) -> None:
        if (digest := self._digest(text)) != self._seen:
            self._seen = digest
            try:
                write_private(self._seen_file, digest.decode())
            except OSError as error:
                log.warning("%s cannot be written: %s", self._seen_file, error.strerror)

    def _digest(self, text: str) -> bytes:
        return self._store.keys.digest("seen rules", text).hex().encode()

    def _reconcile(self, tx: Transaction, config: Config, in_file: str, *, starting: bool) -> None:
        """An edit counts only if it was made on top of the current version: any other would take back what it lacks."""
        versions = tx.rule_versions.of(self.section.name)
        place = {"file": str(config.file or DEFAULT_FILE), "host": socket.gethostname()}
        current = versions.current()
        if current is None or current.text == in_file:
            if is_worth_a_version(tx, self.section, in_file):
                record(tx, self.section, in_file)
            return
        if self._seen == self._digest(in_file) or not (self.section.is_rules or in_file or self._seen):
            return
        earlier = versions.number_of(in_file)
        # A deployment brings the file that it was built with, and nobody means that as an edit.
        if self._seen == self._digest(current.text) and not (starting and (earlier or not self._counts(in_file))):
            made = record(tx, self.section, in_file)
            alert_admins(tx, config, self._notice("shared", **place, version=made.number, change=made.change))
            return
        number = earlier or record(tx, self.section, in_file, aside=True).number
        notice = self._notice("set aside", **place, current=current.number, version=number)
        if self._seen or not earlier:
            alert_admins(tx, config, notice)
        else:  # every new container starts this way, so the admins would hear of it again and again
            tx.on_commit(lambda: log.warning(notice.text))

    def _counts(self, in_file: str) -> bool:
        """A table's first version may be in no history as an empty text, although every old file has that."""
        return self.section.is_rules or bool(in_file)

    def _notice(self, event: str, **values: Any) -> Notice:
        of_rules, of_table = {
            "misfit": (notices.RULES_DO_NOT_FIT, notices.TABLE_DOES_NOT_FIT),
            "shared": (notices.RULES_SHARED, notices.TABLE_SHARED),
            "set aside": (notices.RULES_SET_ASIDE, notices.TABLE_SET_ASIDE),
        }[event]
        return of_rules(**values) if self.section.is_rules else of_table(table=".".join(self.section.key), **values)
