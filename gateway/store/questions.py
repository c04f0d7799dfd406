"""Questions that wait for a person's answer during a tool call. The answer may reach another daemon than the call's."""

import json
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import select

from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.personal import questions
from gateway.store.schema.turns import calls


@dataclass(frozen=True)
class GivenAnswer:
    text: str | None = field(repr=False)
    """None if the person declined."""


class Questions(Repository):
    def ask(self, call_id: int, user_id: str, within: timedelta) -> int:
        """It replaces what a crash has left of the call's earlier questions."""
        self._delete(questions, (questions.c.call_id == call_id) | (questions.c.expires_at <= now()))
        return self._insert(questions, {"call_id": call_id, "user_id": user_id, "expires_at": now() + within})

    def open_for(self, conversation_ids: list[int], user_id: str) -> int | None:
        """The newest question that waits for this person there."""
        is_open = (questions.c.encrypted_answer.is_(None), questions.c.expires_at > now(), calls.c.ended_at.is_(None))
        theirs = (questions.c.user_id == user_id, calls.c.conversation_id.in_(conversation_ids))
        query = select(questions.c.id).join(calls).where(*is_open, *theirs).order_by(questions.c.id.desc())
        question_id: int | None = self.db.scalar(query.limit(1))
        return question_id

    def answer(self, question_id: int, given: GivenAnswer) -> None:
        encrypted = self.keys.encrypt(json.dumps(given.text).encode())
        self.db.execute(questions.update().where(questions.c.id == question_id).values(encrypted_answer=encrypted))

    def answer_to(self, question_id: int) -> GivenAnswer | None:
        encrypted = self.db.scalar(select(questions.c.encrypted_answer).where(questions.c.id == question_id))
        return GivenAnswer(json.loads(self.keys.decrypt(encrypted))) if encrypted else None

    def remove(self, question_id: int) -> None:
        self._delete(questions, questions.c.id == question_id)
