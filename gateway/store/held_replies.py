"""A held reply is an outbox row in the state `held`, which no reader sees, and its verdict's row in the inbox."""

from dataclasses import dataclass

from sqlalchemy import or_, select

from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.messages import verdicts
from gateway.store.schema.outbox import outbox


@dataclass(frozen=True, kw_only=True)
class HeldReply:
    id: int
    """Of its outbox row."""
    message_id: int | None
    turn_id: int | None
    kind: str
    text: str
    attachment_count: int

    @property
    def is_editable(self) -> bool:
        """A file is finished, and a message in somebody's name has the exact words that they confirmed."""
        return self.kind == "answer" and not self.attachment_count


class HeldReplies(Repository):
    def hold(self, reply_id: int) -> None:
        """Call it in the transaction that queued the row."""
        self.db.execute(outbox.update().where(outbox.c.id == reply_id).values(state="held"))

    def of_verdict(self, verdict_id: int) -> HeldReply | None:
        columns = outbox.c["id", "message_id", "turn_id", "kind", "text", "attachment_count"]
        query = select(*columns).join(verdicts, verdicts.c.reply_id == outbox.c.id)
        row = self.db.execute(query.where(verdicts.c.id == verdict_id, outbox.c.state == "held")).first()
        return HeldReply(**row._asdict()) if row else None

    def any_for(self, message_id: int, turn_id: int | None) -> bool:
        """Whether a reply to this message, or to its turn, is held."""
        about = or_(outbox.c.message_id == message_id, outbox.c.turn_id == (turn_id or 0))
        return self.db.scalar(select(outbox.c.id).where(about, outbox.c.state == "held").limit(1)) is not None

    def release(self, reply: HeldReply, text: str) -> None:
        moment = now()
        queued = {"state": "waiting", "text": text, "queued_at": moment, "not_before": moment}
        self.db.execute(outbox.update().where(outbox.c.id == reply.id).values(queued))

    def discard(self, reply: HeldReply) -> None:
        self._delete(outbox, outbox.c.id == reply.id)
