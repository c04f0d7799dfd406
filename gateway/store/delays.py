"""Messages that wait in the inbox for a model that is slow or down. A row leaves with its message."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, exists, select

from gateway.common.clock import now
from gateway.store.inbox import ASIDE
from gateway.store.repository import Repository, is_due
from gateway.store.schema.messages import inbox
from gateway.store.schema.turns import delays

LONGEST_PAUSE_SECONDS = 300
"""Between two tries, whatever the provider asks for."""


@dataclass(frozen=True, kw_only=True)
class Delay:
    message_id: int
    since: datetime
    retry_at: datetime
    failures: int
    """How many of its turns have ended in the outage. 0 while the model is only slow."""
    model: str


class Delays(Repository):
    def add(self, message_ids: Collection[int]) -> None:
        self.db.execute(delays.insert(), [{"message_id": each} for each in message_ids])

    def of(self, message_ids: Collection[int]) -> list[Delay]:
        rows = self.db.execute(select(delays).where(delays.c.message_id.in_(message_ids)))
        return [Delay(**row._asdict()) for row in rows]

    def record_failure(self, message_ids: Collection[int], model: str, *, pause_seconds: float) -> None:
        retry_at = now() + timedelta(seconds=min(pause_seconds, LONGEST_PAUSE_SECONDS))
        failed = delays.update().where(delays.c.message_id.in_(message_ids))
        self.db.execute(failed.values(failures=delays.c.failures + 1, model=model, retry_at=retry_at))

    def remove(self, message_ids: Collection[int]) -> None:
        self.db.execute(delays.delete().where(delays.c.message_id.in_(message_ids)))

    def any_waits_for(self, model: str) -> bool:
        return bool(self.db.scalar(select(exists().where(delays.c.model == model))))

    def unannounced(self, conversation_id: int, *, older_than_seconds: float = 0) -> Sequence[int]:
        """The conversation's waiting messages whose senders have not been told of a delay, in order."""
        query = select(inbox.c.id).where(
            inbox.c.conversation_id == conversation_id,
            inbox.c.state.not_in(ASIDE),
            inbox.c.id.not_in(select(delays.c.message_id)),
        )
        if older_than_seconds:
            query = query.where(inbox.c.since <= now() - timedelta(seconds=older_than_seconds))
        return self.db.scalars(query.order_by(inbox.c.id)).all()

    def paused_conversations(self) -> set[int]:
        """Those with nothing to do until their next try."""
        return self._paused()

    def is_paused(self, conversation_id: int) -> bool:
        return bool(self._paused(inbox.c.conversation_id == conversation_id))

    def _paused(self, *conditions: ColumnElement[bool]) -> set[int]:
        """A new message ends the pause, so that its sender soon has an answer or hears of the delay."""
        conversations = select(inbox.c.conversation_id).where(inbox.c.state.not_in(ASIDE), *conditions)
        not_due = ~is_due(delays.c.retry_at, longest=LONGEST_PAUSE_SECONDS)
        paused = set(self.db.scalars(conversations.join(delays).where(not_due)))
        is_new = inbox.c.id.not_in(select(delays.c.message_id))
        return paused and paused - set(self.db.scalars(conversations.where(is_new)))
