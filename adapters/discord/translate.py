"""Turns Discord's posts, commands and button presses into messages."""

import re
from dataclasses import replace
from typing import Literal

import discord
from cachetools import LRUCache, TTLCache

from adapters.buttons import command_of
from adapters.calls import CallError
from adapters.discord import permissions
from adapters.discord.api import Api
from adapters.discord.commands import INTERACTION
from adapters.discord.decode import decode
from adapters.discord.payloads import WRITTEN_TYPES, Body, Channel, File, Interaction, Member, Post, Reacted, User
from adapters.discord.structured import structured
from adapters.discord.threads import OPENS_THREAD
from adapters.download import kind_of
from adapters.message import (
    PRIVATE_THREAD,
    QUESTION,
    THUMBS_DOWN,
    Address,
    Attachment,
    ChatDeletion,
    Deletion,
    Edit,
    Message,
    Quote,
    Reaction,
    Sender,
)

CHANNEL = "discord"
TEXT_CHANNELS = (0, 5)
"""The types of channel in which a thread can be opened on a message."""
_LEADING_MENTION = re.compile(r"\s*<@[!&]?([0-9]{1,20})>[,:]?\s*")
_USER_MENTION = re.compile(r"<@!?([0-9]{1,20})>")
_COMMAND = re.compile(r"\s*[/!]\w+( [a-z]{5})?\s*", re.IGNORECASE)


