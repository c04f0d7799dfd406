"""The messages that still need something done. A row leaves when its message has its outcome."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy import Row, bindparam, func, select

from adapters.message import Message
from gates.decision import Decision
from gateway.common.clock import now
from gateway.domain.delegation import Delegation
from gateway.domain.envelope import Envelope
from gateway.store.prepared import Items
from gateway.store.repository import among, given
from gateway.store.schema.columns import Moment
from gateway.store.schema.messages import conversations, inbox, verdicts
from gateway.store.schema.turns import progress
from gateway.store.traces import TURN, Traced
from gateway.store.verdicts import ENVELOPE, Outcome, decision_of

State = Literal["held", "unread", "ready", "taken", "parked", "command"]
"""`unread` has yet to pass the gates in full: with its files and its thread, or after a release. `taken` is in a turn.
`parked` is in a turn that waits for an approval or for subtasks. A `command` waits for the messages before it."""
ASIDE = ("held", "parked")
"""They wait for others, and their conversation goes on without them."""

# In a tuple, because a bare dataclass takes no config from outside.
_SEALED = TypeAdapter(tuple[Message], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
_ENTRIES = select(inbox, *verdicts.c["action", "gate", "reason", "steps", "findings", "envelope"]).join(verdicts)
_GOING_ON = [inbox.c.state != each for each in ASIDE]
_PAGE = 2  # a row can hold images, and the second nearly always shows that there is just one
_NEXT = (
    _ENTRIES.where(*given(inbox.c.conversation_id), inbox.c.id > bindparam("after"), *_GOING_ON)
    .order_by(inbox.c.id)
    .limit(_PAGE)
)
_ADD, _CHANGE = inbox.insert(), inbox.update().where(*given(inbox.c.id))
_AMONG = select(inbox.c.id).where(among(inbox.c.id))
_START = inbox.update().where(among(inbox.c.id)).values(starts=inbox.c.starts + 1)
_OF_VERDICTS = verdicts.update().where(among(verdicts.c.id))
_TAKE = _OF_VERDICTS.values(started_at=func.coalesce(verdicts.c.started_at, bindparam("_now", type_=Moment)))
_REMOVE = inbox.delete().where(among(inbox.c.id)).returning(inbox.c.progress_id)
_END = _OF_VERDICTS.returning(*TURN)


@dataclass(frozen=True, kw_only=True)
class InboxItem:
    id: int
    conversation_id: int
    state: State
    waived: frozenset[str] = frozenset()
    progress_id: int | None = None
    starts: int = 0
    """How often work on it has begun. Many starts mean that it brings the daemon down."""
    decision: Decision
    envelope: Envelope | None
    original: Message
    """The sealed side: its route and, while it is held or unread, its raw text and files."""
    delegation: Delegation | None = None
    """For work that no person sent."""
    version: bytes = field(default=b"", repr=False)


class Inbox(Traced):
    def add(
        self,
        message_id: int,
        conversation_id: int,
        state: State,
        original: Message,
        delegation: Delegation | None = None,
    ) -> None:
        row = {"id": message_id, "conversation_id": conversation_id, "brief": self._encrypt_delegation(delegation)}
        self._run(_ADD, row | self._waiting(state, original))

    def change(self, message_id: int, state: State, original: Message) -> None:
        self._run(_CHANGE, {"_id": message_id} | self._waiting(state, original))

    def get(self, message_id: int) -> InboxItem | None:
        return self._one(inbox.c.id == message_id)

    def by_key(self, channel: str, key: str) -> InboxItem | None:
        return self._one(verdicts.c.digest == self.keys.digest(channel, key))

    def first(self, conversation_id: int, *, after: int = 0) -> InboxItem | None:
        return next(self.in_order(conversation_id, after=after), None)

    def in_order(self, conversation_id: int, *, after: int = 0) -> Iterator[InboxItem]:
        """Those that are not set aside, read as they are asked for."""
        while rows := self._run(_NEXT, {"_conversation_id": conversation_id, "after": after}).rows:
            yield from map(self._entry, rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1].id

    def is_current(self, entry: InboxItem) -> bool:
        """False if it has been edited, deleted or stopped since it was read."""
        same = (inbox.c.id == entry.id, inbox.c.state == entry.state)
        sealed = self.db.scalar(select(inbox.c.sealed).where(*same))
        return sealed is not None and _version(sealed) == entry.version

    def has_all(self, ids: Collection[int]) -> bool:
        return len(self._run(_AMONG, {"_id": Items(ids)}).rows) == len(ids)

    def of_turn(self, lead_id: int) -> list[InboxItem]:
        rows = self.db.execute(_ENTRIES.where(verdicts.c.lead_id == lead_id).order_by(inbox.c.id))
        return [self._entry(row) for row in rows]

    def start(self, ids: Collection[int], *, lead_id: int | None = None, agent: str = "") -> None:
        """With `lead_id`, they are taken into the turn that began with that message."""
        self._run(_START, {"_id": Items(ids)} | ({"state": "taken"} if lead_id else {}))
        if lead_id:
            self._run(_TAKE, {"_id": Items(ids), "_now": now(), "lead_id": lead_id, "agent": agent})

    def forgive_starts(self, ids: Collection[int]) -> None:
        self.db.execute(inbox.update().where(inbox.c.id.in_(ids)).values(starts=0))

    def move(self, progress_id: int, state: Literal["taken", "parked"]) -> None:
        self.db.execute(inbox.update().where(inbox.c.progress_id == progress_id).values(state=state, starts=0))

    def release(self, entry: InboxItem) -> None:
        waived = sorted(entry.waived | {entry.decision.gate})
        self.db.execute(inbox.update().where(inbox.c.id == entry.id).values(state="unread", waived=waived, starts=0))

    def forget_waivers(self, message_id: int) -> None:
        self.db.execute(inbox.update().where(inbox.c.id == message_id).values(waived=[]))

    def close(self, ids: Collection[int], outcome: Outcome, turn_id: int | None = None) -> None:
        if any(row.progress_id for row in self._run(_REMOVE, {"_id": Items(ids)}).rows):
            self.db.execute(progress.delete().where(progress.c.id.in_(ids)))
        ending = {"_id": Items(ids), "outcome": outcome, "turn_id": turn_id, "ended_at": now()}
        for row in self._run(_END, ending).rows:
            self.traces.closed(row._asdict())

    def states(self, conversation_id: int) -> dict[int, State]:
        query = select(inbox.c.id, inbox.c.state).where(inbox.c.conversation_id == conversation_id)
        return {row.id: row.state for row in self.db.execute(query)}

    def held_before(self, moment: datetime) -> Sequence[int]:
        return self.db.scalars(select(inbox.c.id).where(inbox.c.state == "held", inbox.c.since < moment)).all()

    def conversations_waiting(self, channels: Collection[str]) -> Sequence[int]:
        waiting = select(inbox.c.conversation_id).where(*_GOING_ON)
        query = select(conversations.c.id).where(conversations.c.id.in_(waiting), conversations.c.channel.in_(channels))
        return self.db.scalars(query).all()

    def _waiting(self, state: State, original: Message) -> dict[str, Any]:
        return {
            "state": state,
            "sealed": self.keys.encrypt(_SEALED.dump_json((original,))),
            "since": now(),
            "starts": 0,
        }

    def _one(self, *conditions: Any) -> InboxItem | None:
        row = self.db.execute(_ENTRIES.where(*conditions).order_by(inbox.c.id).limit(1)).first()
        return self._entry(row) if row else None

    def _entry(self, row: Row[Any]) -> InboxItem:
        return InboxItem(
            id=row.id,
            conversation_id=row.conversation_id,
            state=row.state,
            waived=frozenset(row.waived),
            progress_id=row.progress_id,
            starts=row.starts,
            decision=decision_of(row),
            envelope=ENVELOPE.validate_json(row.envelope) if row.envelope else None,
            original=_SEALED.validate_json(self.keys.decrypt(row.sealed))[0],
            delegation=self._decrypt_delegation(row.brief),
            version=_version(row.sealed),
        )


def _version(sealed: bytes) -> bytes:
    """Each sealing starts with a fresh nonce."""
    return sealed[:12]
