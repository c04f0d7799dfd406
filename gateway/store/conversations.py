"""A conversation is a DM, a group, or one thread of either."""

import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Row, bindparam, exists, func, or_, select

from adapters.message import Address
from gateway.common.clock import now
from gateway.store.repository import Repository, chat_of, given, in_chat
from gateway.store.schema.columns import Moment
from gateway.store.schema.messages import conversations, inbox
from gateway.store.schema.turns import history

MOST_RECENT = 500
_AT = (*given(*conversations.c["channel", "chat_id", "thread_id"]), conversations.c.aside == "")
_JOINED_AT = select(conversations.c.joined_at).where(*_AT)
_TOUCH = (
    conversations.update()
    .where(*_AT)
    .values(joined_at=func.coalesce(conversations.c.joined_at, bindparam("_joining", type_=Moment)))
    .returning(conversations.c.id)
)


class Conversations(Repository):
    def open(self, address: Address, user_id: str = "", *, joining: datetime | None = None) -> int:
        """Finds or adds it. `joining` is when a message that the bot will answer was sent."""
        values: dict[str, Any] = {"active_at": now()}
        if address.direct and user_id:  # a chat that the configuration named is known for a DM only now
            values |= {"direct": True, "owner_id": user_id}
        if route := address.lasting_route:
            values["route"] = self._encrypt_route(route)
        if found := self._run(_TOUCH, values | _at(address) | {"_joining": joining}).rows:
            return int(found[0].id)
        return self._insert(conversations, _columns(address) | values | {"joined_at": joining})

    def open_aside(self, address: Address) -> int:
        """A conversation of its own at the same address, with its own worker and no history, for a subtask."""
        return self._insert(
            conversations, _columns(address) | {"aside": uuid.uuid4().hex, "route": self._encrypt_route(address.route)}
        )

    def with_asides(self, address: Address) -> list[int]:
        here = (*in_chat(conversations, address), conversations.c.thread_id == address.thread_id)
        busy = or_(conversations.c.aside == "", conversations.c.id.in_(select(inbox.c.conversation_id)))
        return list(self.db.scalars(select(conversations.c.id).where(*here, busy)))

    def in_thread_or_chat(self, address: Address) -> list[int]:
        """Without a `thread_id`, those of the chat and all its threads."""
        query = select(conversations.c.id).where(*in_chat(conversations, address))
        if address.thread_id:
            query = query.where(conversations.c.thread_id == address.thread_id)
        return list(self.db.scalars(query))

    def begins_with(self, conversation_id: int, message_id: int | None) -> bool:
        """No turn has been answered there, and no earlier message is on its way to one. A new message has no id."""
        earlier = [inbox.c.conversation_id == conversation_id, inbox.c.state != "held"]
        if message_id is not None:
            earlier.append(inbox.c.id < message_id)
        return not self.db.scalar(
            select(exists().where(history.c.conversation_id == conversation_id) | exists().where(*earlier))
        )

    def joined_at(self, address: Address) -> datetime | None:
        return next((row.joined_at for row in self._run(_JOINED_AT, _at(address)).rows), None)

    def address(self, conversation_id: int) -> Address:
        return self._address(self.db.execute(select(conversations).where(conversations.c.id == conversation_id)).one())

    def recent(self, channel: str) -> list[Address]:
        """Strangers come last, so that a crowd of them cannot push the team out of a backfill."""
        order = (conversations.c.joined_at.is_(None), conversations.c.active_at.desc())
        query = (
            select(conversations)
            .where(conversations.c.channel == channel, conversations.c.aside == "")
            .order_by(*order)
            .limit(MOST_RECENT)
        )
        return [self._address(row) for row in self.db.execute(query)]

    def _address(self, row: Row[Any]) -> Address:
        return address_of(row, self._decrypt_route(row.route))


def address_of(row: Row[Any], route: dict[str, str]) -> Address:
    return Address(channel=row.channel, chat_id=row.chat_id, thread_id=row.thread_id, direct=row.direct, route=route)


def _columns(address: Address) -> dict[str, Any]:
    return {key: getattr(address, key) for key in ("channel", "chat_id", "thread_id", "direct")}


def _at(address: Address) -> dict[str, str]:
    return chat_of(address) | {"_thread_id": address.thread_id}
