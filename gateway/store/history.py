"""What the model reads again: a row for each finished turn, and summaries of those that it no longer reads."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, exists, func, select

from gateway.common.clock import now
from gateway.store.files import Files
from gateway.store.prepared import Items
from gateway.store.repository import Repository, among, given, id_list, ids_in
from gateway.store.schema.messages import verdicts
from gateway.store.schema.turns import contexts, history

SHARED = ""
"""The reader that stands for every agent without a summary of its own."""
_CONTEXTS = select(contexts).where(*given(contexts.c.conversation_id))
_REVISIONS = (
    select(history.c.id, history.c.revision)
    .where(*given(history.c.conversation_id), history.c.id > bindparam("after"))
    .order_by(history.c.id)
)
_TURNS = select(*history.c["id", "revision", "agent", "user_ids", "messages"]).where(among(history.c.id))


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a conversation carries across compactions, for one reader."""

    history_after: int = 0
    """The last turn that is no longer read."""
    summary: str = ""
    agents: frozenset[str] = frozenset()
    """Those whose turns the summary was made from."""
    authors: frozenset[str] = frozenset()
    """The people whose words the summary and the plan may hold."""
    # The rest is kept only for the shared reader, and holds for the whole conversation.
    started_after: int = 0
    """The last turn before the latest `/new`."""
    plan: str = ""
    plan_reply_id: int | None = None
    outside_text: bool = False
    """Since the latest `/new`, a turn has read something that its sender did not write."""


@dataclass(frozen=True, kw_only=True)
class StoredTurn:
    id: int
    revision: int
    agent: str
    """Who answered. Empty if that is no longer known."""
    authors: frozenset[str]
    messages: str
    """In Pydantic AI's JSON form."""


