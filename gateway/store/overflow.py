"""Stores the events of a chat that floods, encrypted, until they are taken in."""

from collections.abc import Collection, Sequence
from functools import cache

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy import func, select

from adapters.message import Continuation, Edit, Message, Reaction
from gateway.store.repository import Repository
from gateway.store.schema.overflow import overflow

ChatEvent = Message | Edit | Continuation | Reaction


class Overflow(Repository):
    def add(self, channel: str, events: Sequence[ChatEvent]) -> None:
        rows = [
            {
                "channel": channel,
                "chat_id": chat_id_of(event),
                "user_id": _user_id_of(event),
                "encrypted_event": self.keys.encrypt(_stored_form().dump_json((event,))),
            }
            for event in events
        ]
        # With RETURNING, SQLAlchemy sends all the rows in one statement.
        self.db.execute(overflow.insert().returning(overflow.c.id), rows)

    def counts(self, channel: str) -> dict[str, int]:
        """How many events wait, by chat."""
        query = select(overflow.c.chat_id, func.count()).where(overflow.c.channel == channel)
        return dict(self.db.execute(query.group_by(overflow.c.chat_id)).all())

    def oldest(self, channel: str, chat_id: str, limit: int) -> dict[int, ChatEvent]:
        """By id, in the order in which they came."""
        query = select(overflow).where(overflow.c.channel == channel, overflow.c.chat_id == chat_id)
        return {
            row.id: _stored_form().validate_json(self.keys.decrypt(row.encrypted_event))[0]
            for row in self.db.execute(query.order_by(overflow.c.id).limit(limit))
        }

    def remove(self, ids: Collection[int]) -> None:
        self._delete(overflow, overflow.c.id.in_(ids))


def chat_id_of(event: ChatEvent) -> str:
    return event.chat_id if isinstance(event, Reaction) else _message_of(event).address.chat_id


def _user_id_of(event: ChatEvent) -> str:
    sender = event.sender if isinstance(event, Reaction) else _message_of(event).sender
    return sender.id if sender else ""


def _message_of(event: Message | Edit | Continuation) -> Message:
    if isinstance(event, Continuation):
        return event.whole
    return event.message if isinstance(event, Edit) else event


@cache
def _stored_form() -> TypeAdapter[tuple[ChatEvent]]:
    """The four kinds are told apart by their fields. In a tuple, because a bare dataclass takes no config."""
    return TypeAdapter(tuple[ChatEvent], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
