"""Keeps webhook events in order, on platforms that seldom post one twice."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence

import anyio

from adapters.adapter import ConnectionLostError, Host

CHECK_SECONDS = 60
BACKFILL_PATIENCE_SECONDS = 10
MAX_WAITING = 1000

Offer = Callable[[], Awaitable[None]]
"""Hands one event to the host. It may be called again after it has failed."""


class Arrivals:
    """An event that could not be stored stays first in line, in memory, so later ones cannot overtake it."""

    def __init__(self, *, backfills: bool) -> None:
        self._backfills = backfills
        self._waiting: deque[Offer] = deque()
        self._offered = 0
        self._turn = anyio.Lock()
        self._caught_up = anyio.Event()
        self._failed = anyio.Event()

    async def take(self, offers: Sequence[Offer]) -> bool:
        """True once all of them are stored, and so may be acknowledged."""
        if len(self._waiting) >= MAX_WAITING:
            return False
        self._waiting.extend(offers)
        last = self._offered + len(self._waiting)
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
        return True

    async def serve(self, host: Host, check: Callable[[], Awaitable[None]]) -> None:
        """An adapter's `run`. With no socket to watch, `check` asks the platform, at once and then at intervals."""
        self._failed = anyio.Event()
        try:
            while not self._failed.is_set():
                await check()
                await self._offer_up_to(self._offered + len(self._waiting))
                self._caught_up.set()
                host.set_connected(True)
                with anyio.move_on_after(CHECK_SECONDS):
                    await self._failed.wait()
            raise ConnectionLostError("a webhook's event could not be stored")
        finally:
            if self._caught_up.is_set():
                self._caught_up = anyio.Event()
            host.set_connected(False)

    async def _offer_up_to(self, last: int) -> None:
        async with self._turn:
            while self._offered < last:
                await self._waiting[0]()
                self._waiting.popleft()
                self._offered += 1
