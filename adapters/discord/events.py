"""Offers one gateway session's events to the host: each chat's in order, its backfill ahead of its live events."""

import math
from collections.abc import MutableMapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime, timedelta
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
from adapters.discord.backfill import channels_to_read, missed_posts
from adapters.discord.commands import SlashCommand
from adapters.discord.connection import CACHED_EVENTS, PLACE_DELETIONS, REACTION_EVENTS, SETTLED, UNREADABLE, Session
from adapters.discord.payloads import Channel, Deleted, Guild, Interaction, Post, Reacted
from adapters.discord.posting import channel_of
from adapters.discord.settings import DiscordSettings
from adapters.discord.translate import CHANNEL, Translator, to_chat_deletion
from adapters.feed import Feed, Step
from adapters.message import Deletion, Edit, Event, Malformed

MAX_WAITING_EVENTS = 10_000
LATE_SECONDS = 60
BACKFILL_READERS = 4
APPLICATION_COMMAND = 2
COMPONENT = 3


@dataclass(eq=False, frozen=True, slots=True)
class Received:
    """A gateway event, by Discord's name for it."""

    name: str
    data: Any


class Listener:
    """Lasts for one gateway session.

    `direct_chats` gains each DM as it is heard. Discord does not list a bot's DMs, so after a failure to store a first
    DM nothing else would know where to backfill.
    """

    def __init__(
        self,
        api: Api,
        settings: DiscordSettings,
        bot_id: int,
        host: Host,
        since: datetime,
        direct_chats: MutableMapping[int, None],
        feed: Feed,
    ) -> None:
        self._api = api
        self._host = host
        self._since = since
        self._direct_chats = direct_chats
        self._feed = feed
        self._session = Session(api, settings.gateway_url, self._enqueue, partial(host.set_connected, False))
        self.translator = Translator(api, self._session, bot_id, open_threads=settings.open_threads)
        self._queue, self._events = anyio.create_memory_object_stream[Received](math.inf)
        self._waiting: dict[Received, float] = {}
        """The events that are not stored yet and when each came, oldest first."""
        self._tasks = anyio.create_task_group()
        self._ended = False
        self._unheard_since: dict[int, datetime] = {}
        """The servers that still need a backfill, and from when."""
        self._edits: LRUCache[int, datetime | None] = LRUCache(1000)

    async def run(self) -> None:
        with self._queue, self._events:
            try:
                async with self._tasks:
                    await self._listen()
            finally:
                self._ended = True

    async def _listen(self) -> None:
        drained = anyio.Event()
        self._tasks.start_soon(self._handle_all, drained)
        try:
            await self._session.listen()
        except ConnectionLostError:
            # No backfill would bring back the edits, deletions and commands that are still waiting.
            self._queue.close()
            await drained.wait()
            raise

    def _enqueue(self, name: str, data: Any) -> None:
        """Runs as the socket is read. If it cannot parse the event, the session calls it again with `UNREADABLE`."""
        if name == "READY":
            data = [int(guild["id"]) for guild in data["guilds"]]
        elif name in ("GUILD_CREATE", "GUILD_DELETE"):
            data = Guild.model_validate(data)
        elif name == "MESSAGE_CREATE" and not data.get("guild_id"):
            self._direct_chats[int(data["channel_id"])] = None
        elif name == "INTERACTION_CREATE":
            if data["type"] == COMPONENT and command_of(data["data"]["custom_id"]):
                self._tasks.start_soon(self._offer_press, Interaction.model_validate(data))
            ours = {*self._host.commands, *commands.WITH_AN_ARGUMENT}
            if data["type"] != APPLICATION_COMMAND or data["data"]["name"] not in ours:
                return
            data = SlashCommand(Interaction.model_validate(data))
            self._tasks.start_soon(commands.give_receipt, self._api, data)
        if len(self._waiting) >= MAX_WAITING_EVENTS:
            raise ConnectionLostError("Discord's events arrive faster than they can be stored")
        received = Received(name, data)
        self._waiting[received] = anyio.current_time()
        self._queue.send_nowait(received)

    async def _offer_press(self, press: Interaction) -> None:
        """Skips the queue: Discord waits 3 s for the acknowledgement, and a backfill can take longer."""
        for event in await self._translate("INTERACTION_CREATE", SlashCommand(press)):
            await self._host.accept(event)
            await commands.acknowledge_press(self._api, press)

    async def _handle_all(self, drained: anyio.Event) -> None:
        async with anyio.create_task_group() as chats:
            async for received in self._events:
                if received.name in (*CACHED_EVENTS, SETTLED):
                    await self._handle(received)  # These start backfills, for which later events must wait.
                else:
                    chats.start_soon(self._handle, received)
        drained.set()

    async def _handle(self, received: Received) -> None:
        name = received.name
        data = received.data
        if name == "READY":
            known = [channel_of(each) for each in await self._host.conversations() if each.direct]
            self._unheard_since = dict.fromkeys(data, self._since)
            await self._backfill(sorted({*known, *self._direct_chats}), self._since, None)
        elif isinstance(data, Guild):
            await self._on_guild(data, present=name == "GUILD_CREATE")
        elif name == SETTLED:
            self._host.set_connected(self._session.live)
        elif isinstance(data, SlashCommand):
            await self._feed.offer(Step(str(data.interaction.channel_id), partial(self._store_command, data)))
        else:
            field = "id" if name in PLACE_DELETIONS else "channel_id"
            chat = str(data.get(field)) if isinstance(data, dict) else ""
            await self._feed.offer(Step(chat, partial(self._store, name, data)))
        del self._waiting[received]
        # Only a backfill would bring back what is still waiting, so the cursor must not pass it.
        oldest = next(iter(self._waiting.values()), math.inf)
        self._host.set_catching_up(anyio.current_time() - oldest > LATE_SECONDS)

    async def _store(self, name: str, data: Any) -> None:
        for event in await self._translate(name, data):
            await self._host.accept(event)
            if isinstance(event, Edit):
                self._edits[int(event.message.id)] = Post.model_validate(data).edited_timestamp

    async def _store_command(self, command: SlashCommand) -> None:
        if self._ended:
            return  # Its sender has been told to try again.
        await command.acknowledged.wait()
        for event in () if command.is_duplicate else await self._translate("INTERACTION_CREATE", command):
            await self._host.accept(event)
        command.accepted.set()

    async def _translate(self, name: str, data: Any) -> Sequence[Event]:
        event: Event | None
        try:
            if name == "MESSAGE_CREATE":
                event = await self.translator.message(Post.model_validate(data))
            elif name == "MESSAGE_UPDATE":
                event = await self._translate_update(data)
            elif name == "INTERACTION_CREATE":
                event = await self.translator.command(data.interaction, data.receipt_id)
            elif name in REACTION_EVENTS:
                event = await self.translator.reaction(Reacted.model_validate(data), added=name.endswith("ADD"))
            elif name in PLACE_DELETIONS:
                event = to_chat_deletion(Channel.model_validate(data))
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

    async def _translate_update(self, data: Any) -> Event | None:
        """A link preview or a pin updates a message too, but leaves the time of its last edit alone."""
        if isinstance(data, dict) and not data.get("edited_timestamp"):
            return None
        post = Post.model_validate(data)
        return None if self._edits.get(post.id) == post.edited_timestamp else await self.translator.edit(post)

    async def _on_guild(self, guild: Guild, *, present: bool) -> None:
        """A server is backfilled when it arrives, be that at the start, late, or after an outage of its own."""
        if guild.unavailable:
            self._unheard_since.setdefault(guild.id, self._api.clock.now() - timedelta(minutes=5))
        elif (since := self._unheard_since.pop(guild.id, None)) and present:
            known = await self._host.conversations()
            channel_ids = channels_to_read(guild, self._session.get_guild(guild.id), known, since)
            await self._backfill(channel_ids, since, guild.id)

    async def _backfill(self, channel_ids: list[int], since: datetime, guild_id: int | None) -> None:
        async def read(channel_id: int) -> None:
            async with aclosing(missed_posts(self._api, channel_id, since)) as posts:
                async for post in posts:
                    # Posts from the history do not name their server.
                    fields = post if isinstance(post, dict) else {}
                    await self._store("MESSAGE_CREATE", fields | {"guild_id": guild_id})

        steps = (Step(str(each), partial(read, each)) for each in channel_ids)
        await self._feed.backfill(steps, readers=BACKFILL_READERS)
