"""Reads what was written in Slack while the daemon was not listening, and puts it ahead of each chat's live events."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import anyio
from pydantic import ValidationError

from adapters.adapter import Host
from adapters.calls import CallError
from adapters.feed import Feed, Step
from adapters.message import Event, Malformed
from adapters.slack.api import Api
from adapters.slack.directory import Directory
from adapters.slack.payloads import Post
from adapters.slack.translate import CHANNEL, ids_in, is_offered, thread_of, to_message

log = logging.getLogger(__name__)

# Slack allows about 50 calls a minute to each of its two history methods. This leaves some for live messages.
BURST = 30
PAUSE_SECONDS = 1.5
ATTEMPTS = 4


@dataclass(frozen=True, slots=True)
class Place:
    """A history that Slack lists separately: one of a chat's threads, or its top level."""

    chat: str
    thread: str = ""


NOWHERE = Place("")
"""For an event that waits for no chat's history."""


class Backfill:
    """Lasts for one run, and knows which places it has read.

    `urgent` outlives the run. It gains each place where an event could not be stored, which the next run reads first.
    """

    def __init__(self, api: Api, directory: Directory, host: Host, since: datetime, urgent: list[Place]) -> None:
        self.feed = Feed()
        self._api = api
        self._directory = directory
        self._host = host
        self._since = since.timestamp()
        self._urgent = urgent
        self._read: set[Place] = set()
        self._finished = False

    async def offer(
        self,
        place: Place,
        ids: Sequence[str],
        build: Callable[[], Event | None],
        *,
        post: Post | None = None,
        skip_history: bool = False,
    ) -> None:
        """Stores a live event after its place's history. A failure is not raised, but left with `feed`.

        `build` is called once `ids`, and those in `post`, have been looked up. The post is decoded only in its chat's
        turn, so that a flood of large ones is not all decoded ahead of other chats' events.
        """

        async def store() -> None:
            if not skip_history:
                await self._catch_up(place)
            await self._directory.learn([place.chat, *ids_in(post)] if post else ids)
            if event := build():
                await self._host.accept(event)

        async with anyio.create_task_group() as tasks:
            # The look-ups start now, so that their deadlines do not add up along the queue.
            tasks.start_soon(self._directory.learn, ids)
            try:
                await self.feed.offer(Step(place.chat, store))
            except Exception:
                self._urgent[:] = list(dict.fromkeys([*self._urgent, place]))[-BURST:]

    async def run(self) -> None:
        """Reads the likeliest places at once, reports the channel connected, and reads the rest at Slack's pace."""
        known = [*self._urgent, *(Place(each.chat_id, each.thread_id) for each in await self._host.conversations())]
        threads = [place for place in dict.fromkeys(known) if place.chat and place.thread]
        chat_ids = dict.fromkeys([*(place.chat for place in known), *await self._chats()])
        chats = [Place(chat) for chat in chat_ids if chat]
        await self._read_side_by_side(chats[:BURST], threads[:BURST], pause=0)
        self._host.set_catching_up(True)
        self._host.set_connected(True)
        await self._read_side_by_side(chats[BURST:], threads[BURST:], pause=PAUSE_SECONDS)
        self._host.set_catching_up(False)
        self._finished = True
        self._urgent.clear()
        self._read.clear()

    async def _read_side_by_side(self, chats: list[Place], threads: list[Place], *, pause: float) -> None:
        """Chats and threads are read by different methods, each with a rate limit of its own."""
        async with anyio.create_task_group() as tasks:
            for places in (chats, threads):
                steps = (Step(each.chat, partial(self._catch_up, each)) for each in places if each not in self._read)
                tasks.start_soon(partial(self.feed.backfill, steps, pause=pause))
        self.feed.raise_failure()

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

    async def _catch_up(self, place: Place) -> None:
        if self._finished or place in self._read or place == NOWHERE:
            return
        for post in await self._history(place):
            home = thread_of(place.chat, post, self._directory)
            if home not in (place.thread, post.ts):
                # A reply that was also sent to the channel, or the root of a DM's thread, is read with its own place.
                if not place.thread:
                    await self._catch_up(Place(place.chat, home))
            elif float(post.ts) > self._since and is_offered(post, self._directory):
                await self._directory.learn([place.chat, *ids_in(post)])
                await self._host.accept(to_message(place.chat, post, self._directory))
            # The top level shows only the root of a thread.
            if not place.thread and post.latest_reply and float(post.latest_reply) > self._since:
                await self._catch_up(Place(place.chat, post.ts))
        self._read.add(place)

    async def _history(self, place: Place) -> list[Post]:
        try:
            found = await self._api.messages(place.chat, place.thread, attempts=ATTEMPTS, oldest=f"{self._since:.6f}")
        except CallError as error:
            # A server error that outlasts the attempts may be this chat's alone, and must not keep the others waiting.
            if not (error.final or (error.failure == "unknown" and error.code)):
                raise
            log.warning("%s, so the chat %s is not backfilled", str(error), place.chat)
            return []
        posts = []
        for each in found:
            try:
                posts.append(Post.model_validate(each))
            except ValidationError:
                await self._host.accept(Malformed(channel=CHANNEL, reason="a message in the history is unreadable"))
        return sorted(posts, key=lambda post: float(post.ts))
