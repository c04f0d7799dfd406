"""Among daemons that share a database its current version of the rules counts, and each one's file is a copy."""

import logging
import socket
from pathlib import Path

from adapters.threads import in_thread
from gateway.admins import tell_admins
from gateway.config.model import Config
from gateway.errors import GatehouseError
from gateway.private_files import write_private
from gateway.rulebook.file import RulesFile
from gateway.rulebook.versions import record
from gateway.store.database import Store, Transaction
from gateway.store.rule_versions import Version

log = logging.getLogger(__name__)


class OwnCopy:
    """Remembers on this machine's disk what its file last held, to tell an edit from a file that has fallen behind."""

    def __init__(self, store: Store, data_folder: Path) -> None:
        """It blocks."""
        self._store, self._note = store, data_folder / "rules-seen"
        self._seen = self._note.read_bytes() if self._note.exists() else b""

    async def offer(self, config: Config, in_file: str, *, starting: bool) -> Version:
        """Returns the version that counts."""
        current = await self._store.run(lambda tx: self._reconcile(tx, config, in_file, starting=starting))
        await in_thread(self._remember, in_file)
        return current

    def update(self, file: Path | None, in_file: str, version: Version) -> str:
        """It blocks, and returns what the file holds. An edit since `in_file` was read is left for its own turn."""
        try:
            if (copy := RulesFile(file)).rules == in_file:
                copy.write(version.text)
                self._remember(in_file := version.text)
        except GatehouseError as error:
            log.warning("Version %d of the rules is in force, but is not in the file. %s", version.number, error)
        return in_file

    def _remember(self, rules: str) -> None:
        if (mark := self._mark(rules)) != self._seen:
            self._seen = mark
            try:
                write_private(self._note, mark.decode())
            except OSError as error:
                log.warning("%s cannot be written: %s", self._note, error.strerror)

    def _mark(self, rules: str) -> bytes:
        return self._store.keys.digest("seen rules", rules).hex().encode()

    def _reconcile(self, tx: Transaction, config: Config, in_file: str, *, starting: bool) -> Version:
        """An edit counts only if it was made on top of the current version: any other would take back what it lacks."""
        versions, place = tx.rule_versions, f"{config.file or 'the file'} on {socket.gethostname()}"
        current = versions.current()
        if current is None or current.text == in_file:
            return record(tx, in_file)
        if self._seen == self._mark(in_file):
            return current
        earlier = versions.number_of(in_file)
        # A deployment brings the file that it was built with, and nobody means that as an edit.
        if self._seen == self._mark(current.text) and not (starting and earlier):
            made = record(tx, in_file)
            tell_admins(
                tx, config, f"An edit of {place} is version {made.number} of every daemon's rules: {made.change}."
            )
            return made
        number = earlier or record(tx, in_file, aside=True).number
        news = (
            f"The rules in {place} were not written on top of version {current.number}, so that stays in force. "
            f"They are version {number} in the history; to use them, run: gatehouse rules restore {number}"
        )
        if self._seen or not earlier:
            tell_admins(tx, config, news)
        else:  # each new container would say so
            tx.on_commit(lambda: log.warning(news))
        return current
