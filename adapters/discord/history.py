"""Reads a Discord channel's history on request, and works out who may read it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

import anyio
from discord.utils import time_snowflake
from pydantic import BaseModel, ValidationError

from adapters.adapter import ConnectionLostError
from adapters.calls import CallError
from adapters.discord.api import Api
from adapters.discord.backfill import PAGE
from adapters.discord.payloads import WRITTEN_TYPES, Member, Post
from adapters.discord.permissions import PRIVATE_THREAD, READ, WRITE, Room, Server
from adapters.discord.posting import channel_of
from adapters.discord.translate import CHANNEL, Translator
from adapters.history import MOST_THREADS, READ_SECONDS, History, Location, Posted, Transcript, latest_of
from adapters.message import Address, Message, Sender

Model = TypeVar("Model", bound=BaseModel)
MOST_PAGES = 5
_LINK = re.compile(r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(?:\d+|@me)/(\d{1,20})(?:/(\d{1,20}))?")
_ID = re.compile(r"(?:<?#)?(\d{15,20})>?")


@dataclass(frozen=True)
class DiscordHistory(History):
    """Roles and overwrites are asked for anew each time, since a daemon that does not listen has no cache of them."""

    api: Api
    translator: Callable[[], Translator]
    """Each gateway session has its own."""
    bot_id: int

    async def locate(self, reference: str, here: Address) -> Location | None:
        if link := _LINK.search(reference):
            return Location(place=_place(await self._room(int(link[1]))), message_id=link[2] or "")
        if found := _ID.fullmatch(reference):
            return Location(place=_place(await self._room(int(found[1]))))
        own = (await self._room(channel_of(here))).guild_id
        servers = [own] if own else [int(each["id"]) for each in await self.api.read("/users/@me/guilds")][:10]
        name = reference.removeprefix("#").casefold()
        named = [
            room
            for server in servers
            for room in _all(Room, await self.api.read("/guilds/{guild_id}/channels", guild_id=server))
            if (room.name or "").casefold() == name and (room.has_messages or room.type == 15)
        ]
        return Location(place=_place(named[0])) if len(named) == 1 else None

    async def is_member(self, place: Address, user_id: str) -> bool:
        return await self._is_granted(READ, place, user_id)

    async def may_post(self, place: Address, user_id: str) -> bool:
        return await self._is_granted(WRITE, place, user_id)

    async def _is_granted(self, wanted: int, place: Address, user_id: str) -> bool:
        room = await self._room(int(place.chat_id))
        if room.guild_id is None or not user_id.isdecimal():
            return False
        ids = {"user_id": int(user_id)}
        try:
            found = await self.api.read("/guilds/{guild_id}/members/{user_id}", None, guild_id=room.guild_id, **ids)
            if await self._is_private_thread(place):
                path = "/channels/{channel_id}/thread-members/{user_id}"
                await self.api.read(path, None, channel_id=channel_of(place), **ids)
        except CallError as error:
            if error.final:
                return False
            raise
        return (await self._server(room.guild_id)).grants(wanted, room, int(user_id), _one(Member, found).roles)

    async def is_visible_to_all(self, place: Address, audience: Address) -> bool:
        if place.thread_id != audience.thread_id and await self._is_private_thread(place):
            return False
        source = await self._room(int(place.chat_id))
        here = source if audience.chat_id == place.chat_id else await self._room(int(audience.chat_id))
        if source.guild_id is None or source.guild_id != here.guild_id:
            return False
        return await anyio.to_thread.run_sync((await self._server(source.guild_id)).all_can_read, source, here)

    async def readers(self, place: Address) -> Sequence[Sender] | None:
        return None

    async def read(self, place: Address, since: datetime | None, until: datetime | None, limit: int) -> Transcript:
        deadline = anyio.current_time() + READ_SECONDS
        room = await self._room(channel_of(place))
        top, has_older = await self._posts(room.id, since, until, limit) if room.has_messages else ([], False)
        threads = [] if room.is_thread else await self._threads(room, top, since)
        posted = {post.id: [self._posted(post, room)] for post in top if post.type in WRITTEN_TYPES}
        unread = len(threads)
        with anyio.CancelScope(deadline=deadline), suppress(CallError):
            for thread in threads[:MOST_THREADS]:
                replies, is_cut = await self._posts(thread.id, since, until, limit)
                # A thread has the id of the message that it was opened on. Without that, its first post heads it.
                group = posted.setdefault(thread.id, [])
                for reply in replies:
                    if reply.type in WRITTEN_TYPES:
                        group.append(self._posted(reply, thread, is_reply=bool(group)))
                unread -= not is_cut
        posts = [each for _, group in sorted(posted.items()) for each in group]
        oldest = top[0].timestamp if has_older else None
        return latest_of(Transcript(posts=posts, complete_after=oldest, unread_threads=unread), limit)

    async def message(self, location: Location) -> Posted | None:
        room = await self._room(channel_of(location.place))
        try:
            path = "/channels/{channel_id}/messages/{id}"
            found = await self.api.read(path, channel_id=room.id, id=int(location.message_id))
        except CallError as error:
            if error.code == 404:
                return None
            raise
        return self._posted(_one(Post, found), room)

    async def _posts(
        self, channel_id: int, since: datetime | None, until: datetime | None, limit: int
    ) -> tuple[list[Post], bool]:
        """Oldest first, and whether the span holds older ones."""
        start = time_snowflake(since) if since else 0
        bound = {"before": max(time_snowflake(until, high=True), 0)} if until else {}
        posts: list[Post] = []
        for _ in range(MOST_PAGES):
            page = _all(Post, await self.api.history(channel_id, limit=PAGE, **bound))
            posts = [post for post in page if post.id >= start] + posts
            if len(page) < PAGE or page[0].id < start:
                return posts, False
            if len(posts) >= limit:
                break
            bound = {"before": page[0].id}
        return posts, True

    async def _threads(self, room: Room, top: list[Post], since: datetime | None) -> list[Room]:
        """Its public threads that have posts in the span, the latest first."""
        if room.guild_id is None:
            return []
        listed = (await self.api.read("/guilds/{guild_id}/threads/active", guild_id=room.guild_id))["threads"]
        with suppress(CallError):  # a voice channel has no threads to list
            archived = await self.api.read("/channels/{channel_id}/threads/archived/public", channel_id=room.id)
            listed += archived["threads"]
        start = time_snowflake(since) if since else top[0].id if top else 0
        threads = [
            each
            for each in _all(Room, listed)
            if each.parent_id == room.id and each.type != PRIVATE_THREAD and (each.last_message_id or 0) >= start
        ]
        return sorted(threads, key=lambda each: -(each.last_message_id or 0))

    def _posted(self, post: Post, room: Room, *, is_reply: bool = False) -> Posted:
        quote = self.translator().quote("earlier", post, room.guild_id)
        message = Message(
            key=str(post.id),
            id=str(post.id),
            address=_place(room),
            sender=quote.sender,
            text=quote.text,
            sent_at=post.timestamp,
            attachments=quote.attachments,
        )
        link = f"https://discord.com/channels/{room.guild_id or '@me'}/{room.id}/{post.id}"
        return Posted(message=message, link=link, is_reply=is_reply, is_own=post.author.id == self.bot_id)

    async def _is_private_thread(self, place: Address) -> bool:
        return bool(place.thread_id) and (await self._room(channel_of(place))).type == PRIVATE_THREAD

    async def _room(self, channel_id: int) -> Room:
        return _one(Room, await self.api.read("/channels/{channel_id}", channel_id=channel_id))

    async def _server(self, guild_id: int) -> Server:
        return _one(Server, await self.api.read("/guilds/{guild_id}", guild_id=guild_id))


def _place(room: Room) -> Address:
    parent_id = room.parent_id if room.is_thread else None
    return Address(
        channel=CHANNEL,
        chat_id=str(parent_id or room.id),
        thread_id=str(room.id) if parent_id else "",
        direct=room.guild_id is None,
        route={"guild": str(room.guild_id or 0)},
    )


def _one(model: type[Model], found: Any) -> Model:
    try:
        return model.model_validate(found)
    except ValidationError:
        raise ConnectionLostError("Discord's answer could not be read") from None


def _all(model: type[Model], found: list[Any]) -> list[Model]:
    return [_one(model, each) for each in found]
