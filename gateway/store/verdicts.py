"""The record of each message: what the gates did, what the model could read, and how it ended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Row, bindparam, func, select

from adapters.message import Address, Malformed, Message, Sender
from gates.decision import Decision, Step
from gateway.common.clock import now
from gateway.domain.delegation import Delegation
from gateway.domain.envelope import Envelope
from gateway.store.conversations import address_of
from gateway.store.repository import given, id_list, in_chat
from gateway.store.schema.erasure import erased_sends
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.traces import Traced

Outcome = Literal[
    "answered", "dropped", "unreadable", "failed", "stopped", "deleted", "discarded", "expired", "revised"
]
"""A `revised` reply was not posted, and the model was told why."""
REPLY_ORIGIN = "reply"
TOOL_RESULT_ORIGIN = "tool_result"
MADE_IN_TURNS = (REPLY_ORIGIN, TOOL_RESULT_ORIGIN)
ENVELOPE = TypeAdapter(Envelope)
_DECISION = TypeAdapter(Decision)


@dataclass(frozen=True, kw_only=True)
class MessageRecord:
    id: int
    address: Address
    sender: Sender
    origin: str
    """What kind of work it is, if no person sent it."""
    sent_at: datetime
    received_at: datetime
    decision: Decision
    envelope: Envelope | None
    state: str
    """Its state in the inbox, or else its outcome."""
    lead_id: int | None
    """The first message of the turn that took it, under which that turn's calls and usage are filed."""
    turn_id: int | None
    reply_id: int | None = None
    """For a verdict on a reply: its row in the outbox, if it was queued."""


@dataclass(frozen=True, kw_only=True)
class MadeInTurn:
    """Ties the verdict on a reply or a tool's result to the work that it came of, so that it is erased with that."""

    chain_id: int
    authors: Collection[str] = ()
    reply_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class Filter:
    """What is left empty matches everything."""

    channel: str = ""
    chat_id: str = ""
    user_id: str = ""
    action: str = ""
    gate: str = ""
    state: str = ""
    shadowed: bool = False
    since: datetime | None = None


class LastMinute(NamedTuple):
    counted: int
    """Those that count against the rate limit."""
    dropped: int
    """Those that the rate gate has dropped."""


_STATE = func.coalesce(inbox.c.state, verdicts.c.outcome)
RECORDS = select(verdicts, _STATE.label("state")).outerjoin(inbox)
_LIMITED = verdicts.c.gate == "rate"
_MEETS_THE_LIMIT = (verdicts.c.gate != "access", verdicts.c.origin == "")
_ERASED_SINCE = select(func.count()).where(
    *given(erased_sends.c.sender),
    erased_sends.c.sent_at > bindparam("after"),
    erased_sends.c.sent_at <= bindparam("until"),
)
_LAST_MINUTE = select(
    (func.count().filter(~_LIMITED) + _ERASED_SINCE.scalar_subquery()).label("counted"),
    func.count().filter(_LIMITED).label("dropped"),
).where(
    *given(verdicts.c.channel, verdicts.c.user_id),
    verdicts.c.sent_at > bindparam("after"),
    verdicts.c.sent_at <= bindparam("until"),
    *_MEETS_THE_LIMIT,
)


