"""Gives the events of a chat whose id has changed the id under which the gateway knows it.

The stored rows are not moved instead, because a hidden value is found again by a keyed hash that covers the chat's id,
and of a card or a secret only that hash is kept. The configuration goes on working too.
"""

from collections.abc import Mapping
from dataclasses import replace

from adapters.message import MOVED_TO, ChatDeletion, Continuation, Edit, Event, Message, Reaction


def under_old_id(event: Event, old_ids: Mapping[str, str]) -> Event:
    """`old_ids` has the first id of each moved chat, by its present one."""
    match event:
        case Message():
            return _message(event, old_ids)
        case Edit():
            return Edit(_message(event.message, old_ids))
        case Continuation():
            return Continuation(whole=_message(event.whole, old_ids), part=_message(event.part, old_ids))
        case Reaction() | ChatDeletion() if event.chat_id in old_ids:
            return replace(event, chat_id=old_ids[event.chat_id])
    return event


def _message(message: Message, old_ids: Mapping[str, str]) -> Message:
    address = message.address
    if (old_id := old_ids.get(address.chat_id)) is None:
        return message
    # An anonymous admin writes under the id of the chat.
    sender = replace(message.sender, id=old_id) if message.sender.id == address.chat_id else message.sender
    moved = replace(address, chat_id=old_id, route={**address.route, MOVED_TO: address.chat_id})
    return replace(message, address=moved, sender=sender)