class History(Repository):
    def append(self, conversation_id: int, messages: str, user_ids: Iterable[str], *, agent: str = "") -> int:
        row = {"conversation_id": conversation_id, "messages": messages, "size": len(messages), "agent": agent}
        return self._insert(history, row | {"user_ids": id_list(user_ids)})

    def mark_outside_text(self, conversation_id: int) -> None:
        if not self.context(conversation_id).outside_text:
            self._write(conversation_id, SHARED, outside_text=True)

    def context(self, conversation_id: int) -> Context:
        return self.contexts(conversation_id)[SHARED]

    def contexts(self, conversation_id: int) -> dict[str, Context]:
        """By reader. The shared one is always there."""
        rows = self._run(_CONTEXTS, {"_conversation_id": conversation_id}).rows
        return {SHARED: Context()} | {row.reader: _context(row) for row in rows}

    def revisions(self, conversation_id: int, *, after: int) -> dict[int, int]:
        """The ids of the later turns, oldest first, each with its revision."""
        return dict(self._run(_REVISIONS, {"_conversation_id": conversation_id, "after": after}).rows)

    def read(self, turn_ids: Collection[int]) -> list[StoredTurn]:
        rows: Sequence[Any] = ()
        if len(turn_ids) == 1:  # as for most messages, since the reader keeps the turns that it has parsed
            rows = self._run(_TURNS, {"_id": Items(turn_ids)}).rows
        elif turn_ids:
            rows = self.db.execute(_TURNS, {"_id": list(turn_ids)}).all()
        return [
            StoredTurn(
                id=row.id, revision=row.revision, agent=row.agent, authors=ids_in(row.user_ids), messages=row.messages
            )
            for row in rows
        ]

    def last_agent(self, conversation_id: int) -> str:
        latest = select(history.c.agent).where(history.c.conversation_id == conversation_id)
        return self.db.scalar(latest.order_by(history.c.id.desc()).limit(1)) or ""

    def agent_of_message(self, message_id: int) -> str:
        """The agent whose turn has taken the message."""
        return self.db.scalar(select(verdicts.c.agent).where(verdicts.c.id == message_id)) or ""

    def are_unchanged(self, revisions: Mapping[int, int]) -> bool:
        """False if one of these turns has been erased or edited since it was read."""
        stored = self.db.execute(select(history.c.id, history.c.revision).where(history.c.id.in_(revisions)))
        return {row.id: row.revision for row in stored} == revisions

    def keep_summary(
        self,
        conversation_id: int,
        reader: str,
        summary: str,
        *,
        through: int,
        agents: Iterable[str],
        authors: Iterable[str],
    ) -> None:
        """From now on the reader gets the summary in place of the turns up to `through`."""
        self._write(conversation_id, reader, authors, history_after=through, summary=summary, agents=id_list(agents))

    def keep_plan(self, conversation_id: int, plan: str, reply_id: int | None, user_ids: Iterable[str]) -> None:
        self._write(conversation_id, SHARED, user_ids, plan=plan, plan_reply_id=reply_id)

    def drop_summaries_of(self, turn_ids: Collection[int]) -> None:
        """Call it before these turns are erased. The other turns in those summaries are read, and summarised, again."""
        holds_one = exists().where(
            history.c.id.in_(turn_ids),
            history.c.conversation_id == contexts.c.conversation_id,
            history.c.id <= contexts.c.history_after,
        )
        dropped = contexts.update().where(holds_one)
        self.db.execute(dropped.values(summary="", agents="", history_after=contexts.c.started_after))

    def reword(self, turn_id: int, old: str, new: str) -> bool:
        """Replaces a text in a turn's messages. False if it is not there."""
        stored = self.db.scalar(select(history.c.messages).where(history.c.id == turn_id)) or ""
        if in_json(old) not in stored:
            return False
        messages = stored.replace(in_json(old), in_json(new))
        edit = history.update().where(history.c.id == turn_id)
        self.db.execute(edit.values(messages=messages, size=len(messages), revision=history.c.revision + 1))
        self.drop_summaries_of([turn_id])
        return True

    def reword_answer(self, turn_id: int, old: str, new: str) -> None:
        """Like `reword`, but only where the text is all of one of the model's responses."""
        stored = self.db.scalar(select(history.c.messages).where(history.c.id == turn_id)) or "[]"
        messages = json.loads(stored)
        parts = [part for each in messages if each["kind"] == "response" for part in each["parts"]]
        if said := [part for part in parts if part["part_kind"] == "text" and part["content"].strip() == old]:
            said[-1]["content"] = new
            edited = json.dumps(messages, ensure_ascii=False)
            edit = history.update().where(history.c.id == turn_id)
            self.db.execute(edit.values(messages=edited, size=len(edited), revision=history.c.revision + 1))
            self.drop_summaries_of([turn_id])

    def start_afresh(self, conversation_id: int) -> None:
        self.db.execute(contexts.delete().where(contexts.c.conversation_id == conversation_id))
        Files(self.db, self.keys).remove_answered(conversation_id)
        latest = self.db.scalar(select(func.max(history.c.id))) or 0
        self._write(conversation_id, SHARED, started_after=latest, history_after=latest)

    def _write(self, conversation_id: int, reader: str, more_authors: Iterable[str] = (), **values: Any) -> None:
        authors = self.contexts(conversation_id).get(reader, Context()).authors
        values |= {"user_ids": id_list([*authors, *more_authors]), "written_at": now()}
        row = contexts.update().where(contexts.c.conversation_id == conversation_id, contexts.c.reader == reader)
        if not self.db.execute(row, values).rowcount:
            self.db.execute(contexts.insert(), {"conversation_id": conversation_id, "reader": reader, **values})


def plain_exchange(prompt: str, answer: str) -> str:
    """A turn's messages in their stored form, for a turn that no model finished."""
    request = {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": prompt}]}
    response = {"kind": "response", "parts": [{"part_kind": "text", "content": answer}]}
    return json.dumps([request, response], ensure_ascii=False)


def _context(row: Any) -> Context:
    return Context(
        history_after=row.history_after,
        summary=row.summary,
        agents=ids_in(row.agents),
        authors=ids_in(row.user_ids),
        started_after=row.started_after,
        plan=row.plan,
        plan_reply_id=row.plan_reply_id,
        outside_text=row.outside_text,
    )


def in_json(text: str) -> str:
    """A text as it stands within the stored messages."""
    return json.dumps(text, ensure_ascii=False)[1:-1]
