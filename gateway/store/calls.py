"""Each tool call that the model has made: what was decided, by whom, and what came of it."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Row, select

from adapters.message import Address
from gateway.common.clock import now
from gateway.domain.disclosure import Disclosure
from gateway.store.outbox import Outbox
from gateway.store.prepared import Items
from gateway.store.repository import among, given, in_chat
from gateway.store.schema.messages import conversations
from gateway.store.schema.turns import calls
from gateway.store.traces import Traced

CallState = Literal[
    "pending", "asking", "approved", "running", "waiting", "done", "failed", "unknown", "denied", "expired", "cancelled"
]
"""Only a call with side effects is stored as `running`. Found so after a crash, it becomes `unknown`.
A `waiting` one has its result when its subtask or a sign-in ends, or when an admin decides on a held result."""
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
    unreported: bool
    """It may have had an effect, and no turn in the history says so. Its column is named `untold`."""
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


_UNREPORTED = select(calls).where(*given(calls.c.conversation_id), calls.c.untold).order_by(calls.c.id)
_MARK_REPORTED = calls.update().where(among(calls.c.message_id), calls.c.untold).values(untold=False)


class Calls(Traced):
    def add(self, conversation_id: int, message_id: int, step: int, wanted: Sequence[Mapping[str, Any]]) -> None:
        where = {"conversation_id": conversation_id, "message_id": message_id, "step": step, "state": "pending"}
        self.db.execute(calls.insert(), [where | dict(each) for each in wanted])
        if any(each.get("state") in _ENDED for each in wanted):
            for call in self._find(calls.c.message_id == message_id, calls.c.step == step, calls.c.state.in_(_ENDED)):
                self._move(call, call.state)

    def get(self, call_id: int) -> Call | None:
        return next(iter(self._find(calls.c.id == call_id)), None)

    def by_code(self, code: str) -> Call | None:
        return next(iter(self._find(calls.c.code == code)), None)

    def of_turn(self, message_id: int, step: int | None = None) -> list[Call]:
        return self._find(calls.c.message_id == message_id, *([] if step is None else [calls.c.step == step]))

    def latest_in_chat(self, address: Address, limit: int) -> list[Call]:
        """Oldest first, from all the chat's conversations."""
        query = select(calls).join(conversations).where(*in_chat(conversations, address))
        rows = self.db.execute(query.order_by(calls.c.id.desc()).limit(limit))
        return [call_of(row) for row in rows][::-1]

    def asking(self) -> list[Call]:
        return self._find(calls.c.state == "asking")

    def any_waiting(self, message_id: int) -> bool:
        return bool(self._find(calls.c.message_id == message_id, calls.c.state.in_(("asking", "waiting"))))

    def unreported(self, conversation_id: int) -> list[Call]:
        return [call_of(row) for row in self._run(_UNREPORTED, {"_conversation_id": conversation_id}).rows]

    def mark_reported(self, message_ids: Collection[int]) -> None:
        self._run(_MARK_REPORTED, {"_message_id": Items(message_ids)})

    def record_ruling(self, call: Call, *, starts: bool) -> Call | None:
        """Stores the call's arguments, real values, reason and disclosure.

        Like each change below, it returns None and does nothing if the call has left the state that it was read in.
        That is why an approval is used once, and a call runs once.
        """
        return self._move(call, call.state, started_at=now() if starts else None, **_ruling(call))

    def refuse(self, call: Call, result: str) -> Call | None:
        return self._move(call, "denied", result=result, **_ruling(call))

    def ask(self, call: Call, within: timedelta) -> str:
        """Returns the code by which approvers name it."""
        code = self._unused_code()
        self._move(call, "asking", code=code, asked_at=now(), expires_at=now() + within, started_at=None)
        return code

    def mark_shown(self, call: Call, approver: str) -> None:
        assert call.disclosure
        shown = replace(call.disclosure, shown_to=(*call.disclosure.shown_to, approver))
        self._move(call, call.state, disclosure=shown)

    def decide(self, call: Call, verdict: Literal["approved", "denied", "expired"], by: str, result: str) -> None:
        self._move(call, verdict, decided_by=by, decided_at=now(), result=result)

    def close_refused(self, call: Call) -> Call | None:
        """Ends a call that was denied or has expired. A command may have decided it, and commands emit no traces."""
        return self._move(call, call.state)

    def mark_running(self, call: Call) -> Call | None:
        return self._move(call, "running", unreported=True)

    def mark_waiting(self, call: Call) -> Call | None:
        return self._move(call, "waiting")

    def hold_result(self, call: Call, result: str, *, outside_text: bool) -> Call | None:
        return self._move(call, "waiting", result=result, outside_text=outside_text)

    def mark_unknown(self, call: Call, result: str) -> Call | None:
        return self._move(call, "unknown", result=result)

    def finish(
        self, call: Call, result: str, *, failed: bool = False, outside_text: bool = False, had_effect: bool = False
    ) -> Call | None:
        state: CallState = "failed" if failed else "done"
        unreported = call.unreported or had_effect
        return self._move(call, state, result=result, outside_text=outside_text, unreported=unreported)

    def replace_result(self, call: Call, result: str) -> Call | None:
        return self._move(call, call.state, result=result)

    def abandon(self, message_ids: Collection[int]) -> None:
        for call in self._find(calls.c.message_id.in_(message_ids), calls.c.state.not_in(_ENDED)):
            self._move(call, "unknown" if call.state == "running" else "cancelled")

    def _move(self, call: Call, state: CallState, **values: Any) -> Call | None:
        if call.state == "approved" and state != "cancelled":
            values.setdefault("started_at", call.started_at or now())
        if state in _ENDED and not call.ended_at and "decided_at" not in values:
            values["ended_at"] = now()
        columns = values | {"state": state}
        if "unreported" in values:
            columns["untold"] = columns.pop("unreported")
        if "disclosure" in values:
            columns["disclosure"] = _DISCLOSURE.dump_python(values["disclosure"], mode="json", exclude_defaults=True)
        unmoved = calls.update().where(calls.c.id == call.id, calls.c.state == call.state)
        if not self.db.execute(unmoved.values(columns)).rowcount:
            return None
        moved = replace(call, state=state, **values)
        if call.asked_at and not (call.started_at or call.ended_at) and (moved.started_at or moved.ended_at):
            self.traces.approval(vars(moved))
        if call.state == "asking" and state != "asking":
            Outbox(self.db, self.keys).close_requests(call.id)
        if "ended_at" in values:
            self.traces.tool_call(vars(moved))
        return moved

    def _unused_code(self) -> str:
        while self.by_code(code := "".join(secrets.choice(_CODE_LETTERS) for _ in range(5))):
            pass
        return code

    def _find(self, *conditions: Any) -> list[Call]:
        return [call_of(row) for row in self.db.execute(select(calls).where(*conditions).order_by(calls.c.id))]


def _ruling(call: Call) -> dict[str, Any]:
    return {name: getattr(call, name) for name in ("arguments", "real_values", "reason", "disclosure")}


def call_of(row: Row[*tuple[Any, ...]]) -> Call:
    columns = row._asdict()
    disclosure = _DISCLOSURE.validate_python(columns.pop("disclosure"))
    unreported = columns.pop("untold")
    return Call(**columns, disclosure=disclosure, unreported=unreported)
