"""Drafts that a platform would not delete at once. Only their ids are kept, until they are gone from the chat."""

from typing import Any, NamedTuple

from sqlalchemy import exists, literal, select

from adapters.message import Address
from gateway.store.conversations import address_of
from gateway.store.repository import Repository
from gateway.store.schema.messages import conversations
from gateway.store.schema.outbox import leftover_drafts


class LeftoverDraft(NamedTuple):
    conversation_id: int
    draft_id: str
    failures: int
    address: Address


class LeftoverDrafts(Repository):
    def add(self, conversation_id: int, draft_id: str) -> None:
        """Does nothing if it is there already, or if its conversation has been erased meanwhile."""
        is_new = ~exists().where(*_named(conversation_id, draft_id))
        row = select(conversations.c.id, literal(draft_id)).where(conversations.c.id == conversation_id, is_new)
        self.db.execute(leftover_drafts.insert().from_select(["conversation_id", "draft_id"], row))

    def first(self, channel: str) -> LeftoverDraft | None:
        """The one that has failed least, so that none blocks the others."""
        query = select(leftover_drafts, conversations).join(conversations).where(conversations.c.channel == channel)
        row = self.db.execute(query.order_by(leftover_drafts.c.failures).limit(1)).first()
        return LeftoverDraft(row.conversation_id, row.draft_id, row.failures, address_of(row, {})) if row else None

    def count_failure(self, draft: LeftoverDraft) -> None:
        counted = leftover_drafts.update().values(failures=draft.failures + 1)
        self.db.execute(counted.where(*_named(draft.conversation_id, draft.draft_id)))

    def remove(self, draft: LeftoverDraft) -> None:
        self.db.execute(leftover_drafts.delete().where(*_named(draft.conversation_id, draft.draft_id)))


def _named(conversation_id: int, draft_id: str) -> tuple[Any, Any]:
    return leftover_drafts.c.conversation_id == conversation_id, leftover_drafts.c.draft_id == draft_id
