"""Offers one gateway session's events to the host: each chat's in order, its backfill ahead of its live events."""

import math
from collections.abc import MutableMapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import anyio
from cachetools import LRUCache
from pydantic import ValidationError

from adapters.adapter import ConnectionLostError, Host
from adapters.buttons import command_of
from adapters.calls import CallError
from adapters.discord import commands
from adapters.discord.api import Api
from adapters.discord.backfill import backfill, channels_to_read
from adapters.discord.connection import CACHED_EVENTS, REACTION_EVENTS, SETTLED, UNREADABLE, Session
from adapters.discord.payloads import Deleted, Guild, Interaction, Post, Reacted
from adapters.discord.posting import channel_of
from adapters.discord.translate import CHANNEL, Reader
from adapters.locks import Locks
from adapters.message import Deletion, Edit, Event, Malformed

MAX_WAITING_EVENTS = 10_000
LATE_SECONDS = 60
APPLICATION_COMMAND, COMPONENT = 2, 3


class Listener:
    """`direct_chats` gains each DM as it is heard: were `accept` to fail on a first DM, nobody else would know it."""

    def __init__(
        self, api: Api, url: str, bot_id: int, host: Host, since: datetime, direct_chats: MutableMapping[int, None]
    ) -> None:
        self._api, self._host, self._since, self._direct_chats = api, host, since, direct_chats
        self._session = Session(api, url, self._enqueue, partial(host.set_connected, False))
        self.reader = Reader(api, self._session, bot_id)
        self._queue, self._events = anyio.create_memory_object_stream[tuple[object, str, Any]](math.inf)
        self._waiting: dict[object, float] = {}
        """When each event came that is not stored yet, oldest first."""
        self._turns = Locks()
        self._failure: Exception | None = None
        self._tasks = anyio.create_task_group()
        self._unheard_since: dict[int, datetime] = {}
        self._edits: LRUCache[int, datetime | None] = LRUCache(1000)

    async def run(self) -> None:
        with self._queue, self._events:
            async with self._tasks:
                drained = anyio.Event()
                self._tasks.start_soon(self._offer_all, drained)
                try:
                    await self._session.listen()
                except ConnectionLostError:
                    # No backfill would bring back the edits, deletions and commands that are still waiting.
                    self._queue.close()
                    await drained.wait()
                    raise

    def _enqueue(self, name: str, data: Any) -> None:
        """Runs as the socket is read. What it cannot parse comes back as `UNREADABLE`."""
        if name == "READY":
            data = [int(guild["id"]) for guild in data["guilds"]]
        elif name in ("GUILD_CREATE", "GUILD_DELETE"):
            data = Guild.model_validate(data)
        elif name == "MESSAGE_CREATE" and not data.get("guild_id"):
            self._direct_chats[int(data["channel_id"])] = None
        elif name == "INTERACTION_CREATE":
            if data["type"] == COMPONENT and command_of(data["data"]["custom_id"]):
                self._tasks.start_soon(self._offer_press, Interaction.model_validate(data))
            if data["type"] != APPLICATION_COMMAND or data["data"]["name"] not in self._host.commands:
                return
            data = Interaction.model_validate(data), anyio.Event()
            self._tasks.start_soon(commands.answer, self._api, *data)
        if len(self._waiting) >= MAX_WAITING_EVENTS:
            raise ConnectionLostError("Discord's events arrive faster than they can be stored")
        self._waiting[ticket := object()] = anyio.current_time()
        self._queue.send_nowait((ticket, name, data))

    async def _offer_press(self, press: Interaction) -> None:
        """Not through the queue: Discord waits 3 s for the acknowledgement, which a backfill can outlast."""
        for event in await self._read("INTERACTION_CREATE", press):
            await self._host.accept(event)
            await commands.acknowledge(self._api, press, {"type": commands.NOTHING_TO_SHOW})

    async def _offer_all(self, drained: anyio.Event) -> None:
        async with anyio.create_task_group() as chats:
            async for ticket, name, data in self._events:
                if name in (*CACHED_EVENTS, SETTLED):
                    await self._offer(ticket, name, data)  # what follows waits for the backfill
                else:
                    chats.start_soon(self._offer, ticket, name, data)
        drained.set()

    async def _offer(self, ticket: object, name: str, data: Any) -> None:
        if name == "READY":
            known = [channel_of(each) for each in await self._host.conversations() if each.direct]
            self._unheard_since = dict.fromkeys(data, self._since)
            await self._backfill(sorted({*known, *self._direct_chats}), self._since, None)
        elif isinstance(data, Guild):
            await self._guild(data, present=name == "GUILD_CREATE")
        elif name == SETTLED:
            self._host.set_connected(self._session.live)
        elif name == "INTERACTION_CREATE":
            used, accepted = data
            if await self._in_turn(used.channel_id, name, used):
                accepted.set()
        else:
            await self._in_turn(isinstance(data, dict) and data.get("channel_id"), name, data)
        del self._waiting[ticket]
        # Only a backfill would bring back what is still waiting, so the cursor must not pass it.
        oldest = next(iter(self._waiting.values()), math.inf)
        self._host.set_catching_up(anyio.current_time() - oldest > LATE_SECONDS)

    async def _in_turn(self, channel_id: object, name: str, data: Any) -> bool:
        """Whether there was anything to accept."""
        async with self._turns[str(channel_id)]:
            # The next in line wakes before a failure has cancelled it, and must not overtake the event that failed.
            if self._failure:
                raise self._failure
            try:
                for event in (events := await self._read(name, data)):
                    await self._host.accept(event)
            except Exception as error:
                self._failure = error
                raise
        return bool(events)

    async def _read(self, name: str, data: Any) -> Sequence[Event]:
        event: Event | None
        try:
            if name == "MESSAGE_CREATE":
                event = await self.reader.message(Post.model_validate(data))
            elif name == "MESSAGE_UPDATE":
                event = await self._edit(data)
            elif name == "INTERACTION_CREATE":
                event = await self.reader.command(data)
            elif name in REACTION_EVENTS:
                event = await self.reader.reaction(Reacted.model_validate(data), added=name.endswith("ADD"))
            elif name == UNREADABLE:
                event = Malformed(channel=CHANNEL, reason="a gateway event could not be parsed")
            else:
                deleted = Deleted.model_validate(data)
                return [Deletion(channel=CHANNEL, key=str(each)) for each in [deleted.id, *deleted.ids] if each]
        except ValidationError:
            event = Malformed(channel=CHANNEL, reason=f"a {name} event lacks what it should have")
        except CallError as error:
            if not error.final:
                raise
            event = Malformed(channel=CHANNEL, reason=f"the channel of a {name} event is unknown: {error}")
        return [event] if event else []

    async def _edit(self, data: Any) -> Edit | None:
        """A link preview or a pin updates a message too, but leaves the time of its last edit alone."""
        if isinstance(data, dict) and not data.get("edited_timestamp"):
            return None
        post = Post.model_validate(data)
        if self._edits.get(post.id) == post.edited_timestamp or not (message := await self.reader.message(post)):
            return None
        self._edits[post.id] = post.edited_timestamp
        return Edit(message)

    async def _guild(self, guild: Guild, *, present: bool) -> None:
        """A server is backfilled when it arrives, be that at the start, late, or after an outage of its own."""
        if guild.unavailable:
            self._unheard_since.setdefault(guild.id, datetime.now(UTC) - timedelta(minutes=5))
        elif (since := self._unheard_since.pop(guild.id, None)) and present:
            known = await self._host.conversations()
            channel_ids = channels_to_read(guild, self._session.get_guild(guild.id), known, since)
            await self._backfill(channel_ids, since, guild.id)

    async def _backfill(self, channel_ids: list[int], since: datetime, guild_id: int | None) -> None:
        async def offer(post: Any) -> None:
            post = post if isinstance(post, dict) else {}
            await self._in_turn(post.get("channel_id"), "MESSAGE_CREATE", post | {"guild_id": guild_id})

        await backfill(self._api, channel_ids, since, offer)
