"""Keeps a channel server's waiting messages in an encrypted file, so that they outlive a kill or a database outage."""

import logging
import os
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import anyio
from cryptography.exceptions import InvalidTag

from gateway.agent.mcp.notifications import Notification, NotificationQueue
from gateway.common.keys import Keys
from gateway.common.private_files import replacing

MOST_STALE_LINES = 1000
RETRY_SECONDS = 1
log = logging.getLogger(__name__)


class Journal:
    """A message is a line, added as it arrives. The file is deleted whenever no message is waiting."""

    def __init__(self, path: Path, keys: Keys, queue: NotificationQueue) -> None:
        self._path = path
        self._keys = keys
        self._queue = queue
        self._written: set[str] = set()
        self._must_rewrite = True  # a crash or a full disk may have left half a line
        self._failing = False

    async def load(self) -> None:
        """Puts what the last run left at the front of the queue."""
        try:
            self._queue.put_first(await anyio.to_thread.run_sync(self._read))
        except OSError as error:
            log.error("%s could not be read: %s", self._path.name, error.strerror)

    async def follow(self) -> None:
        """Mirrors the queue until it is cancelled, and once more then."""
        try:
            while True:
                changed = self._queue.changed
                await self._save()
                await (anyio.sleep(RETRY_SECONDS) if self._failing else changed.wait())
        finally:
            with anyio.CancelScope(shield=True):
                await self._save()

    async def _save(self) -> None:
        try:
            await anyio.to_thread.run_sync(self._write, list(self._queue.waiting))
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.error("Waiting messages could not be saved in %s: %s", self._path.name, error.strerror)
            self._failing = True
            self._must_rewrite = True

    def _write(self, waiting: Sequence[Notification]) -> None:
        if not waiting:
            self._path.unlink(missing_ok=True)
            self._written = set()
            self._must_rewrite = True
        elif self._must_rewrite or len(self._written) > len(waiting) + MOST_STALE_LINES:
            with replacing(self._path) as file:
                file.writelines(map(self._line, waiting))
            self._written = {each.id for each in waiting}
            self._must_rewrite = False
        elif new := [each for each in waiting if each.id not in self._written]:
            with self._path.open("ab") as file:
                file.writelines(map(self._line, new))
                file.flush()
                os.fsync(file.fileno())
            self._written |= {each.id for each in new}

    def _line(self, notification: Notification) -> bytes:
        return b64encode(self._keys.encrypt(notification.to_json().encode())) + b"\n"

    def _read(self) -> list[Notification]:
        found = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(InvalidTag, ValueError):  # a line that the crash cut short
                found.append(Notification.from_json(self._keys.decrypt(b64decode(line))))
        return found
