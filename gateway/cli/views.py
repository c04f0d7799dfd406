"""Formats verdicts as tables and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gateway.cli.common import local_time, say_table

if TYPE_CHECKING:
    from gates.decision import Step
    from gateway.store.calls import Call
    from gateway.store.verdicts import MessageRecord

STATES = {"unread": "waiting", "ready": "waiting", "command": "waiting", "taken": "in a turn", "parked": "set aside"}
_CALL_KEYS = (
    "id",
    "message_id",
    "tool",
    "arguments",
    "real_values",
    "state",
    "reason",
    "code",
    "expires_at",
    "decided_by",
    "decided_at",
    "result",
    "asked_at",
    "started_at",
    "ended_at",
    "outside_text",
)
_HEADERS = ("ID", "RECEIVED", "SENDER", "VERDICT", "STATE", "WHY, OR TEXT")
_WIDTHS = (5, 19, 27, 7, 10, 0)


def say_steps(steps: Iterable["Step"]) -> None:
    rows = [
        (each.gate + ("" if each.part == "message" else f" ({each.part})"), each.action, each.reason) for each in steps
    ]
    say_table(("GATE", "VERDICT", "REASON"), rows)


def say_records(records: Sequence["MessageRecord"], *, headers: bool = True) -> None:
    say_table(_HEADERS if headers else (), map(_row, records), widths=_WIDTHS)


def excerpt(record: "MessageRecord", length: int = 60) -> str:
    text = " ".join(record.envelope.message.text[: 4 * length].split()) if record.envelope else ""
    return text if len(text) <= length else f"{text[:length]}…"


def state_of(record: "MessageRecord") -> str:
    return STATES.get(record.state, record.state)


def as_json(record: "MessageRecord") -> dict[str, Any]:
    return {
        "id": record.id,
        "channel": record.address.channel,
        "chat_id": record.address.chat_id,
        "thread_id": record.address.thread_id,
        "user_id": record.sender.id,
        "origin": record.origin or None,
        "sent_at": record.sent_at,
        "received_at": record.received_at,
        **asdict(record.decision),
        "gate": record.decision.gate or None,
        "reason": record.decision.reason or None,
        "state": state_of(record),
        "text": record.envelope and record.envelope.message.text,
    }


def call_as_json(call: "Call") -> dict[str, Any]:
    return {key: getattr(call, key) for key in _CALL_KEYS}


def _row(record: "MessageRecord") -> tuple[object, ...]:
    decision = record.decision
    notes = [record.origin] if record.origin else []
    if decision.gate:
        notes.append(f"{decision.gate}: {decision.reason}")
    notes += [f"{step.gate} would {step.shadow}" for step in decision.steps if step.shadow]
    summary = " ".join([*(f"({note})" for note in notes), excerpt(record)])
    sender = f"{record.address.channel}:{record.sender.id}"
    return record.id, local_time(record.received_at), sender, decision.action, state_of(record), summary
