"""Each tool call that the model has made: what was decided, by whom, and what came of it."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import select

from gateway.store.schema.turns import calls
from gateway.store.section import Section

CallState = Literal[
    "pending", "asking", "approved", "running", "waiting", "done", "failed", "unknown", "denied", "expired", "cancelled"
]
"""Only a call with side effects is stored as `running`. Found so after a crash, it becomes `unknown`.
A `waiting` one has its result when its subtask ends."""
_CODE_LETTERS = "abcdefghijkmnopqrstuvwxyz"  # the form that Claude Code's channel servers relay


@dataclass(frozen=True, kw_only=True)
class Call:
    id: int
    conversation_id: int
    message_id: int
    """The first message of its turn."""
    step: int
    tool: str
    arguments: dict[str, Any]
    """With placeholders, as the model wrote them."""
    real_values: list[str]
    """The placeholders that are restored for it, fixed before anyone is asked."""
    state: CallState
    reason: str
    """Why it was allowed, asked about or denied."""
    untold: bool
    """It may have had an effect, and no turn in the history says so."""
    code: str | None
    expires_at: datetime | None
    decided_by: str
    decided_at: datetime | None
    result: str
    asked_at: datetime | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


@dataclass(frozen=True)
class Calls(Section):
    traces: object = None

    def add(self, conversation_id: int, message_id: int, step: int, wanted: Sequence[Mapping[str, Any]]) -> None:
        where = {"conversation_id": conversation_id, "message_id": message_id, "step": step, "state": "pending"}
        self.db.execute(calls.insert(), [where | dict(each) for each in wanted])

    def get(self, call_id: int) -> Call | None:
        return next(iter(self._find(calls.c.id == call_id)), None)

    def by_code(self, code: str) -> Call | None:
        return next(iter(self._find(calls.c.code == code)), None)

    def of_turn(self, message_id: int, step: int | None = None) -> list[Call]:
        return self._find(calls.c.message_id == message_id, *([] if step is None else [calls.c.step == step]))

    def asking(self) -> list[Call]:
        return self._find(calls.c.state == "asking")

    def any_waiting(self, message_id: int) -> bool:
        return bool(self._find(calls.c.message_id == message_id, calls.c.state.in_(("asking", "waiting"))))

    def untold(self, conversation_id: int) -> list[Call]:
        return self._find(calls.c.conversation_id == conversation_id, calls.c.untold)

    def mark_told(self, message_ids: Collection[int]) -> None:
        self.db.execute(calls.update().where(calls.c.message_id.in_(message_ids), calls.c.untold).values(untold=False))

    def move(self, call: Call, state: CallState, **values: Any) -> bool:
        """False if it has left the state that it was read in: so an approval is used once, and a call runs once."""
        unmoved = calls.update().where(calls.c.id == call.id, calls.c.state == call.state)
        return bool(self.db.execute(unmoved.values(state=state, **values)).rowcount)

    def abandon(self, message_ids: Collection[int]) -> None:
        theirs = calls.update().where(calls.c.message_id.in_(message_ids))
        self.db.execute(
            theirs.where(calls.c.state.in_(("pending", "asking", "approved", "waiting"))).values(state="cancelled")
        )
        self.db.execute(theirs.where(calls.c.state == "running").values(state="unknown"))

    def unused_code(self) -> str:
        while self.by_code(code := "".join(secrets.choice(_CODE_LETTERS) for _ in range(5))):
            pass
        return code

    def _find(self, *conditions: Any) -> list[Call]:
        return [Call(**row._asdict()) for row in self.db.execute(select(calls).where(*conditions).order_by(calls.c.id))]
