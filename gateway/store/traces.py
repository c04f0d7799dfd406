"""Emits each step once its row is committed, and reads a trace back from those rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import Select, bindparam, or_, select

from gates.decision import Decision
from gateway.common.clock import now
from gateway.domain import trace_steps as steps
from gateway.domain.events import Event, Events, Kind, Rows
from gateway.domain.trace_steps import Place, Row
from gateway.store.repository import Repository
from gateway.store.schema.messages import verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.spending import usage
from gateway.store.schema.team import tasks
from gateway.store.schema.turns import calls

MAX_READINGS = 50
TURN = verdicts.c["id", "chain_id", "lead_id", "channel", "agent", "outcome", "started_at", "ended_at"]
_ARRIVAL = verdicts.c["origin", "received_at", "gate_seconds", "action", "gate", "findings", "readings"]
_MESSAGES = select(*TURN, *_ARRIVAL)
_PLACE = select(*verdicts.c["id", "chain_id", "lead_id"]).where(verdicts.c.id == bindparam("id"))


@dataclass(frozen=True)
class Traces(Repository):
    events: Events
    on_commit: Callable[[Callable[[], object]], None]

    def accepted(self, message: Row) -> None:
        self._emit(steps.accepted, message)
        if message["gate_seconds"] is not None:
            self._emit(steps.first_verdict, message)

    def judged_again(self, message_id: int, decision: Decision, start: datetime) -> None:
        """Before the verdict's row is revised, since the earlier verdict would be lost."""
        if message := self._message(message_id):
            start = max([start, *(each.end for each in _readings(message) if each.end)])  # after any transcription
            fields = {"action": decision.action, "gate": decision.gate, "findings": decision.findings}
            self.read(message_id, "verdict", start, now(), "", steps.verdict_fields({**message, **fields}))

    def read(self, message_id: int, kind: Kind, start: datetime, end: datetime, error: str, fields: Row) -> None:
        """Stores on the verdict, and emits, a step that has no row of its own: a later verdict or a transcription."""
        if message := self._message(message_id):
            event = steps.reading(Place.of(message), kind, start, end, error, fields)
            self._emit(lambda: event)
            kept = [
                [each.kind, each.start.isoformat(), each.end and each.end.isoformat(), each.error, each.fields]
                for each in (*_readings(message), event)
            ]
            self.db.execute(verdicts.update().where(verdicts.c.id == message_id).values(readings=kept[-MAX_READINGS:]))

    def closed(self, message: Row) -> None:
        if message["started_at"]:
            self._emit(steps.turn, message)

    def model_call(self, message_id: int, used: Row) -> None:
        self._emit(steps.model_call, self._place(message_id), used)

    def approval(self, call: Row) -> None:
        self._emit(steps.approval, self._place(call["message_id"]), call)

    def tool_call(self, call: Row) -> None:
        self._emit(steps.tool_call, self._place(call["message_id"]), call)

    def handoff(self, task: Row) -> None:
        self._emit(steps.handoff, task)

    def delivery(self, reply: Row, channel: str) -> None:
        step = steps.failed_try if reply["state"] == "waiting" else steps.delivery
        self._emit(step, self._place(reply["message_id"]), reply, channel)

    def stored(self, message_id: int) -> Iterator[Event]:
        """Every step of the message's trace, the open ones too."""
        chain = self.db.scalar(select(verdicts.c.chain_id).where(verdicts.c.id == message_id)) or message_id
        in_chain = or_(verdicts.c.id == chain, verdicts.c.chain_id == chain)
        messages = {row["id"]: row for row in self._rows(_MESSAGES.where(in_chain))}
        for message in messages.values():
            yield from (steps.accepted(message), *_readings(message))
            if message["started_at"]:
                yield steps.turn(message)
        for used in self._rows(select(usage).where(usage.c.message_id.in_(messages))):
            yield steps.model_call(Place.of(messages[used["message_id"]]), used)
        for call in self._rows(select(calls).where(calls.c.message_id.in_(messages))):
            place = Place.of(messages[call["message_id"]])
            if call["asked_at"]:
                yield steps.approval(place, call)
            if call["started_at"] or call["ended_at"]:
                yield steps.tool_call(place, call)
        if messages:
            yield from map(steps.handoff, self._rows(select(tasks).where(tasks.c.chain_id == chain)))
            yield from self._deliveries(messages, chain)

    def _deliveries(self, messages: dict[int, Row], chain: int) -> Iterator[Event]:
        """A turn's reply is filed under its last message, which may have a trace of its own."""
        in_turn = (verdicts.c.lead_id == chain, verdicts.c.id > chain)
        about = messages | {row["id"]: row for row in self._rows(_MESSAGES.where(*in_turn))}
        for reply in self._rows(select(outbox).where(outbox.c.message_id.in_(about), outbox.c.state != "draft")):
            message = about[reply["message_id"]]
            if (event := steps.delivery(Place.of(message), reply, message["channel"])).chain == chain:
                yield event

    def _emit(self, step: Callable[[*Rows], Event], *rows: *Rows) -> None:
        self.on_commit(partial(self.events.emit, step, *rows))

    def _place(self, message_id: int | None) -> Place:
        rows = self._run(_PLACE, {"id": message_id}).rows if message_id and self.events.traced else ()
        return Place(*rows[0]) if rows else Place(message_id)

    def _message(self, message_id: int) -> Row | None:
        return next(iter(self._rows(_MESSAGES.where(verdicts.c.id == message_id))), None)

    def _rows(self, query: Select[*tuple[Any, ...]]) -> list[Row]:
        return list(self.db.execute(query).mappings())


@dataclass(frozen=True)
class Traced(Repository):
    """A repository whose writes also emit telemetry events."""

    traces: Traces


def _readings(message: Row) -> list[Event]:
    if message["readings"] is None:
        return [] if message["gate_seconds"] is None else [steps.first_verdict(message)]
    return [
        steps.reading(Place.of(message), kind, datetime.fromisoformat(start), datetime.fromisoformat(end), *rest)
        for kind, start, end, *rest in message["readings"]
    ]
