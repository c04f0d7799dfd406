"""Takes things in the order in which they came. Whoever is first in line takes those behind it along."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

import anyio.lowlevel

MOST_AT_ONCE = 100
Item = TypeVar("Item")


@dataclass(eq=False)
class _Place(Generic[Item]):
    item: Item
    called: anyio.Event = field(default_factory=anyio.Event)
    over: bool = False
    error: Exception | None = None


class BatchQueue(Generic[Item]):
    def __init__(self, take: Callable[[Sequence[Item]], Awaitable[int]]) -> None:
        """`take` deals with the first item and any number after it, and says how many."""
        self._take, self._places = take, deque[_Place[Item]]()

    async def wait(self, item: Item) -> None:
        """Returns once it has been taken. An error is raised to all who wait, so that none overtakes what failed."""
        self._places.append(place := _Place(item))
        try:
            await (anyio.lowlevel.checkpoint() if len(self._places) == 1 else place.called.wait())
            if not place.over:
                await self._lead()
        finally:
            if not place.over:
                self._places.remove(place)
            if self._places:
                self._places[0].called.set()
        if place.error:
            raise place.error

    async def _lead(self) -> None:
        first, failure = list(islice(self._places, MOST_AT_ONCE)), None
        try:
            served = first[: await self._take([each.item for each in first])]
        except Exception as error:
            served, failure = list(self._places), error
        for each in served:
            if each in self._places:  # unless it was cancelled meanwhile
                self._places.remove(each)
            each.over, each.error = True, failure
            each.called.set()
