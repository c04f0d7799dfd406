"""Each tool call that the model has made: what was decided, by whom, and what came of it."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import select

from gateway.common.clock import now
from gateway.domain.disclosure import Disclosure
from gateway.store.prepared import Items
from gateway.store.repository import among, given
from gateway.store.schema.turns import calls
from gateway.store.traces import Traced

CallState = Literal[
    "pending", "asking", "approved", "running", "waiting", "done", "failed", "unknown", "denied", "expired", "cancelled"
]
"""Only a call with side effects is stored as `running`. Found so after a crash, it becomes `unknown`.
A `waiting` one has its result when its subtask ends."""
_ENDED = ("done", "failed", "unknown", "denied", "expired", "cancelled")
_DISCLOSURE: TypeAdapter[Disclosure | None] = TypeAdapter(Disclosure | None)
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
    outside_text: bool = False
    """Its result may hold text that the sender did not write."""
    disclosure: Disclosure | None = None


_UNTOLD = select(calls).where(*given(calls.c.conversation_id), calls.c.untold).order_by(calls.c.id)
_MARK_TOLD = calls.update().where(among(calls.c.message_id), calls.c.untold).values(untold=False)


class Calls(Traced):
    def add(self, conversation_id: int, message_id: int, step: int, wanted: Sequence[Mapping[str, Any]]) -> None:
        where = {"conversation_id": conversation_id, "message_id": message_id, "step": step, "state": "pending"}
        self.db.execute(calls.insert(), [where | dict(each) for each in wanted])
        if any(each.get("state") in _ENDED for each in wanted):
            for call in self._find(calls.c.message_id == message_id, calls.c.step == step, calls.c.state.in_(_ENDED)):
                self.move(call, call.state)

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
        return [_call(row._asdict()) for row in self._run(_UNTOLD, {"_conversation_id": conversation_id}).rows]

    def mark_reported(self, message_ids: Collection[int]) -> None:
        self._run(_MARK_TOLD, {"_message_id": Items(message_ids)})

    def move(self, call: Call, state: CallState, **values: Any) -> Call | None:
        """None if it has left the state that it was read in: so an approval is used once, and a call runs once."""
        if call.state == "approved" and state != "cancelled":
            values.setdefault("started_at", call.started_at or now())
        # A command may decide, and has no sinks. So a refusal ends, and is emitted, when a daemon takes the turn up.
        if state in _ENDED and not call.ended_at and "decided_at" not in values:
            values["ended_at"] = now()
        unmoved = calls.update().where(calls.c.id == call.id, calls.c.state == call.state)
        if not self.db.execute(unmoved.values(state=state, **values)).rowcount:
            return None
        moved = replace(call, state=state, **values)
        if call.asked_at and not (call.started_at or call.ended_at) and (moved.started_at or moved.ended_at):
            self.traces.approval(vars(moved))
        if "ended_at" in values:
            self.traces.tool_call(vars(moved))
        return moved

    def abandon(self, message_ids: Collection[int]) -> None:
        for call in self._find(calls.c.message_id.in_(message_ids), calls.c.state.not_in(_ENDED)):
            self.move(call, "unknown" if call.state == "running" else "cancelled")

    def unused_code(self) -> str:
        while self.by_code(code := "".join(secrets.choice(_CODE_LETTERS) for _ in range(5))):
            pass
        return code

    def _find(self, *conditions: Any) -> list[Call]:
        return [_call(row._asdict()) for row in self.db.execute(select(calls).where(*conditions).order_by(calls.c.id))]


def _call(columns: dict[str, Any]) -> Call:
    disclosure = _DISCLOSURE.validate_python(columns.pop("disclosure"))
    return Call(**columns, disclosure=disclosure)
