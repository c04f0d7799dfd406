"""Among daemons that share a database its current version of the rules counts, and each one's file is a copy."""

import logging
import socket
from functools import partial
from pathlib import Path

from adapters.threads import in_thread
from gates.pipeline import Pipeline
from gateway.common.errors import GatehouseError
from gateway.common.logs import explained
from gateway.common.private_files import write_private
from gateway.config.model import Config
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.rules.draft import draft_of
from gateway.runtime.rules.file import RulesFile
from gateway.runtime.rules.versions import record
from gateway.store.database import Store, Transaction
from gateway.store.rule_versions import Version

log = logging.getLogger(__name__)


class MisfitError(GatehouseError):
    pass


class SharedRules:
    """Remembers on this machine's disk what its file last held, to tell an edit from a file that has fallen behind."""

    def __init__(self, store: Store, config: Config, pipeline: Pipeline) -> None:
        """It blocks."""
        self._store, self._note = store, config.data_folder / "rules-seen"
        self._seen = self._note.read_bytes() if self._note.exists() else b""
        self._last_good: tuple[Config, Pipeline, str | None] = config, pipeline, None
        self._followed: int | None = None
        self.in_file: str | None = None
        """None while the configuration has a mistake: someone is at work on the file, so it is not written."""

    async def have_changed(self) -> bool:
        return await self._store.run(lambda tx: tx.rule_versions.current_number()) != self._followed

    async def offer(self, config: Config, pipeline: Pipeline, in_file: str, *, starting: bool) -> None:
        """What the file has just given. Its rules may become the current version."""
        await self._store.run(lambda tx: self._reconcile(tx, config, in_file, starting=starting))
        self._last_good, self.in_file = (config, pipeline, in_file), in_file
        await in_thread(self._remember, in_file)

    async def follow(self) -> tuple[Config, Pipeline, str | None]:
        """The file's last good configuration with the current version's rules, which go into the file too."""
        config, pipeline, own = self._last_good
        version = await self._store.run(lambda tx: tx.rule_versions.current())
        self._followed = version.number if version else None
        if version is None:
            return self._last_good
        if version.text != own:
            try:
                draft = await in_thread(partial(draft_of, version.text, config, pipeline, vouched=[version.text]))
            except Exception as error:
                raise MisfitError(
                    f"Version {version.number} of the rules does not fit the configuration on {socket.gethostname()}, "
                    f"where the last good rules stay. {explained(error)}"
                ) from None
            config, pipeline = draft.config, draft.pipeline
        if self.in_file != version.text:
            await in_thread(self._update, config.file, version)
            log.info("Version %d of the rules is in force", version.number)
        return config, pipeline, version.text

    def _update(self, file: Path | None, version: Version) -> None:
        """An edit since the file was read is left for its own turn."""
        try:
            if self.in_file is not None and (copy := RulesFile(file)).rules == self.in_file:
                copy.write(version.text)
                self.in_file = version.text
                self._remember(version.text)
        except GatehouseError as error:
            log.warning("Version %d of the rules is in force, but is not in the file. %s", version.number, error)

    def _remember(self, rules: str) -> None:
        if (mark := self._mark(rules)) != self._seen:
            self._seen = mark
            try:
                write_private(self._note, mark.decode())
            except OSError as error:
                log.warning("%s cannot be written: %s", self._note, error.strerror)

    def _mark(self, rules: str) -> bytes:
        return self._store.keys.digest("seen rules", rules).hex().encode()

    def _reconcile(self, tx: Transaction, config: Config, in_file: str, *, starting: bool) -> None:
        """An edit counts only if it was made on top of the current version: any other would take back what it lacks."""
        versions, place = tx.rule_versions, f"{config.file or 'the file'} on {socket.gethostname()}"
        current = versions.current()
        if current is None or current.text == in_file:
            record(tx, in_file)
            return
        if self._seen == self._mark(in_file):
            return
        earlier = versions.number_of(in_file)
        # A deployment brings the file that it was built with, and nobody means that as an edit.
        if self._seen == self._mark(current.text) and not (starting and earlier):
            made = record(tx, in_file)
            alert_admins(
                tx, config, f"An edit of {place} is version {made.number} of every daemon's rules: {made.change}."
            )
            return
        number = earlier or record(tx, in_file, aside=True).number
        news = (
            f"The rules in {place} were not written on top of version {current.number}, so that stays in force. "
            f"They are version {number} in the history; to use them, run: gatehouse rules restore {number}"
        )
        if self._seen or not earlier:
            alert_admins(tx, config, news)
        else:  # each new container would say so
            tx.on_commit(lambda: log.warning(news))
