"""Hands each chat's events to the host in order: first what was missed, then what is live."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime

import anyio
from pydantic import ValidationError

from adapters.adapter import Host
from adapters.calls import CallError
from adapters.locks import Locks
from adapters.message import Event, Malformed
from adapters.slack.api import Api
from adapters.slack.directory import Directory
from adapters.slack.payloads import Post
from adapters.slack.translate import CHANNEL, address_of, ids_in, is_offered, to_message

log = logging.getLogger(__name__)

Place = tuple[str, str]
"""A chat, and one of its threads or "" for its top level."""
NOWHERE: Place = ("", "")
"""For an event that waits for no chat's history."""

# Slack allows about 50 calls a minute to each of its two history methods. This leaves some for live messages.
BURST, PAUSE_SECONDS = 30, 1.5
ATTEMPTS = 4


class Feed:
    """It lasts for one run. After one failure it accepts nothing, so that no message overtakes the one that failed."""

    def __init__(self, api: Api, directory: Directory, host: Host, since: datetime, urgent: list[Place]) -> None:
        """`urgent` outlives the run. It gains the place where an event could not be accepted, for the next to read."""
        self._api, self._directory, self._host = api, directory, host
        self._since, self._urgent, self._caught_up = since, urgent, False
        self._turns = Locks()
        self._read: set[Place] = set()
        self._failed = anyio.Event()
        self.failure: Exception | None = None

    async def watch(self) -> None:
        """Raises the first failure, wherever it happened."""
        await self._failed.wait()
        self.check()

    def check(self) -> None:
        if self.failure:
            raise self.failure

    async def offer(self, place: Place, ids: Sequence[str], build: Callable[[], Event], *, first: bool = False) -> None:
        """Accepts a live event, or sets `failure`. `first`: nothing can come before it in its conversation."""
        async with anyio.create_task_group() as tasks:
            # The look-ups start now, so that their deadlines do not add up along the queue.
            tasks.start_soon(self._directory.learn, ids)
            async with self._turns[place[0]]:
                try:
                    if not first:
                        await self._catch_up(place)
                    await self._directory.learn(ids)
                    await self._accept(place, build())
                except Exception as error:
                    self._fail(place, error)

    async def backfill(self) -> None:
        """Reads the likeliest places at once, reports the channel connected, and reads the rest at Slack's pace."""
        known = [*self._urgent, *((each.chat_id, each.thread_id) for each in await self._host.conversations())]
        threads = [place for place in dict.fromkeys(known) if place[0] and place[1]]
        chats = [(chat, "") for chat in dict.fromkeys([*(chat for chat, _ in known), *await self._chats()]) if chat]
        async with anyio.create_task_group() as tasks:
            for places in (chats, threads):
                tasks.start_soon(self._sweep, places[:BURST], 0)
        self.check()
        self._host.set_catching_up(True)
        self._host.set_connected(True)
        async with anyio.create_task_group() as tasks:
            for places in (chats, threads):
                tasks.start_soon(self._sweep, places[BURST:], PAUSE_SECONDS)
        self.check()
        self._host.set_catching_up(False)
        self._caught_up = True
        self._urgent.clear()
        self._read.clear()

    async def _chats(self) -> list[str]:
        arguments = {"types": "public_channel,private_channel,mpim,im", "exclude_archived": True}
        try:
            listed = await self._api.pages("users.conversations", "channels", ATTEMPTS, arguments)
        except CallError as error:
            if not error.final:
                raise
            log.warning("%s, so only chats where the bot has talked are backfilled", str(error))
            return []
        return [chat["id"] for chat in listed if not chat.get("is_user_deleted")]

    async def _sweep(self, places: list[Place], pause: float) -> None:
        for place in places:
            if place not in self._read:
                await anyio.sleep(pause)
                async with self._turns[place[0]]:
                    await self._catch_up(place)

    async def _catch_up(self, place: Place) -> None:
        if self._caught_up or place in self._read or not place[0]:
            return
        (chat, thread), since = place, self._since.timestamp()
        for post in await self._history(place, since):
            home = address_of(chat, post).thread_id
            if home not in (thread, post.ts):
                # A reply that was also sent to the channel, or the root of a DM's thread, is read in its own turn.
                if not thread:
                    await self._catch_up((chat, home))
            elif float(post.ts) > since and is_offered(post, self._directory):
                await self._directory.learn(ids_in(post))
                await self._accept(place, to_message(chat, post, self._directory))
            # The top level shows only the root of a thread.
            if not thread and post.latest_reply and float(post.latest_reply) > since:
                await self._catch_up((chat, post.ts))
        self._read.add(place)

    async def _history(self, place: Place, since: float) -> list[Post]:
        try:
            found = await self._api.messages(*place, attempts=ATTEMPTS, oldest=f"{since:.6f}")
        except CallError as error:
            # A server error that outlasts the attempts may be this chat's alone, and must not keep the others waiting.
            if not (error.final or (error.failure == "unknown" and error.code)):
                raise
            log.warning("%s, so the chat %s is not backfilled", str(error), place[0])
            return []
        posts = []
        for each in found:
            try:
                posts.append(Post.model_validate(each))
            except ValidationError:
                await self._accept(place, Malformed(channel=CHANNEL, reason="a message in the history is unreadable"))
        return sorted(posts, key=lambda post: float(post.ts))

    async def _accept(self, place: Place, event: Event) -> None:
        self.check()
        try:
            await self._host.accept(event)
        except Exception as error:
            self._fail(place, error)
            raise

    def _fail(self, place: Place, error: Exception) -> None:
        if self.failure is None:
            self.failure, self._urgent[:] = error, list(dict.fromkeys([place, *self._urgent]))[:BURST]
            self._failed.set()
