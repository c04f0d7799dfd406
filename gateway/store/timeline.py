"""Cheap queries by which the chat page and the API poll a chat, so that they read in full only what has changed."""

from dataclasses import dataclass

from sqlalchemy import func, select

from adapters.message import Address
from gateway.store.repository import Repository
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.verdicts import MADE_IN_TURNS


@dataclass(frozen=True, slots=True)
class Stamp:
    """It differs whenever a message would be shown differently."""

    state: str
    action: str
    replies: int


class Timeline(Repository):
    def message_id(self, channel: str, key: str) -> int | None:
        found: int | None = self.db.scalar(
            select(verdicts.c.id).where(verdicts.c.digest == self.keys.digest(channel, key))
        )
        return found

    def stamps(self, address: Address, limit: int) -> dict[int, Stamp]:
        """The chat's latest messages by their ids, oldest first. Verdicts on replies and results are not messages."""
        shown = (outbox.c.message_id == verdicts.c.id, outbox.c.state != "held")
        replies = select(func.count()).where(*shown).scalar_subquery()
        query = (
            select(verdicts.c.id, func.coalesce(inbox.c.state, verdicts.c.outcome), verdicts.c.action, replies)
            .outerjoin(inbox)
            .where(verdicts.c.channel == address.channel, verdicts.c.chat_id == address.chat_id)
            .where(verdicts.c.origin.not_in(MADE_IN_TURNS))
        )
        rows = self.db.execute(query.order_by(verdicts.c.id.desc()).limit(limit)).all()
        return {message_id: Stamp(*rest) for message_id, *rest in reversed(rows)}
