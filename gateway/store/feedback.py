"""The replies that people have given a thumbs-down. A mark goes when its reply does."""

from sqlalchemy import ColumnElement, or_, select

from adapters.message import Reaction
from gateway.store.schema.feedback import thumbs_down
from gateway.store.schema.messages import conversations, outbox, verdicts
from gateway.store.section import Section, names


class Feedback(Section):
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

    def marked_messages(self) -> set[int]:
        """For a reply to work that was handed on, the person's message that began it."""
        query = select(verdicts.c.id, verdicts.c.chain_id).where(
            verdicts.c.id.in_(select(outbox.c.message_id).join(thumbs_down))
        )
        return {row.chain_id or row.id for row in self.db.execute(query)}

    def _reply_id(self, reaction: Reaction) -> int | None:
        here = (conversations.c.channel == reaction.channel, conversations.c.chat_id == reaction.chat_id)
        shown: ColumnElement[bool] = or_(
            names(outbox.c.posted_ids, reaction.message_id), outbox.c.draft_id == reaction.message_id
        )
        query = select(outbox.c.id).join(conversations).where(*here, shown, outbox.c.message_id.is_not(None))
        reply_id: int | None = self.db.scalar(query.order_by(outbox.c.id).limit(1))
        return reply_id
