"""Workers as tasks of this process: one for each key, which does that key's work in order."""

import contextvars
import sys
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import Generic, TypeVar

import anyio
from anyio.abc import TaskGroup

from gateway.common.repeating import every, log_and_pause

SWEEP_SECONDS = 1
Key = TypeVar("Key", bound=Hashable)


class Workers(Generic[Key]):
    """The database is the queue. A sweep each second finds what a restart, a failure or a command has left there.

    `wake` only saves the wait for the next sweep.
    """

    def __init__(
        self,
        step: Callable[[Key], Awaitable[bool]],
        waiting: Callable[[], Awaitable[Iterable[Key]]],
        at_once: int = sys.maxsize,
    ) -> None:
        """`step` does a key's next piece of work, and says whether there may be more. Past `at_once`, steps queue."""
        self._step = step
        self._waiting = waiting
        self._slots = anyio.Semaphore(at_once, fast_acquire=True)
        self._tasks: TaskGroup | None = None
        self._woken: dict[Key, bool] = {}

    async def run(self) -> None:
        self._context = contextvars.copy_context()
        async with anyio.create_task_group() as self._tasks:
            try:
                await every(SWEEP_SECONDS, self.sweep, "Looking for work")
            finally:
                self._tasks = None

    def wake(self, key: Key) -> None:
        if self._tasks:
            if key not in self._woken:
                # Not in the caller's context, which may hold the caller's claim on another job.
                self._context.copy().run(self._tasks.start_soon, self._work_on, key)
            self._woken[key] = True

    async def sweep(self) -> None:
        try:
            for key in await self._waiting():
                self.wake(key)
        except Exception as error:
            await log_and_pause(error)

    async def _work_on(self, key: Key) -> None:
        try:
            while self._woken[key]:
                async with self._slots:
                    self._woken[key] = False
                    if await self._step(key):
                        self._woken[key] = True
        except Exception as error:
            await log_and_pause(error)
        finally:
            del self._woken[key]
