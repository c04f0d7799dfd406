"""How far a turn has come, so that neither a crash nor a wait for approval makes it start again."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import select

from gateway.store.repository import Repository
from gateway.store.schema.messages import inbox
from gateway.store.schema.turns import progress


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    messages: str
    """The turn's messages so far, in Pydantic AI's JSON form."""
    said: int
    """How many of the messages have had their text sent to the chat."""


class Progress(Repository):
    def get(self, progress_id: int) -> Checkpoint | None:
        row = self.db.execute(select(progress).where(progress.c.id == progress_id)).first()
        return Checkpoint(messages=row.messages, said=row.said) if row else None

    def save(self, message_ids: Sequence[int], checkpoint: Checkpoint) -> None:
        """The row takes the id of the turn's first message, and ties the others to it."""
        first = message_ids[0]
        if not self.db.execute(progress.update().where(progress.c.id == first), asdict(checkpoint)).rowcount:
            self.db.execute(progress.insert(), {"id": first, **asdict(checkpoint)})
        self.db.execute(inbox.update().where(inbox.c.id.in_(message_ids)).values(progress_id=first, starts=0))
