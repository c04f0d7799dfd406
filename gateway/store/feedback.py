"""Thumbs-down reactions, and the queries that find messages worth turning into eval cases."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, or_, select

from adapters.message import Reaction
from gateway.store.repository import Repository, names
from gateway.store.schema.feedback import thumbs_down
from gateway.store.schema.messages import conversations, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.verdicts import Filter, MessageRecord

_PLACE = (verdicts.c.channel, verdicts.c.chat_id, verdicts.c.thread_id)


class Feedback(Repository):
    def mark(self, reaction: Reaction, user_id: str) -> None:
        """Nothing happens unless it is on a reply to a message. Marking twice is marking once."""
        if reply_id := self._reply_id(reaction):
            row = {"reply_id": reply_id, "posted_id": reaction.message_id, "user_id": user_id}
            if not self.db.execute(select(thumbs_down).filter_by(**row)).first():
                self.db.execute(thumbs_down.insert(), row | {"channel": reaction.channel})

    def unmark(self, reaction: Reaction) -> None:
        if reply_id := self._reply_id(reaction):
            whose = {"user_id": reaction.sender.id} if reaction.sender else {}
            self.db.execute(thumbs_down.delete().filter_by(reply_id=reply_id, posted_id=reaction.message_id, **whose))

    def marked(self, wanted: Filter, limit: int) -> list[int]:
        """The messages, newest first. For a reply to work that was handed on, the one that began it."""
        has_mark = verdicts.c.id.in_(select(outbox.c.message_id).join(thumbs_down))
        query = select(verdicts.c.id, verdicts.c.chain_id).where(has_mark, *_matching(wanted))
        rows = self.db.execute(query.order_by(verdicts.c.id.desc()).limit(limit))
        return [row.chain_id or row.id for row in rows]

    def conversation_ends(self, wanted: Filter, limit: int) -> Sequence[int]:
        """The last message in each that an agent has answered, newest first."""
        answered = (verdicts.c.origin == "", verdicts.c.outcome == "answered", verdicts.c.lead_id.is_not(None))
        query = select(last := func.max(verdicts.c.id)).where(*answered, *_matching(wanted)).group_by(*_PLACE)
        return self.db.scalars(query.order_by(last.desc()).limit(limit)).all()

    def before(self, record: MessageRecord, limit: int) -> Sequence[int]:
        """What people wrote in its conversation, newest first."""
        here = (column == getattr(record.address, column.name) for column in _PLACE)
        query = select(verdicts.c.id).where(*here, verdicts.c.origin == "", verdicts.c.id < record.id)
        return self.db.scalars(query.order_by(verdicts.c.id.desc()).limit(limit)).all()

    def _reply_id(self, reaction: Reaction) -> int | None:
        here = (conversations.c.channel == reaction.channel, conversations.c.chat_id == reaction.chat_id)
        shown: ColumnElement[bool] = or_(
            names(outbox.c.posted_ids, reaction.message_id), outbox.c.draft_id == reaction.message_id
        )
        query = select(outbox.c.id).join(conversations).where(*here, shown, outbox.c.message_id.is_not(None))
        reply_id: int | None = self.db.scalar(query.order_by(outbox.c.id).limit(1))
        return reply_id


def _matching(wanted: Filter) -> list[ColumnElement[bool]]:
    same = [verdicts.c[name] == value for name in ("channel", "chat_id") if (value := getattr(wanted, name))]
    return [*same, verdicts.c.received_at >= wanted.since] if wanted.since else same
