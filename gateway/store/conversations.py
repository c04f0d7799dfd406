"""A conversation is a DM, a group, or one thread of either."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, func, literal, select

from adapters.message import Address
from gateway.store.section import Section
from gateway.store.tables import Moment, conversations, now

MOST_RECENT = 500


class Conversations(Section):
    def open(self, address: Address, user_id: str = "", *, joining: datetime | None = None) -> int:
        """Finds or adds it. `joining` is when a message that the bot will answer was sent."""
        values: dict[str, Any] = {"active_at": now()}
        if address.route:
            values["route"] = self._seal_route(address.route)
        first_joined = func.coalesce(conversations.c.joined_at, literal(joining, Moment))
        update = conversations.update().where(_at(address)).values(joined_at=first_joined, **values)
        if found := self.db.scalar(update.returning(conversations.c.id)):
            return int(found)
        place = {"channel": address.channel, "chat_id": address.chat_id, "thread_id": address.thread_id}
        values["owner_id"] = user_id if address.direct else ""
        new = conversations.insert().values(**place, direct=address.direct, joined_at=joining, **values)
        return int(self.db.execute(new.returning(conversations.c.id)).scalar_one())

    def joined_at(self, address: Address) -> datetime | None:
        joined_at: datetime | None = self.db.scalar(select(conversations.c.joined_at).where(_at(address)))
        return joined_at

    def address(self, conversation_id: int) -> Address:
        return self._address(self.db.execute(select(conversations).where(conversations.c.id == conversation_id)).one())

    def recent(self, channel: str) -> list[Address]:
        """Strangers come last, so that a crowd of them cannot push the team out of a backfill."""
        order = (conversations.c.joined_at.is_(None), conversations.c.active_at.desc())
        query = select(conversations).where(conversations.c.channel == channel).order_by(*order).limit(MOST_RECENT)
        return [self._address(row) for row in self.db.execute(query)]

    def _address(self, row: Row[Any]) -> Address:
        return address_of(row, self._unseal_route(row.route))


def address_of(row: Row[Any], route: dict[str, str]) -> Address:
    return Address(channel=row.channel, chat_id=row.chat_id, thread_id=row.thread_id, direct=row.direct, route=route)


def _at(address: Address) -> ColumnElement[bool]:
    place = conversations.c
    return and_(
        place.channel == address.channel, place.chat_id == address.chat_id, place.thread_id == address.thread_id
    )
