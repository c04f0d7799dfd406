"""The model's messages, a row for each finished turn."""

from collections.abc import Collection, Iterable

from sqlalchemy import func, select

from gateway.store.section import Section, id_list
from gateway.store.tables import conversations, history


class History(Section):
    def append(self, conversation_id: int, messages: str, user_ids: Iterable[str]) -> int:
        row = {"conversation_id": conversation_id, "messages": messages, "size": len(messages)}
        insert = history.insert().returning(history.c.id)
        return int(self.db.execute(insert, row | {"user_ids": id_list(user_ids)}).scalar_one())

    def sizes(self, conversation_id: int) -> dict[int, int]:
        """The turns that the model still reads, oldest first, with their lengths."""
        start = select(conversations.c.history_after).where(conversations.c.id == conversation_id).scalar_subquery()
        query = select(history.c.id, history.c.size).where(history.c.conversation_id == conversation_id)
        return {row.id: row.size for row in self.db.execute(query.where(history.c.id > start).order_by(history.c.id))}

    def read(self, turn_ids: Collection[int]) -> dict[int, str]:
        query = select(history.c.id, history.c.messages).where(history.c.id.in_(turn_ids))
        return {row.id: row.messages for row in self.db.execute(query)}

    def start_after(self, conversation_id: int, turn_id: int | None = None) -> None:
        """Leaves that turn and those before it unread from now on; without one, all so far."""
        after = turn_id or self.db.scalar(select(func.max(history.c.id))) or 0
        self.db.execute(conversations.update().where(conversations.c.id == conversation_id).values(history_after=after))
