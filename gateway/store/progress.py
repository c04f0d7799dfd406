"""How far a turn has come, so that neither a crash nor a wait for approval makes it start again."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import func, select

from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.spending import usage
from gateway.store.schema.turns import progress
from gateway.store.section import Section


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    messages: str
    said: int
    """How many of the messages have had their text sent to the chat."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """One model request."""

    model: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


class Progress(Section):
    def get(self, progress_id: int) -> Checkpoint | None:
        row = self.db.execute(select(progress).where(progress.c.id == progress_id)).first()
        return Checkpoint(messages=row.messages, said=row.said) if row else None

    def save(self, message_ids: Sequence[int], checkpoint: Checkpoint) -> None:
        first = message_ids[0]
        if not self.db.execute(progress.update().where(progress.c.id == first), asdict(checkpoint)).rowcount:
            self.db.execute(progress.insert(), {"id": first, **asdict(checkpoint)})
        self.db.execute(inbox.update().where(inbox.c.id.in_(message_ids)).values(progress_id=first, starts=0))

    def spend(self, message_id: int, requests: Collection[Usage]) -> None:
        """A message that has been erased takes its usage with it."""
        if requests and self.db.scalar(select(verdicts.c.id).where(verdicts.c.id == message_id)):
            self.db.execute(usage.insert(), [{"message_id": message_id, **asdict(each)} for each in requests])

    def spent(self, message_id: int) -> tuple[int, int, int]:
        """Requests, and the tokens read and written, of the turn that began with this message."""
        sums = (func.coalesce(func.sum(column), 0) for column in (usage.c.input_tokens, usage.c.output_tokens))
        requests, read, written = self.db.execute(
            select(func.count(), *sums).where(usage.c.message_id == message_id)
        ).one()
        return requests, read, written
