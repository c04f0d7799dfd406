"""Keeps a flood in one chat from delaying the others, on a platform that delivers all chats' events in one queue.

Such a platform shows what lies behind a page only once the page is acknowledged, and so stored. The gates take
milliseconds for each message, but storing a page as it is takes little longer than one. So a flooding chat's events are
stored that way, in the overflow, and meet the gates afterwards, a few at a time.
"""

from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from typing import Any

import anyio

from adapters.calls import ending_the_run
from adapters.message import Event
from gateway.store.database import Store
from gateway.store.overflow import ChatEvent, chat_id_of

Accept = Callable[[Event], Coroutine[Any, Any, None]]
MAX_PER_PAGE = 10
"""A chat with more events than this in one page floods. An album has up to ten."""
AT_ONCE = 5
"""So many are taken from the overflow together, and another chat's message may have to wait for them."""
YIELD_SECONDS = 0.25
"""While a flood is still arriving, the overflow is drained only this often: other chats may lie behind the flood."""
MAX_WAITING = 50_000
"""With so many in a channel's overflow, further pages wait on the platform."""


class Floods:
    """Owns one channel's overflow, for as long as a connection lasts. After any error, make a new one."""

    def __init__(self, channel: str, store: Store, accept: Accept, waiting: Mapping[str, int]) -> None:
        """`waiting` is how many events the overflow holds, by chat."""
        self._channel = channel
        self._store = store
        self._accept = accept
        self._waiting = Counter(waiting)
        self._changed = anyio.Event()
        self._is_arriving = False

    async def accept_page(self, events: Sequence[Event]) -> None:
        """Returns once all are on disk. Calls must not overlap."""
        while self._waiting.total() >= MAX_WAITING:
            await self._changed.wait()
        in_page = Counter(chat_id_of(each) for each in events if isinstance(each, ChatEvent))
        flooding = {chat: count for chat, count in in_page.items() if count > MAX_PER_PAGE or chat in self._waiting}
        self._is_arriving = any(count > MAX_PER_PAGE for count in in_page.values())
        later: list[ChatEvent] = []
        at_once: list[Event] = []
        for event in events:
            if isinstance(event, ChatEvent) and chat_id_of(event) in flooding:
                later.append(event)
            else:
                at_once.append(event)
        await self._accept_together(at_once)
        if later:
            await self._store.run(lambda tx: tx.overflow.add(self._channel, later))
            self._waiting.update(flooding)
            self._announce_change()

    async def drain(self) -> None:
        """Takes in what waits, with the chats taking turns, until it is cancelled."""
        while True:
            while not self._waiting:
                await self._changed.wait()
            for chat_id in list(self._waiting):
                if self._is_arriving:
                    self._is_arriving = False
                    await anyio.sleep(YIELD_SECONDS)
                await self._take_oldest(chat_id)

    async def _take_oldest(self, chat_id: str) -> None:
        """After a crash they may be offered again, as the platform itself would offer them."""
        count = min(self._waiting[chat_id], AT_ONCE)
        events = await self._store.run(lambda tx: tx.overflow.oldest(self._channel, chat_id, count), durable=False)
        await self._accept_together(events.values())
        await self._store.run(lambda tx: tx.overflow.remove(events), durable=False)
        self._waiting -= Counter({chat_id: count})  # not by how many were found, since some may have been erased
        self._announce_change()

    async def _accept_together(self, events: Iterable[Event]) -> None:
        """They share transactions. Tasks begin in the order in which they were started, which keeps the events'."""
        with ending_the_run():
            async with anyio.create_task_group() as tasks:
                for event in events:
                    tasks.start_soon(self._accept, event)

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()
