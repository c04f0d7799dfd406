"""Keeps each chat's webhook events in order, on platforms that seldom post one twice."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence

import anyio

from adapters.adapter import ConnectionLostError, Host
from adapters.calls import ending_the_run
from adapters.locks import Locks

CHECK_SECONDS = 60
BACKFILL_PATIENCE_SECONDS = 10
MAX_WAITING, MAX_WAITING_IN_ALL = 1000, 10_000

VisibleTools = Callable[[], Awaitable[None]]
"""Hands one event to the host. It may be called again after it has failed."""


class Arrivals:
    """An event that could not be stored stays first in its chat's line, in memory, so later ones cannot overtake it."""

    def __init__(self, *, backfills: bool) -> None:
        self._backfills = backfills
        self._waiting: dict[str, deque[VisibleTools]] = {}
        self._turns = Locks()
        self._caught_up = anyio.Event()
        self._failed = anyio.Event()

    async def take(self, offers: Sequence[VisibleTools], chats: Sequence[str] = ()) -> bool:
        """True once all of them are stored, and so may be acknowledged. `chats` names the chat of each."""
        if sum(map(len, self._waiting.values())) >= MAX_WAITING_IN_ALL:
            return False
        full = {chat for chat in chats or [""] if len(self._waiting.get(chat, ())) >= MAX_WAITING}
        last: dict[str, VisibleTools] = {}
        for chat, offer in zip(chats or [""] * len(offers), offers, strict=True):
            if chat not in full:
                self._waiting.setdefault(chat, deque()).append(offer)
                last[chat] = offer
        if self._backfills:
            with anyio.move_on_after(BACKFILL_PATIENCE_SECONDS) as patience:
                await self._caught_up.wait()
            if patience.cancelled_caught:
                return False
        try:
            await self._offer_up_to(last)
        except Exception:
            self._failed.set()
            raise
        return not full

    async def serve(self, host: Host, check: Callable[[], Awaitable[None]]) -> None:
        """An adapter's `run`. With no socket to watch, `check` asks the platform, at once and then at intervals."""
        self._failed = anyio.Event()
        try:
            while not self._failed.is_set():
                await check()
                await self._offer_up_to({chat: line[-1] for chat, line in self._waiting.items()})
                self._caught_up.set()
                host.set_connected(True)
                with anyio.move_on_after(CHECK_SECONDS):
                    await self._failed.wait()
            raise ConnectionLostError("a webhook's event could not be stored")
        finally:
            if self._caught_up.is_set():
                self._caught_up = anyio.Event()
            host.set_connected(False)

    async def _offer_up_to(self, last: dict[str, VisibleTools]) -> None:
        with ending_the_run():
            async with anyio.create_task_group() as tasks:
                for chat, offer in last.items():
                    tasks.start_soon(self._offer_in, chat, offer)

    async def _offer_in(self, chat: str, last: VisibleTools) -> None:
        async with self._turns[chat]:
            while (line := self._waiting.get(chat)) and last in line:
                await line[0]()
                line.popleft()
                if not line:
                    del self._waiting[chat]