class Translator:
    """`cache` holds the servers, channels and roles that the gateway session has reported."""

    def __init__(self, api: Api, cache: discord.Client, bot_id: int, *, open_threads: bool = False) -> None:
        self._api = api
        self._cache = cache
        self._bot_id = bot_id
        self._open_threads = open_threads
        # Only an interaction tells a person's language.
        self._languages: LRUCache[int, str] = LRUCache(5000)
        self._channels: LRUCache[int, Channel] = LRUCache(500)
        self._members: TTLCache[tuple[int, int], Member] = TTLCache(1000, ttl=60)

    async def message(self, post: Post) -> Message | None:
        """None for the bot's own posts, for notices, and for posts with nothing to read."""
        if not self._is_from_others(post) or _is_empty(post):
            return None
        guild = self._cache.get_guild(post.guild_id or 0)
        channel = await self._channel(post.channel_id) if post.guild_id else None
        # Discord offers the bot's own role beside the bot when someone types its name.
        ours = {self._bot_id, guild.self_role.id} if guild and guild.self_role else {self._bot_id}
        named = {*(user.id for user in post.mentions), *post.mention_roles}
        original = str(post.message_reference.message_id or "") if post.message_reference else ""
        quotes = [
            Quote(kind="forward", sender=Sender(id=""), text=self._text(each.message, guild), key=original)
            for each in post.message_snapshots
        ]
        if replied := post.referenced_message:
            named.add(replied.author.id)
            quotes.append(self.quote("reply", replied, post.guild_id))
        if (leading := _LEADING_MENTION.match(post.content)) and int(leading[1]) in ours:
            post = post.model_copy(update={"content": post.content[leading.end() :]})
        mentioned = bool(named & ours)
        address = _address(post.channel_id, channel, post.guild_id, post.id, is_post=True)
        goes_on = replied is not None and replied.author.id == self._bot_id
        if mentioned and not goes_on and not _COMMAND.fullmatch(post.content):
            address = self._in_new_thread(address, channel, post.id)
        sender = _sender(post.author, post.member or await self._member(post), post.webhook_id)
        is_to_others = bool(leading or (replied and replied.author.id != post.author.id))
        return Message(
            key=str(post.id),
            id=str(post.id),
            address=address,
            sender=replace(sender, language=self._languages.get(post.author.id, "")),
            text=_lines(_title(post, channel), self._text(post, guild)),
            sent_at=post.timestamp,
            mentioned=mentioned,
            mentions=self._mentions(post),
            to_someone_else=is_to_others and not mentioned,
            chat_name=self._name_of(address),
            attachments=tuple(_attachment(post, file) for file in post.files),
            quotes=tuple(quote for quote in quotes if quote.text or quote.attachments),
        )

    async def edit(self, post: Post) -> Edit | Deletion | None:
        """An edit that leaves nothing to read takes the message's words back, as a deletion does."""
        if self._is_from_others(post) and _is_empty(post):
            return Deletion(channel=CHANNEL, key=str(post.id))
        message = await self.message(post)
        return Edit(message) if message else None

    async def command(self, used: Interaction, receipt_id: int = 0) -> Message | None:
        """A question is known by its receipt, so that the answer replies to that, and deleting it erases the turn."""
        user = used.member.user if used.member else used.user
        if user is None:
            return None
        channel = (used.channel or await self._channel(used.channel_id)) if used.guild_id else None
        self._languages[user.id] = used.locale
        message_id = receipt_id or used.id
        address = _address(used.channel_id, channel, used.guild_id, message_id, is_post=bool(receipt_id))
        body = Body(content=used.data.argument, mentions=list(used.data.resolved.users.values()))
        if used.data.name == "ask":
            text = self._text(body, self._cache.get_guild(used.guild_id or 0))
            address = self._in_new_thread(address, channel, receipt_id) if receipt_id else address
        elif used.data.name:
            text = f"/{used.data.name} {body.content}".strip()
            address = replace(address, route={**address.route, INTERACTION: f"{used.application_id}/{used.token}"})
        else:
            text = command_of(used.data.custom_id) or ""
        return Message(
            key=str(message_id),
            id=str(message_id),
            address=address,
            sender=replace(_sender(user, used.member), language=used.locale),
            text=text,
            mentions=self._mentions(body),
            chat_name=self._name_of(address),
            sent_at=discord.utils.snowflake_time(used.id),
            mentioned=True,
        )

    async def reaction(self, reacted: Reacted, *, added: bool) -> Reaction | None:
        # A skin tone follows the emoji.
        if reacted.emoji and not (reacted.emoji.name or "").startswith(THUMBS_DOWN):
            return None
        if reacted.message_author_id not in (None, self._bot_id):
            return None
        channel = await self._channel(reacted.channel_id) if reacted.guild_id else None
        user = (reacted.member and reacted.member.user) or (User(id=reacted.user_id) if reacted.user_id else None)
        return Reaction(
            channel=CHANNEL,
            chat_id=_address(reacted.channel_id, channel, reacted.guild_id, reacted.message_id).chat_id,
            message_id=str(reacted.message_id),
            sender=_sender(user, reacted.member) if user else None,
            added=added,
        )

    def quote(self, kind: Literal["reply", "earlier"], post: Post, guild_id: int | None) -> Quote:
        guild = self._cache.get_guild(guild_id or 0)
        bodies = [post, *(each.message for each in post.message_snapshots)]
        # The files of a reply are read, and those of an earlier message only named.
        files = [f"[file: {file.filename}]" for file in post.files if kind == "earlier"]
        texts = (self._text(body, guild, previews=kind == "reply") for body in bodies)
        return Quote(
            kind=kind,
            sender=_sender(post.author, post.member, post.webhook_id),
            text=_lines(_title(post, self._known(post.channel_id)), *texts, *files),
            key=str(post.id),
            attachments=tuple(_attachment(post, file) for file in post.files),
            sent_at=post.timestamp,
        )

    def _in_new_thread(self, address: Address, channel: Channel | None, message_id: int) -> Address:
        if not (self._open_threads and channel and channel.type in TEXT_CHANNELS):
            return address
        return replace(address, thread_id=str(message_id), route={**address.route, OPENS_THREAD: "1"})

    def _mentions(self, body: Body) -> tuple[Sender, ...]:
        """Discord's own list also names the author of a message that is replied to."""
        users = {user.id: user for user in body.mentions if user.id != self._bot_id}
        named = dict.fromkeys(map(int, _USER_MENTION.findall(body.content)))
        return tuple(_sender(users[each], None) for each in named if each in users)

    def _name_of(self, address: Address) -> str:
        return getattr(self._cache.get_channel(int(address.chat_id)), "name", None) or ""

    def _is_from_others(self, post: Post) -> bool:
        return post.author.id != self._bot_id and post.type in WRITTEN_TYPES

    def _text(self, body: Body, guild: discord.Guild | None, *, previews: bool = False) -> str:
        users = {user.id: user.global_name or user.username for user in body.mentions}

        def name_of(named: int) -> str | None:
            found = guild and (guild.get_role(named) or guild.get_channel_or_thread(named))
            return found.name.removeprefix("@") if found else users.get(named)

        return decode(_lines(body.content, *structured(body, previews=previews)), name_of)

    def _known(self, channel_id: int) -> Channel | None:
        cached = self._cache.get_channel(channel_id)
        if isinstance(cached, discord.Thread):
            return Channel(id=cached.id, type=cached.type.value, name=cached.name, parent_id=cached.parent_id)
        if isinstance(cached, discord.abc.GuildChannel):
            return Channel(id=channel_id, type=cached.type.value)
        return self._channels.get(channel_id)

    async def _channel(self, channel_id: int) -> Channel:
        """Asks the API for a channel that is not cached, such as an archived thread."""
        if (channel := self._known(channel_id)) is None:
            channel = Channel.model_validate(await self._api.read("/channels/{channel_id}", channel_id=channel_id))
            self._channels[channel_id] = channel
        return channel

    async def _member(self, post: Post) -> Member | None:
        """Posts from the history come without their author's roles."""
        if post.guild_id is None or post.webhook_id:
            return None
        key = post.guild_id, post.author.id
        if (member := self._members.get(key)) is None:
            try:
                found = await self._api.read("/guilds/{guild_id}/members/{user_id}", guild_id=key[0], user_id=key[1])
            except CallError as error:
                if not error.final:
                    raise
                found = {}  # The author has left the server.
            member = self._members[key] = Member.model_validate(found)
        return member


