"""Reads the record for an export, a batch at a time. Every text in it is already redacted."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Row, Select, func, select

from gateway.store.repository import Repository
from gateway.store.schema.console import actions
from gateway.store.schema.messages import conversations, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.turns import calls
from gateway.store.verdicts import RECORDS, record_of

TABLES = ("verdicts", "replies", "calls", "actions")
BATCH = 500


@dataclass(frozen=True, kw_only=True)
class Entry:
    time: datetime
    kind: str
    """`verdict`, `reply`, `tool_call`, `approval`, `sign_in`, `configuration` or `admin_action`."""
    message_id: int | None = None
    channel: str = ""
    chat_id: str = ""
    user_id: str = ""
    actor: str = ""
    """The admin or approver who acted."""
    subject: str = ""
    """The gate, the tool, the kind of reply, or the way by which an admin acted."""
    outcome: str = ""
    reason: str = ""
    hidden: str = ""
    """The type of each value that was found."""
    released: str = ""
    """The placeholders whose real values a tool was given."""
    text: str = ""
    result: str = ""


_CHAT = conversations.c["channel", "chat_id"]
_QUERIES: dict[str, tuple[Select[*tuple[Any, ...]], Column[Any], Any]] = {
    "verdicts": (RECORDS, verdicts.c.id, verdicts.c.received_at),
    "replies": (
        select(outbox, *_CHAT).join_from(outbox, conversations).where(outbox.c.state != "draft"),
        outbox.c.id,
        outbox.c.queued_at,
    ),
    "calls": (
        select(calls, *verdicts.c["channel", "chat_id", "user_id", "received_at"]).join_from(calls, verdicts),
        calls.c.id,
        func.coalesce(calls.c.started_at, calls.c.asked_at, verdicts.c.received_at),
    ),
    "actions": (select(actions), actions.c.id, actions.c.done_at),
}


class Exporting(Repository):
    def batch(
        self, table: str, after: int, since: datetime | None, until: datetime | None
    ) -> tuple[list[Entry], int | None]:
        """The entries of the rows after that id, and the id to go on from if there may be more."""
        query, key, time = _QUERIES[table]
        span = [*([time >= since] if since else []), *([time < until] if until else [])]
        rows = self.db.execute(query.where(key > after, *span).order_by(key).limit(BATCH)).all()
        read = {"verdicts": _verdict, "replies": _reply, "calls": _call, "actions": _action}[table]
        return [entry for row in rows for entry in read(row)], rows[-1].id if len(rows) == BATCH else None


def _verdict(row: Row[Any]) -> Iterator[Entry]:
    record = record_of(row)
    envelope = record.envelope
    texts = [envelope.message.text, *(each.render() for each in envelope.enclosures)] if envelope else []
    yield Entry(
        time=row.received_at,
        kind="verdict",
        message_id=row.id,
        channel=row.channel,
        chat_id=row.chat_id,
        user_id=row.user_id,
        actor=row.origin,
        subject=row.gate,
        outcome=row.action,
        reason=row.reason,
        hidden=" ".join(row.findings),
        text="\n".join(filter(None, texts)),
        result=row.state,
    )


def _reply(row: Row[Any]) -> Iterator[Entry]:
    place = {"message_id": row.message_id, "channel": row.channel, "chat_id": row.chat_id}
    # These notices hold a code that lets its reader in, or approve a call.
    text = "" if row.call_id or "pairing_code" in row.notice_key else row.text
    subject = row.notice_key or row.kind
    yield Entry(
        time=row.queued_at, kind="reply", **place, subject=subject, outcome=row.state, reason=row.error, text=text
    )


def _call(row: Row[Any]) -> Iterator[Entry]:
    about = {name: getattr(row, name) for name in ("message_id", "channel", "chat_id", "user_id", "reason")}
    about |= {"subject": row.tool, "actor": row.decided_by}
    released = " ".join(row.real_values) if row.state in ("running", "done", "failed", "unknown") else ""
    yield Entry(
        time=row.started_at or row.asked_at or row.received_at,
        kind="tool_call",
        **about,
        outcome=row.state,
        released=released,
        text=json.dumps(row.arguments, ensure_ascii=False),
        result=row.result,
    )
    if row.decided_at:
        outcome = row.state if row.state in ("denied", "expired") else "approved"
        yield Entry(time=row.decided_at, kind="approval", **about, outcome=outcome, released=released)


def _action(row: Row[Any]) -> Iterator[Entry]:
    kind = row.kind if row.kind in ("sign_in", "configuration") else "admin_action"
    about = {"message_id": row.message_id, "channel": row.channel, "user_id": row.user_id}
    yield Entry(time=row.done_at, kind=kind, **about, actor=row.admin, subject=row.via, text=row.what)
