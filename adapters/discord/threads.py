"""Opens a thread on a question. A thread has the id of its first message, so its address is known before it exists.

It is opened only when the bot first shows something there, and so never for a message that the gates drop silently.
"""

import logging
import re
from dataclasses import replace
from itertools import takewhile

from cachetools import LRUCache
from discord.http import Route

from adapters.calls import CallError
from adapters.discord.api import Api, RefusedError
from adapters.discord.posting import MESSAGES
from adapters.locks import Locks
from adapters.message import Address

log = logging.getLogger(__name__)
OPENS_THREAD = "opens_thread"
ALREADY_OPEN = 160004
ARCHIVE_MINUTES = 1440
LONGEST_NAME = 60
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’,、，-][^\W\d_]+)*[,.?!？。！]?")


class Threads:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._locks = Locks()
        self._is_open: LRUCache[str, bool] = LRUCache(5000)

    async def opened(self, address: Address) -> Address:
        """Where to post: the thread, or the channel if Discord refuses one. Raises `CallError` if that is unknown."""
        if OPENS_THREAD not in address.route:
            return address
        async with self._locks[address.thread_id]:
            if address.thread_id not in self._is_open:
                self._is_open[address.thread_id] = await self._open(int(address.chat_id), int(address.thread_id))
            if self._is_open[address.thread_id]:
                # The question stands in the channel, and a post in the thread cannot be a reply to it.
                return replace(address, route=address.lasting_route)
        return replace(address, thread_id="")

    async def _open(self, channel_id: int, message_id: int) -> bool:
        try:
            question = await self._api.read(MESSAGES + "/{id}", channel_id=channel_id, id=message_id)
            if not question.get("thread"):
                route = Route("POST", MESSAGES + "/{id}/threads", channel_id=channel_id, id=message_id)
                name = thread_name(question["content"]) or "💬"
                await self._api.request(route, json={"name": name, "auto_archive_duration": ARCHIVE_MINUTES})
        except CallError as error:
            if not error.final:
                raise
            if isinstance(error, RefusedError) and error.number == ALREADY_OPEN:
                return True
            log.warning("Discord opened no thread, so the answer goes to the channel: %s", error)
            return await self._exists(message_id)
        return True

    async def _exists(self, thread_id: int) -> bool:
        """A thread outlives its first message."""
        try:
            await self._api.read("/channels/{channel_id}", channel_id=thread_id)
        except CallError as error:
            if not error.final:
                raise
            return False
        return True


def thread_name(question: str) -> str:
    """Its first words, up to any number, address or code: a name outlives the message if that is edited or deleted."""
    words = re.sub(r"^>>>|<[@#][!&]?\d+>[,:]?", " ", question).split()
    name = " ".join(takewhile(_PLAIN_WORD.fullmatch, words))
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
