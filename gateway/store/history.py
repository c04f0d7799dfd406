"""What the model reads again: a row for each finished turn, and a summary of those that it no longer reads."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, select

from gateway.common.clock import now
from gateway.store.repository import Repository, among, given, id_list
from gateway.store.schema.turns import contexts, history

_CONTEXT = select(*contexts.c["history_after", "summary", "plan", "plan_reply_id", "user_ids"]).where(
    *given(contexts.c.conversation_id)
)
_SIZES = (
    select(history.c.id, history.c.size)
    .where(*given(history.c.conversation_id), history.c.id > bindparam("after"))
    .order_by(history.c.id)
)
_TURNS = select(history.c.id, history.c.messages).where(among(history.c.id))


@dataclass(frozen=True)
class Context:
    """What a conversation carries across compactions."""

    history_after: int = 0
    summary: str = ""
    plan: str = ""
    plan_reply_id: int | None = None
    user_ids: str = ""


class History(Repository):
    def append(self, conversation_id: int, messages: str, user_ids: Iterable[str]) -> int:
        row = {"conversation_id": conversation_id, "messages": messages, "size": len(messages)}
        return self._insert(history, row | {"user_ids": id_list(user_ids)})

    def context(self, conversation_id: int) -> Context:
        rows = self._run(_CONTEXT, {"_conversation_id": conversation_id}).rows
        return Context(*rows[0]) if rows else Context()

    def sizes(self, conversation_id: int, context: Context) -> dict[int, int]:
        """The turns that the model still reads, oldest first, with their lengths."""
        return dict(self._run(_SIZES, {"_conversation_id": conversation_id, "after": context.history_after}).rows)

    def read(self, turn_ids: Collection[int]) -> dict[int, str]:
        return dict(self.db.execute(_TURNS, {"_id": list(turn_ids)}).all()) if turn_ids else {}

    def compact(self, conversation_id: int, turn_ids: Collection[int], old_summary: str, summary: str) -> bool:
        """False, and nothing changes, if something that the summary was made from has been erased meanwhile."""
        authors = self.db.scalars(select(history.c.user_ids).where(history.c.id.in_(turn_ids))).all()
        if len(authors) < len(turn_ids) or self.context(conversation_id).summary != old_summary:
            return False
        self._write(conversation_id, "".join(authors), history_after=max(turn_ids), summary=summary)
        return True

    def keep_plan(self, conversation_id: int, plan: str, reply_id: int | None, user_ids: Iterable[str]) -> None:
        self._write(conversation_id, id_list(user_ids), plan=plan, plan_reply_id=reply_id)

    def start_afresh(self, conversation_id: int) -> None:
        self.db.execute(contexts.delete().where(contexts.c.conversation_id == conversation_id))
        self._write(conversation_id, "", history_after=self.db.scalar(select(func.max(history.c.id))) or 0)

    def _write(self, conversation_id: int, more_ids: str, **values: Any) -> None:
        user_ids = id_list(re.findall(r"<(.*?)>", self.context(conversation_id).user_ids + more_ids))
        values |= {"user_ids": user_ids, "written_at": now()}
        if not self.db.execute(contexts.update().where(contexts.c.conversation_id == conversation_id), values).rowcount:
            self.db.execute(contexts.insert(), {"conversation_id": conversation_id, **values})
