"""Who may be told what: nobody learns anything through the bot that they could not read themselves.

Whatever a platform does not confirm is a no.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from adapters.adapter import ConnectionLostError
from adapters.history import History, history_of
from adapters.message import Address, Message
from gates.people import roles_of
from gateway.agent.context import TurnContext
from gateway.config.model import Config
from gateway.knowledge.settings import Collection
from gateway.runtime.channel_supervisor import Channel

Access = Literal["here", "privately", "never"]
"""`privately`: the sender may read it, but not everyone who would see the answer is known to."""
log = logging.getLogger(__name__)


def history_here(channels: Mapping[str, Channel], context: TurnContext) -> History | None:
    channel = channels.get(context.address.channel)
    return history_of(channel.adapter) if channel else None


async def access_to_chat(history: History, context: TurnContext, place: Address) -> Access:
    here = context.address
    is_same_chat = place.chat_id == here.chat_id
    if is_same_chat and here.direct:
        return "here"
    access: Access = "never"
    try:
        # Everyone who can read here includes the senders, so for this chat the one question is enough.
        if is_same_chat and await history.is_visible_to_all(place, here):
            return "here"
        for user_id in context.sender_ids:
            if not await history.is_member(place, user_id):
                return "never"
        access = "privately"
        return "here" if here.direct or await history.is_visible_to_all(place, here) else access
    except ConnectionLostError as error:
        log.warning("%s: who may read a chat could not be checked: %s", here.channel, error)
        return access


def senders_collections(context: TurnContext) -> dict[str, Collection]:
    """Those that this chat is set to search, and that the turn's senders may use at least privately."""
    chosen = context.config.chat(context.address).knowledge
    return {
        name: collection
        for name, collection in context.config.knowledge.items()
        if chosen is None or name in chosen
        if _is_open_to_chat(collection, context)
        or all(_has_role(collection, each, context) for each in context.senders)
    }


async def collections_here(history: History | None, context: TurnContext) -> list[str]:
    """Those of `senders_collections` that everyone who will see the answer may use."""
    collections = senders_collections(context)
    by_role = {name for name, each in collections.items() if not _is_open_to_chat(each, context)}
    if context.address.direct or not by_role:
        return list(collections)
    readers = await _readers(history, context)
    return [
        name
        for name, collection in collections.items()
        if name not in by_role or (readers and all(_has_role(collection, each, context) for each in readers))
    ]


def lies_in_a_restricted_folder(config: Config, collection: str, path: str) -> bool:
    """Whether a collection's document now belongs to a restricted one within it. The index lags behind such an edit."""
    folders = {name: config.folder / each.path.expanduser() for name, each in config.knowledge.items()}
    own = folders[collection]
    restricted = (folders[name] for name, each in config.knowledge.items() if each.is_restricted)
    return any(not own.is_relative_to(each) and (own / path).is_relative_to(each) for each in restricted)


async def _readers(history: History | None, context: TurnContext) -> list[Message]:
    """As if each had written here, since that is how roles are told. Empty if they are not known."""
    try:
        readers = await history.readers(context.address) if history else None
    except ConnectionLostError as error:
        log.warning("%s: who reads a chat could not be checked: %s", context.address.channel, error)
        return []
    return [replace(context.entries[-1].original, sender=each) for each in readers or ()]


def _is_open_to_chat(collection: Collection, context: TurnContext) -> bool:
    address = context.address
    return not collection.is_restricted or f"{address.channel}:{address.chat_id}".casefold() in collection.chats


def _has_role(collection: Collection, message: Message, context: TurnContext) -> bool:
    return any(role.casefold() in collection.roles for role in roles_of(message, context.config.roles))
