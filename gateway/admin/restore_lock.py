"""A daemon steps aside for a restore: it stops as for SIGTERM, waits, and starts again as the same process.

Nothing that it held in memory survives, so no key, id or cached history of the old data can meet the new.
"""

import logging
import os
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Protocol, Self

import anyio
import filelock

from adapters.threads import in_thread
from gateway.common import systemd
from gateway.config.environment import load_dotenv
from gateway.config.model import Config
from gateway.runtime.daemon_lock import AlreadyRunningError, only_daemon
from gateway.store.advisory import AdvisoryLocks
from gateway.store.backend import StoreError
from gateway.store.database import FILE_NAME, backend

POLL_SECONDS = 1
log = logging.getLogger(__name__)


class Locks(Protocol):
    def occupy(self) -> Iterator[bool]:
        """For a daemon. The first step waits for any restore to end, and each says whether it should step aside."""

    def exclusive(self, seconds: float) -> AbstractContextManager[None]:
        """Asks the daemons to step aside, unless `seconds` is 0. Raises `TimeoutError` if one is still there."""


class FileLocks:
    def __init__(self, data_folder: Path) -> None:
        data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = data_folder
        self._restoring = filelock.FileLock(data_folder / "restore.lock", mode=0o600)

    def occupy(self) -> Iterator[bool]:
        with self._restoring:
            requested = False
        while True:
            yield requested
            try:
                with self._restoring.acquire(blocking=False):
                    requested = False
            except filelock.Timeout:
                requested = True

    @contextmanager
    def exclusive(self, seconds: float) -> Iterator[None]:
        deadline = time.monotonic() + seconds
        with ExitStack() as stack:
            if seconds:
                stack.enter_context(self._restoring.acquire(timeout=seconds))
            while True:
                with suppress(AlreadyRunningError):
                    stack.enter_context(only_daemon(self._folder))
                    break
                if time.monotonic() >= deadline:
                    raise TimeoutError
                time.sleep(0.1)
            yield


def locks_of(config: Config) -> Locks:
    if config.database:
        return AdvisoryLocks(backend(config.data_folder / FILE_NAME, config.database))
    return FileLocks(config.data_folder)


class RestoreLock:
    """Held around everything that a daemon opens. After a stop for a restore, `__exit__` restarts the process."""

    def __init__(self, config: Config) -> None:
        self._locks = locks_of(config)
        self._checks = self._locks.occupy()
        self._restart = False

    def __enter__(self) -> Self:
        next(self._checks)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure or not self._restart:
            return  # the process is ending, and its locks with it
        systemd.expect_restart()
        load_dotenv([])  # left in the environment, what .env gave would outrank later edits to it
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    async def watch(self, signals: AsyncIterator[object], over: anyio.Event) -> None:
        """Sets `over` on a signal, or when a restore asks. After a signal the daemon never restarts."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch_for_restores, over)
            await anext(signals)
            self._restart = False
            over.set()
            tasks.cancel_scope.cancel()

    async def _watch_for_restores(self, over: anyio.Event) -> None:
        while not await in_thread(self._restore_is_waiting):  # noqa: ASYNC110 - another process asks
            await anyio.sleep(POLL_SECONDS)
        log.info("Stepping aside for a restore, to start again after it.")
        self._restart = not over.is_set()
        over.set()

    def _restore_is_waiting(self) -> bool:
        try:
            return next(self._checks)
        except (StoreError, OSError):  # others report an outage; the locks are taken again once it is over
            self._checks = self._locks.occupy()
            return False
