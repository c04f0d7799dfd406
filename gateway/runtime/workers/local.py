"""Lanes as tasks of this process: one at a time within a lane, and lanes side by side."""

import contextvars
import sys
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import Generic, TypeVar

import anyio
from anyio.abc import TaskGroup

from gateway.common.repeating import every, rest

SWEEP_SECONDS = 1
Key = TypeVar("Key", bound=Hashable)


class Workers(Generic[Key]):
    """The database is the queue. `wake` only spares the wait for a sweep, which finds whatever a restart, a failure
    or a command in another process has left there."""

    def __init__(
        self,
        step: Callable[[Key], Awaitable[bool]],
        waiting: Callable[[], Awaitable[Iterable[Key]]],
        at_once: int = sys.maxsize,
    ) -> None:
        """`step` does a lane's next piece of work, and says whether there may be more. Past `at_once`, steps queue."""
        self._step, self._waiting, self._room = step, waiting, anyio.Semaphore(at_once, fast_acquire=True)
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
                # Not in the waker's context, which may hold its claim on other work.
                self._context.copy().run(self._tasks.start_soon, self._drive, key)
            self._woken[key] = True

    async def sweep(self) -> None:
        try:
            for key in await self._waiting():
                self.wake(key)
        except Exception as error:
            await rest(error)

    async def _drive(self, key: Key) -> None:
        try:
            while self._woken[key]:
                async with self._room:
                    self._woken[key] = False
                    if await self._step(key):
                        self._woken[key] = True
        except Exception as error:
            await rest(error)
        finally:
            del self._woken[key]
