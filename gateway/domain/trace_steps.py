"""Turns stored rows into telemetry events, both for the sinks and for `gatehouse trace`, so that the two agree."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from gateway.common.clock import now
from gateway.domain.events import Event, Kind, SpanName
from gateway.domain.usage import NANO, TOKENS

Row = Mapping[Any, Any]
NOT_OFFERED = "not offered"
_HANDED_ON = ("handoff", "feedback", "task")
_USED = ("agent", "purpose", "estimated", *TOKENS)


@dataclass(frozen=True, slots=True)
class Place:
    """Where a message's events belong in a trace."""

    message_id: int | None
    chain_id: int | None = None
    lead_id: int | None = None

    @classmethod
    def of(cls, verdict: Row) -> "Place":
        return cls(verdict["id"], verdict["chain_id"], verdict.get("lead_id"))

    @property
    def own(self) -> dict[str, Any]:
        return self._under(self.message_id, "accepted")

    @property
    def in_turn(self) -> dict[str, Any]:
        """A turn that took several messages belongs to the first."""
        return self._under(self.lead_id, "turn") if self.lead_id else self.own

    def _under(self, message_id: int | None, kind: Kind) -> dict[str, Any]:
        parent = message_id and (kind, message_id)
        return {"chain": self.chain_id or message_id, "message_id": message_id, "parent": parent}


def accepted(message: Row) -> Event:
    """From its arrival to its row. It is the root, so a trace is connected from its first moment."""
    parent: SpanName | None = None
    if chain := message["chain_id"]:
        parent = ("handoff", message["id"]) if message["origin"] in _HANDED_ON else ("accepted", chain)
    end = message["received_at"]
    fields = {"channel": message["channel"], "origin": message["origin"] or "person"}
    start = end - timedelta(seconds=message["gate_seconds"] or 0)
    where: dict[str, Any] = Place.of(message).own | {"parent": parent}
    return Event(kind="accepted", key=message["id"], start=start, end=end, fields=fields, **where)


def first_verdict(message: Row) -> Event:
    arrival = accepted(message)
    return reading(Place.of(message), "verdict", arrival.start, message["received_at"], "", verdict_fields(message))


def verdict_fields(decision: Row) -> dict[str, Any]:
    return {
        "channel": decision["channel"],
        "action": decision["action"],
        "gate": decision["gate"],
        "findings": sorted(set(decision["findings"])),
    }


def reading(place: Place, kind: Kind, start: datetime, end: datetime, error: str, fields: Row) -> Event:
    """A verdict or a transcription, of which a message can have several."""
    key = f"{place.message_id} {start.timestamp()}"
    return Event(kind=kind, key=key, start=start, end=end, error=error, fields=fields, **place.own)


def turn(message: Row) -> Event:
    return Event(
        kind="turn",
        key=message["id"],
        start=message["started_at"],
        end=message["ended_at"],
        error="failed" if message["outcome"] == "failed" else "",
        joined=None if message["lead_id"] == message["id"] else message["lead_id"],
        fields={"channel": message["channel"], "agent": message["agent"], "outcome": message["outcome"]},
        **Place.of(message).own,
    )


def model_call(place: Place, usage: Row) -> Event:
    provider, _, model = usage["model"].partition(":")
    if provider == "local" or model.startswith(("/", "~", ".")):  # a folder, or a server's file
        model = model.rstrip("/").rpartition("/")[2]
    start = usage["started_at"]
    cost = None if usage["cost"] is None else usage["cost"] / NANO
    fields = {name: usage[name] for name in _USED} | {"provider": provider, "model": model}
    return Event(
        kind="model_call",
        key=f"{place.message_id} {start.timestamp()}",
        start=start,
        end=start + timedelta(milliseconds=usage["milliseconds"]),
        error=usage["failure"],
        fields=fields | {"cost_usd": cost, "unpriced": cost is None},
        **place.in_turn,
    )


def tool_call(place: Place, call: Row) -> Event:
    # Only a tool that exists has been ruled on. Any other name is the model's own text.
    tool = "unknown" if call["reason"] in ("", NOT_OFFERED) else call["tool"]
    return Event(
        kind="tool_call",
        key=call["id"],
        start=call["started_at"] or call["ended_at"],
        end=call["ended_at"],
        error=call["state"] if call["state"] in ("failed", "unknown") else "",
        fields={"tool": tool, "outcome": call["state"]},
        **place.in_turn,
    )


def approval(place: Place, call: Row) -> Event:
    """Beside its call, so that the call's own time leaves out the wait for a person."""
    is_approved = call["started_at"] or (call["decided_at"] and call["state"] not in ("denied", "expired"))
    outcome = "approved" if is_approved else call["state"]
    end = call["decided_at"] or call["ended_at"]
    fields = {"tool": call["tool"], "outcome": outcome}
    return Event(kind="approval", key=call["id"], start=call["asked_at"], end=end, fields=fields, **place.in_turn)


def handoff(task: Row) -> Event:
    """Named by the message that carries the work, so that this can name its parent."""
    return Event(
        kind="handoff",
        key=task.get("message_id") or f"task {task['id']}",
        start=task["made_at"],
        end=task["made_at"],
        error="forced" if task.get("forced") else "",
        fields={"intent": task["kind"], "agent": task["from_agent"], "to_agent": task.get("to_agent")},
        **Place(task["cause_id"], task["chain_id"], task["cause_id"]).in_turn,
    )


def delivery(place: Place, reply: Row, channel: str) -> Event:
    return Event(
        kind="delivery",
        key=reply["id"],
        start=reply["queued_at"],
        end=reply["ended_at"],
        error="failed" if reply["state"] == "failed" else "",
        fields={"channel": channel, "reply": reply["kind"], "outcome": reply["state"]}
        | {"parts": reply["parts_sent"], "repeats": reply["repeats"]},
        **place.in_turn,
    )


def failed_try(place: Place, reply: Row, channel: str) -> Event:
    at = now()
    fields = {"channel": channel, "reply": reply["kind"], "outcome": "retrying"}
    key = f"{reply['id']} {at.timestamp()}"
    return Event(kind="delivery", key=key, start=at, end=at, error="unsent", fields=fields, **place.in_turn)