class Verdicts(Traced):
    def add(
        self,
        message: Message,
        decision: Decision,
        envelope: Envelope | None,
        *,
        delegation: Delegation | None = None,
        origin: str = "",
        arrived: datetime | None = None,
        made: MadeInTurn | None = None,
    ) -> int:
        address = message.address
        values = {
            "digest": self.keys.digest(address.channel, message.key),
            "channel": address.channel,
            "chat_id": address.chat_id,
            "thread_id": address.thread_id,
            "user_id": message.sender.id,
            "origin": delegation.origin if delegation else origin,
            "user_ids": _authors(envelope, delegation),
            "chain_id": (delegation.chain or None) if delegation else None,
            "direct": address.direct,
            "external": message.sender.external,
            "groups": sorted(message.sender.groups),
            "sent_at": message.sent_at,
            **_columns(decision, envelope),
        }
        if made:
            authors = id_list([message.sender.id, *made.authors])
            values |= {"chain_id": made.chain_id, "user_ids": authors, "reply_id": made.reply_id}
        return self._accept(values, None if delegation else arrived or now())

    def add_malformed(self, event: Malformed) -> None:
        decision = Decision(action="drop", gate="adapter", reason=event.reason)
        values = {"channel": event.channel, "outcome": "dropped", "origin": "", "chain_id": None}
        self._accept(values | _columns(decision, None), now())

    def _accept(self, values: dict[str, Any], gates_began: datetime | None) -> int:
        end = now()
        values |= {"received_at": end, "gate_seconds": gates_began and (end - gates_began).total_seconds()}
        message_id = self._insert(verdicts, values)
        self.traces.accepted({"id": message_id, **values})
        return message_id

    def revise(
        self, message_id: int, decision: Decision, envelope: Envelope | None, delegation: Delegation | None
    ) -> None:
        values = _columns(decision, envelope) | {"user_ids": _authors(envelope, delegation)}
        self.db.execute(verdicts.update().where(verdicts.c.id == message_id).values(values))

    def mark_released(self, message_id: int, decision: Decision) -> None:
        """For a held reply, which meets no gate again."""
        self.db.execute(verdicts.update().where(verdicts.c.id == message_id).values(_DECISION.dump_python(decision)))

    def made_in_turns(self, chain_id: int) -> list[MessageRecord]:
        """The verdicts on the replies and the tools' results that came of a message."""
        query = RECORDS.where(verdicts.c.chain_id == chain_id, verdicts.c.origin.in_(MADE_IN_TURNS))
        return [record_of(row) for row in self.db.execute(query.order_by(verdicts.c.id))]

    def last_minute(self, message: Message) -> LastMinute:
        """The sender's messages in the minute before this one was sent."""
        channel = message.address.channel
        user_id = message.sender.id
        sender = {"_channel": channel, "_user_id": user_id, "_sender": self.keys.digest(channel, user_id)}
        minute = {"after": message.sent_at - timedelta(minutes=1), "until": message.sent_at}
        return LastMinute(*self._run(_LAST_MINUTE, sender | minute).rows[0])

    def keep_place_in_rate_limit(self, message_id: int) -> None:
        """For a message that is about to be erased."""
        counted = select(*verdicts.c["channel", "user_id", "sent_at"]).where(~_LIMITED, *_MEETS_THE_LIMIT)
        if row := self.db.execute(counted.where(verdicts.c.id == message_id)).first():
            self._insert(erased_sends, {"sender": self.keys.digest(row.channel, row.user_id), "sent_at": row.sent_at})

    def latest_agent(self, address: Address) -> str:
        """The agent that took the latest message that a person wrote in this conversation."""
        here = (*in_chat(verdicts, address), verdicts.c.thread_id == address.thread_id, verdicts.c.origin == "")
        query = select(verdicts.c.agent).where(*here, verdicts.c.agent != "")
        return self.db.scalar(query.order_by(verdicts.c.id.desc()).limit(1)) or ""

    def with_latest_groups(self, message: Message) -> Message:
        theirs = (verdicts.c.channel == message.address.channel, verdicts.c.user_id == message.sender.id)
        query = select(verdicts.c.groups).where(
            *theirs, verdicts.c.origin == "", verdicts.c.direct == message.address.direct
        )
        groups = self.db.scalar(query.order_by(verdicts.c.sent_at.desc()).limit(1))
        return message if groups is None else replace(message, sender=replace(message.sender, groups=frozenset(groups)))

    def has_all(self, ids: Collection[int]) -> bool:
        return self.db.scalar(select(func.count()).where(verdicts.c.id.in_(ids))) == len(ids)

    def get(self, message_id: int) -> MessageRecord | None:
        row = self.db.execute(RECORDS.where(verdicts.c.id == message_id)).first()
        return record_of(row) if row else None

    def find(self, wanted: Filter, *, limit: int, after: int | None = None) -> Sequence[MessageRecord]:
        """Oldest first: the first `limit` after the id `after`, or without one the last `limit`."""
        query = RECORDS.limit(limit)
        for name in ("channel", "chat_id", "user_id", "action", "gate", "shadowed"):
            if value := getattr(wanted, name):
                query = query.where(verdicts.c[name] == value)
        if wanted.state:
            query = query.where(RECORDS.selected_columns.state == wanted.state)
        if wanted.since:
            query = query.where(verdicts.c.received_at >= wanted.since)
        if after is None:
            return [record_of(row) for row in self.db.execute(query.order_by(verdicts.c.id.desc()))][::-1]
        return [record_of(row) for row in self.db.execute(query.where(verdicts.c.id > after).order_by(verdicts.c.id))]


def _authors(envelope: Envelope | None, delegation: Delegation | None) -> str:
    return id_list([*(envelope.authors if envelope else ()), *(delegation.authors if delegation else ())])


def _columns(decision: Decision, envelope: Envelope | None) -> dict[str, Any]:
    return {
        **_DECISION.dump_python(decision),
        "shadowed": any(step.shadow for step in decision.steps),
        "envelope": envelope and ENVELOPE.dump_json(envelope, exclude_defaults=True).decode(),
    }


def decision_of(row: Row[Any]) -> Decision:
    steps = tuple(Step(**step) for step in row.steps)
    return Decision(action=row.action, gate=row.gate, reason=row.reason, steps=steps, findings=tuple(row.findings))


def record_of(row: Row[Any]) -> MessageRecord:
    return MessageRecord(
        id=row.id,
        address=address_of(row, {}),
        sender=Sender(id=row.user_id, external=row.external, groups=frozenset(row.groups)),
        origin=row.origin,
        lead_id=row.lead_id,
        sent_at=row.sent_at,
        received_at=row.received_at,
        decision=decision_of(row),
        envelope=ENVELOPE.validate_json(row.envelope) if row.envelope else None,
        state=row.state,
        turn_id=row.turn_id,
        reply_id=row.reply_id,
    )
