"""A first-in, first-out queue that handles its items in batches: the first waiter does the work for those behind it."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

import anyio.lowlevel

MAX_BATCH = 100
Item = TypeVar("Item")


@dataclass(eq=False)
class _Waiter(Generic[Item]):
    item: Item
    woken: anyio.Event = field(default_factory=anyio.Event)
    done: bool = False
    error: Exception | None = None


class BatchQueue(Generic[Item]):
    def __init__(self, take: Callable[[Sequence[Item]], Awaitable[int]]) -> None:
        """`take` deals with the first item and any number after it, and says how many."""
        self._take = take
        self._waiters: deque[_Waiter[Item]] = deque()

    async def wait(self, item: Item) -> None:
        """Returns once it has been taken. An error is raised to all who wait, so that none overtakes what failed."""
        waiter = _Waiter(item)
        self._waiters.append(waiter)
        try:
            await (anyio.lowlevel.checkpoint() if len(self._waiters) == 1 else waiter.woken.wait())
            if not waiter.done:
                await self._take_batch()
        finally:
            if not waiter.done:
                self._waiters.remove(waiter)
            if self._waiters:
                self._waiters[0].woken.set()
        if waiter.error:
            raise waiter.error

    async def _take_batch(self) -> None:
        first = list(islice(self._waiters, MAX_BATCH))
        failure = None
        try:
            served = first[: await self._take([each.item for each in first])]
        except Exception as error:
            served = list(self._waiters)
            failure = error
        for each in served:
            if each in self._waiters:  # unless it was cancelled meanwhile
                self._waiters.remove(each)
            each.done = True
            each.error = failure
            each.woken.set()
