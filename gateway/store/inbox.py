"""The messages that still need something done. A row leaves when its message has its outcome."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy import Row, bindparam, func, select

from adapters.message import Address, Message
from gates.decision import Decision
from gateway.common.clock import now
from gateway.domain.delegation import Delegation
from gateway.domain.envelope import Envelope
from gateway.store.prepared import Items
from gateway.store.repository import among, chat_of, given
from gateway.store.schema.columns import Moment
from gateway.store.schema.messages import conversations, inbox, verdicts
from gateway.store.schema.turns import progress
from gateway.store.traces import TURN, Traced
from gateway.store.verdicts import ENVELOPE, REPLY_ORIGIN, TOOL_RESULT_ORIGIN, Outcome, decision_of

State = Literal["held", "unread", "ready", "taken", "parked", "command"]
"""`unread` has yet to pass the gates in full: the slow ones, with its files and its thread, or after a release.
`taken` is in a turn. `parked` is in a turn that waits for an approval or for subtasks.
A `command` waits for the messages before it."""
ASIDE = ("held", "parked")
"""They wait for others, and their conversation goes on without them."""
EDIT_ORIGIN = "edit"
LONGEST_WAIT_FOR_EARLIER = timedelta(seconds=3)
"""For so long an unread message is waited for in the other threads of its chat. A long file must not hold them up."""

# In a tuple, because a bare dataclass takes no config from outside.
_ORIGINAL = TypeAdapter(tuple[Message], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
_ITEMS = select(inbox, *verdicts.c["action", "gate", "reason", "steps", "findings", "envelope", "origin"]).join(
    verdicts
)
_GOING_ON = [inbox.c.state != each for each in ASIDE]
_PAGE = 2  # a row can hold images, and the second nearly always shows that there is just one
_LOOK_AHEAD = 30
_NEXT = (
    _ITEMS.where(*given(inbox.c.conversation_id), inbox.c.id > bindparam("after"), *_GOING_ON)
    .order_by(inbox.c.id)
    .limit(_PAGE)
)
_ADD = inbox.insert()
_CHANGE = inbox.update().where(*given(inbox.c.id))
_UNREAD_IN_THREAD = (
    select(inbox.c.id)
    .join(conversations)
    .where(*given(*conversations.c["channel", "chat_id", "thread_id"]), inbox.c.state == "unread")
)
_LATEST_IN_CHAT = (
    select(verdicts.c.id)
    .where(*given(verdicts.c.channel, verdicts.c.chat_id))
    .order_by(verdicts.c.id.desc())
    .limit(_LOOK_AHEAD)
)
_NEWLY_UNREAD_IN_CHAT = select(inbox.c.id).where(
    inbox.c.id.in_(_LATEST_IN_CHAT), inbox.c.state == "unread", inbox.c.since > bindparam("after")
)
_UNREAD = select((_UNREAD_IN_THREAD.exists() | _NEWLY_UNREAD_IN_CHAT.exists()).label("found"))
_EARLIER_UNREAD = _NEWLY_UNREAD_IN_CHAT.where(
    inbox.c.id < bindparam("before"), inbox.c.conversation_id != bindparam("own")
)
_CONVERSATIONS_WAITING = select(conversations.c.id).where(
    conversations.c.id.in_(select(inbox.c.conversation_id).where(*_GOING_ON)), among(conversations.c.channel)
)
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
    """The encrypted side: its route and, while it is held or unread, its raw text and files."""
    delegation: Delegation | None = None
    """For work that no person sent."""
    is_edit: bool = False
    """The new words of a message that the model has already read. It is screened, and never answered."""
    is_reply: bool = False
    """It stands for a held reply, which waits in the outbox."""
    is_result: bool = False
    """It stands for a tool's held result, which waits with its call."""
    version: bytes = field(default=b"", repr=False)

    @property
    def is_still_held(self) -> bool:
        """The gates have held it and no admin has released it, although it may have been edited since."""
        return self.decision.action == "hold" and (self.state == "held" or not self.waived)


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
            yield from map(self._item, rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1].id

    def next_to_screen(self, conversation_id: int) -> InboxItem | None:
        """The first unread message, if it has nothing to fetch: a turn can wait for its gates, and take it along."""
        for item in islice(self.in_order(conversation_id), _LOOK_AHEAD):
            if item.state not in ("ready", "taken"):
                is_plain = not (item.original.attachments or item.is_edit or item.delegation)
                return item if item.state == "unread" and is_plain else None
        return None

    def is_current(self, item: InboxItem) -> bool:
        """False if it has been edited, deleted or stopped since it was read."""
        same = (inbox.c.id == item.id, inbox.c.state == item.state)
        encrypted = self.db.scalar(select(inbox.c.sealed).where(*same))
        return encrypted is not None and _version(encrypted) == item.version

    def has_unread(self, address: Address) -> bool:
        """Whether a message has yet to be screened in this conversation, or a fresh one in another of its chat."""
        wanted = {"_thread_id": address.thread_id, "after": now() - LONGEST_WAIT_FOR_EARLIER}
        return bool(self._run(_UNREAD, chat_of(address) | wanted).rows[0].found)

    def follows_unread(self, item: InboxItem) -> bool:
        """Whether a fresh message that came before it, in another conversation of its chat, has yet to be screened."""
        wanted = {"before": item.id, "own": item.conversation_id, "after": now() - LONGEST_WAIT_FOR_EARLIER}
        return bool(self._run(_EARLIER_UNREAD, chat_of(item.original.address) | wanted).rows)

    def has_all(self, ids: Collection[int]) -> bool:
        return len(self._run(_AMONG, {"_id": Items(ids)}).rows) == len(ids)

    def of_turn(self, lead_id: int) -> list[InboxItem]:
        rows = self.db.execute(_ITEMS.where(verdicts.c.lead_id == lead_id).order_by(inbox.c.id))
        return [self._item(row) for row in rows]

    def start(self, ids: Collection[int], *, lead_id: int | None = None, agent: str = "") -> None:
        """With `lead_id`, they are taken into the turn that began with that message."""
        self._run(_START, {"_id": Items(ids)} | ({"state": "taken"} if lead_id else {}))
        if lead_id:
            self._run(_TAKE, {"_id": Items(ids), "_now": now(), "lead_id": lead_id, "agent": agent})

    def forgive_starts(self, ids: Collection[int]) -> None:
        self.db.execute(inbox.update().where(inbox.c.id.in_(ids)).values(starts=0))

    def move(self, progress_id: int, state: Literal["taken", "parked"]) -> None:
        self.db.execute(inbox.update().where(inbox.c.progress_id == progress_id).values(state=state, starts=0))

    def release(self, item: InboxItem) -> None:
        waived = sorted(item.waived | {item.decision.gate})
        self.db.execute(inbox.update().where(inbox.c.id == item.id).values(state="unread", waived=waived, starts=0))

    def forget_waivers(self, message_id: int) -> None:
        self.db.execute(inbox.update().where(inbox.c.id == message_id).values(waived=[]))

    def close(self, ids: Collection[int], outcome: Outcome, turn_id: int | None = None) -> None:
        if any(row.progress_id for row in self._run(_REMOVE, {"_id": Items(ids)}).rows):
            self.db.execute(progress.delete().where(progress.c.id.in_(ids)))
        ending = {"_id": Items(ids), "outcome": outcome, "turn_id": turn_id, "ended_at": now()}
        for row in self._run(_END, ending).rows:
            self.traces.closed(row._asdict())

    def states(self, conversation_id: int) -> dict[int, State]:
        """Of its messages and commands. Edits are left out, since nothing may cancel them."""
        here = (inbox.c.conversation_id == conversation_id, verdicts.c.origin != EDIT_ORIGIN)
        query = select(inbox.c.id, inbox.c.state).join(verdicts).where(*here)
        return {row.id: row.state for row in self.db.execute(query)}

    def held_results(self) -> list[InboxItem]:
        rows = self.db.execute(_ITEMS.where(inbox.c.state == "held", verdicts.c.origin == TOOL_RESULT_ORIGIN))
        return [self._item(row) for row in rows]

    def held_before(self, moment: datetime) -> Sequence[int]:
        return self.db.scalars(select(inbox.c.id).where(inbox.c.state == "held", inbox.c.since < moment)).all()

    def conversations_waiting(self, channels: Collection[str]) -> Sequence[int]:
        return [row.id for row in self._run(_CONVERSATIONS_WAITING, {"_channel": Items(channels)}).rows]

    def _waiting(self, state: State, original: Message) -> dict[str, Any]:
        return {
            "state": state,
            "sealed": self.keys.encrypt(_ORIGINAL.dump_json((original,))),
            "since": now(),
            "starts": 0,
        }

    def _one(self, *conditions: Any) -> InboxItem | None:
        row = self.db.execute(_ITEMS.where(*conditions).order_by(inbox.c.id).limit(1)).first()
        return self._item(row) if row else None

    def _item(self, row: Row[Any]) -> InboxItem:
        return InboxItem(
            id=row.id,
            conversation_id=row.conversation_id,
            state=row.state,
            waived=frozenset(row.waived),
            progress_id=row.progress_id,
            starts=row.starts,
            decision=decision_of(row),
            envelope=ENVELOPE.validate_json(row.envelope) if row.envelope else None,
            original=_ORIGINAL.validate_json(self.keys.decrypt(row.sealed))[0],
            delegation=self._decrypt_delegation(row.brief),
            is_edit=row.origin == EDIT_ORIGIN,
            is_reply=row.origin == REPLY_ORIGIN,
            is_result=row.origin == TOOL_RESULT_ORIGIN,
            version=_version(row.sealed),
        )


def _version(encrypted: bytes) -> bytes:
    """Each encryption starts with a fresh nonce."""
    return encrypted[:12]
