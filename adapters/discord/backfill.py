"""Reads what was written while there was no gateway session, for which Discord keeps no events."""

import logging
from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from typing import Any

import discord

from adapters.calls import CallError
from adapters.discord.api import Api
from adapters.discord.payloads import Channel, Guild
from adapters.discord.posting import channel_of
from adapters.message import Address

log = logging.getLogger(__name__)
PAGE = 100


def channels_to_read(
    guild: Guild, cached: discord.Guild | None, known: Sequence[Address], since: datetime
) -> list[int]:
    """The channels that have new posts, and the bot's archived threads, of which the session says nothing."""
    listed = {channel.id: channel for channel in guild.channels + guild.threads}
    fresh = [each.id for each in listed.values() if _has_new_posts(each, since) and _readable(each, cached)]
    rooms = {str(channel.id) for channel in guild.channels}
    ours = {channel_of(each) for each in known if each.thread_id and each.chat_id in rooms}
    return fresh + sorted(ours - listed.keys())


def _has_new_posts(channel: Channel, since: datetime) -> bool:
    if "last_message_id" not in channel.model_fields_set:
        return channel.has_messages
    return channel.has_messages and (channel.last_message_id or 0) >= discord.utils.time_snowflake(since)


def _readable(channel: Channel, guild: discord.Guild | None) -> bool:
    """Discord blocks an address that collects too many refusals, so channels that the bot may not read are skipped."""
    room = guild and guild.get_channel((channel.is_thread and channel.parent_id) or channel.id)
    return not (guild and guild.me and room) or room.permissions_for(guild.me).read_message_history


async def missed_posts(api: Api, channel_id: int, since: datetime) -> AsyncGenerator[Any, None]:
    """A channel's posts as JSON, oldest first."""
    after = max(discord.utils.time_snowflake(since) - 1, 0)
    while page := await _page(api, channel_id, after):
        for post in page:
            yield post
        if len(page) < PAGE:
            break
        after = int(page[-1]["id"])


async def _page(api: Api, channel_id: int, after: int) -> list[Any]:
    try:
        return await api.history(channel_id, after=after, limit=PAGE)
    except CallError as error:
        if not error.final:
            raise
        log.warning("Discord channel %s was not backfilled: %s", channel_id, error)
        return []
