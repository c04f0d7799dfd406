"""Keeps the rules the same on all daemons that share a database. The database's version counts; each file is a copy."""

import logging
import socket
from functools import partial
from pathlib import Path

from adapters.threads import in_thread
from gateway.common.errors import GatehouseError
from gateway.common.logs import explained
from gateway.common.private_files import write_private
from gateway.config.files import DEFAULT_FILE
from gateway.config.model import Config
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.configuration import RULES_DO_NOT_FIT, RULES_SET_ASIDE, RULES_SHARED
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import Snapshot
from gateway.runtime.rules.draft import draft_of
from gateway.runtime.rules.file import RulesFile
from gateway.runtime.rules.versions import record
from gateway.store.database import Store, Transaction
from gateway.store.rule_versions import Version

log = logging.getLogger(__name__)


class RulesMismatchError(GatehouseError):
    """The shared rules need something, such as a role or an agent, that this daemon's configuration lacks."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice.text)
        self.notice = notice


class SharedRules:
    """Remembers on this machine's disk what its file last held, to tell an edit from a file that has fallen behind."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        """Reads a file, so call it from a worker thread."""
        self._store = store
        self._seen_file = snapshot.config.data_folder / "rules-seen"
        self._seen = self._seen_file.read_bytes() if self._seen_file.exists() else b""
        self._last_good = snapshot
        self._followed: int | None = None
        self.in_file: str | None = None
        """None while the configuration has a mistake: someone is at work on the file, so it is not written."""

    async def have_changed(self) -> bool:
        return await self._store.run(lambda tx: tx.rule_versions.current_number()) != self._followed

    async def offer(self, loaded: Snapshot, *, starting: bool) -> None:
        """Takes what has just been loaded from the file. Its rules may become the current version."""
        in_file = loaded.rules or ""
        await self._store.run(lambda tx: self._reconcile(tx, loaded.config, in_file, starting=starting))
        self._last_good = loaded
        self.in_file = in_file
        await in_thread(self._remember, in_file)

    async def follow(self) -> Snapshot:
        """The file's last good configuration with the current version's rules, which go into the file too."""
        snapshot = self._last_good
        version = await self._store.run(lambda tx: tx.rule_versions.current())
        self._followed = version.number if version else None
        if version is None:
            return snapshot
        if version.text != snapshot.rules:
            try:
                build = partial(draft_of, version.text, snapshot.config, snapshot.pipeline, vouched=[version.text])
                draft = await in_thread(build)
            except Exception as error:
                notice = RULES_DO_NOT_FIT(version=version.number, host=socket.gethostname(), error=explained(error))
                raise RulesMismatchError(notice) from None
            snapshot = Snapshot(draft.config, draft.pipeline, version.text)
        if self.in_file != version.text:
            await in_thread(self._update, snapshot.config.file, version)
            log.info("Version %d of the rules is in force", version.number)
        return snapshot

    def _update(self, file: Path | None, version: Version) -> None:
        """Leaves the file alone if it was edited since it was read: the next reload deals with that edit."""
        try:
            if self.in_file is not None and (copy := RulesFile(file)).rules == self.in_file:
                copy.write(version.text)
                self.in_file = version.text
                self._remember(version.text)
        except GatehouseError as error:
            log.warning("Version %d of the rules is in force, but is not in the file. %s", version.number, error)

    def _remember(self, rules: str) -> None:
        if (digest := self._digest(rules)) != self._seen:
            self._seen = digest
            try:
                write_private(self._seen_file, digest.decode())
            except OSError as error:
                log.warning("%s cannot be written: %s", self._seen_file, error.strerror)

    def _digest(self, rules: str) -> bytes:
        return self._store.keys.digest("seen rules", rules).hex().encode()

    def _reconcile(self, tx: Transaction, config: Config, in_file: str, *, starting: bool) -> None:
        """An edit counts only if it was made on top of the current version: any other would take back what it lacks."""
        versions = tx.rule_versions
        file = str(config.file or DEFAULT_FILE)
        host = socket.gethostname()
        current = versions.current()
        if current is None or current.text == in_file:
            record(tx, in_file)
            return
        if self._seen == self._digest(in_file):
            return
        earlier = versions.number_of(in_file)
        # A deployment brings the file that it was built with, and nobody means that as an edit.
        if self._seen == self._digest(current.text) and not (starting and earlier):
            made = record(tx, in_file)
            alert_admins(tx, config, RULES_SHARED(file=file, host=host, version=made.number, change=made.change))
            return
        number = earlier or record(tx, in_file, aside=True).number
        notice = RULES_SET_ASIDE(file=file, host=host, current=current.number, version=number)
        if self._seen or not earlier:
            alert_admins(tx, config, notice)
        else:  # every new container starts this way, so the admins would hear of it again and again
            tx.on_commit(lambda: log.warning(notice.text))