def to_chat_deletion(deleted: Channel) -> ChatDeletion:
    if deleted.is_thread and deleted.parent_id:
        return ChatDeletion(channel=CHANNEL, chat_id=str(deleted.parent_id), thread_id=str(deleted.id))
    return ChatDeletion(channel=CHANNEL, chat_id=str(deleted.id))


def _is_empty(post: Post) -> bool:
    return not (post.content or post.files or post.message_snapshots or structured(post))


def _lines(*parts: str | None) -> str:
    return "\n".join(filter(None, parts))


def _title(post: Post, channel: Channel | None) -> str | None:
    """A forum post's first message has the id of its thread, whose name is the post's title."""
    return channel.name if channel and channel.id == post.id else None


def _address(
    channel_id: int, channel: Channel | None, guild_id: int | None, message_id: int, *, is_post: bool = False
) -> Address:
    """In a server, the answer to a post is to be a reply to it."""
    parent_id = channel.parent_id if channel and channel.is_thread else None
    question = {QUESTION: str(message_id)} if is_post and guild_id else {}
    private = {PRIVATE_THREAD: "yes"} if channel and channel.type == permissions.PRIVATE_THREAD else {}
    return Address(
        channel=CHANNEL,
        chat_id=str(parent_id or channel_id),
        thread_id=str(channel_id) if parent_id else "",
        direct=guild_id is None,
        route={"guild": str(guild_id or 0), "after": str(message_id), **question, **private},
    )


def _sender(user: User, member: Member | None, webhook_id: int | None = None) -> Sender:
    member = member or Member()
    return Sender(
        id=str(user.id),
        name=member.nick or user.global_name or user.username,
        is_bot=user.bot or webhook_id is not None,
        groups=frozenset(map(str, member.roles)),
    )


def _attachment(post: Post, file: File) -> Attachment:
    media_type = file.content_type or ""
    return Attachment(
        kind="audio" if file.duration_secs is not None else kind_of(media_type),
        name=file.filename,
        size=file.size,
        reference={"channel": str(post.channel_id), "message": str(post.id), "file": str(file.id)},
    )
