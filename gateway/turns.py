"""A conversation's lane: read what is attached, give the waiting messages to the agent, commit its answer."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import anyio

from gateway.agent.turn import Answer, NeedsApproval, NoAnswer, Result, Turn
from gateway.channel import Channel
from gateway.commands import AFRESH
from gateway.config.model import Config
from gateway.delivery import Delivery
from gateway.lanes.local import Lanes
from gateway.policy import Policy
from gateway.presence import Draft, typing
from gateway.reading import Reader
from gateway.store.database import Store, Transaction
from gateway.store.inbox import Entry
from gateway.tools import approvals

if TYPE_CHECKING:
    from gateway.agent.loop import AgentLoop

MAX_MESSAGES, MAX_CHARACTERS = 30, 100_000
"""A turn takes no further message once it holds this much."""
MAX_STARTS = 10
GAVE_UP = "I could not finish this message, although I tried several times. Please send it again."
log = logging.getLogger(__name__)


@dataclass
class _Work:
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    turn: Turn = field(default_factory=Turn)


class Turns:
    _agent: "AgentLoop"

    def __init__(self, store: Store, policy: Policy, channels: Mapping[str, Channel], delivery: Delivery) -> None:
        self._store, self._policy, self._channels, self._delivery = store, policy, channels, delivery
        self._settings, self._stream = policy.config.turns, policy.config.model.stream
        self._reader = Reader(store, policy)
        self._lanes = Lanes(self._step, self._waiting)
        self._slots = anyio.CapacityLimiter(self._settings.concurrent)
        self._working: dict[int, _Work] = {}

    async def run(self, agent: "AgentLoop") -> None:
        self._agent = agent
        await self._lanes.run()

    def wake(self, conversation_id: int, *, interrupting: bool) -> None:
        work = self._working.get(conversation_id)
        if interrupting and self._settings.mid_turn == "interrupt" and work and work.turn.entries:
            work.scope.cancel()
        self._lanes.wake(conversation_id)

    def halt(self, conversation_id: int) -> None:
        if work := self._working.get(conversation_id):
            work.scope.cancel()

    async def _waiting(self) -> Sequence[int]:
        channels = list(self._channels)
        return await self._store.run(lambda tx: tx.inbox.conversations_waiting(channels))

    async def _step(self, conversation_id: int) -> bool:
        self._working[conversation_id] = work = _Work()
        try:
            if (entry := await self._store.run(lambda tx: tx.inbox.first(conversation_id))) is None:
                return False
            if (channel := self._channels.get(entry.original.address.channel)) is None:
                return False  # approved from elsewhere while its own channel is off
            async with typing(channel, self._delivery, entry.original):
                if entry.state == "reset":
                    await self._store.run(lambda tx: _start_afresh(tx, entry))
                elif entry.starts >= MAX_STARTS:
                    await self._store.run(lambda tx: _end(tx, self._policy.config, Turn([entry]), NoAnswer(GAVE_UP)))
                elif entry.state == "unread":
                    await self._store.run(lambda tx: tx.inbox.start([entry.id]))
                    with work.scope:
                        await self._reader.read(channel, entry)
                else:
                    await self._turn(channel, entry, work)
                self._delivery.wake(entry.original.address)
            return True
        finally:
            del self._working[conversation_id]

    async def _turn(self, channel: Channel, first: Entry, work: _Work) -> None:
        async def take() -> list[Entry]:
            taken = await self._store.run(lambda tx: _take(tx, first.conversation_id, turn.entries))
            turn.entries += taken
            return taken

        turn, draft = work.turn, Draft(self._store, channel, self._delivery, first)
        turn.on_text = draft.update if self._stream and draft.possible else None
        turn.more = None if self._settings.mid_turn == "collect" else take
        result: Result | None = None
        async with draft.showing():
            with work.scope:
                async with self._slots:
                    if await take():
                        result = await self._agent.answer(turn)
        if turn.entries:
            await self._store.run(lambda tx: _end(tx, self._policy.config, turn, result, draft.text))


def _take(tx: Transaction, conversation_id: int, already: list[Entry]) -> list[Entry]:
    """The next messages that are ready, in order, or else just those of a turn that is to be resumed.

    From here on an edit no longer changes them.
    """
    taken: list[Entry] = []
    size, last = sum(map(_size, already)), already[-1].id if already else 0
    while entry := tx.inbox.first(conversation_id, after=last):
        resuming = None if already else (taken or [entry])[0].progress_id
        full = len(already) + len(taken) >= MAX_MESSAGES or size >= MAX_CHARACTERS
        if entry.state not in ("ready", "taken") or entry.progress_id != resuming or full:
            break
        taken.append(entry)
        size, last = size + _size(entry), entry.id
    tx.inbox.start([entry.id for entry in taken], taken=True)
    return taken


def _size(entry: Entry) -> int:
    return len(entry.envelope.render()) if entry.envelope else 0


def _end(tx: Transaction, config: Config, turn: Turn, result: Result | None, drafted: str = "") -> None:
    """One transaction: the history, the inbox and the outbox change together or not at all."""
    ids, last = turn.ids, turn.entries[-1]
    conversation_id, address = last.conversation_id, last.original.address
    tx.progress.spend(ids[0], turn.usage)
    if not tx.inbox.has_all(ids):
        # What is known to have been stopped keeps the words that were shown. What was erased leaves none.
        kept = drafted if tx.verdicts.has_all(ids) else ""
        tx.outbox.close_draft(conversation_id, text=f"{kept} …", message_id=last.id)
        return
    match result:
        case None:  # interrupted, to be taken again with the message that did it
            tx.inbox.forgive_starts(ids)
        case NoAnswer():
            log.warning("%s: message %d got no answer", address.channel, last.id)
            tx.calls.abandon(ids)
            tx.inbox.close(ids, "failed")
            tx.outbox.conclude(conversation_id, address, kind="notice", text=result.notice, message_id=last.id)
        case NeedsApproval():
            tx.progress.save(ids, result.checkpoint)
            if result.text:
                tx.outbox.conclude(conversation_id, address, kind="answer", text=result.text, message_id=last.id)
            approvals.ask(tx, config, result.call, address, last.original.sender.id)
        case Answer():
            authors = (each for entry in turn.entries if entry.envelope for each in entry.envelope.authors)
            turn_id = tx.history.append(conversation_id, result.messages, authors)
            tx.calls.mark_told({ids[0], *result.told_of})
            tx.inbox.close(ids, "answered", turn_id)
            tx.outbox.conclude(
                conversation_id, address, kind="answer", text=result.text, message_id=last.id, turn_id=turn_id
            )


def _start_afresh(tx: Transaction, entry: Entry) -> None:
    tx.history.start_after(entry.conversation_id)
    tx.calls.mark_told({call.message_id for call in tx.calls.untold(entry.conversation_id)})
    tx.inbox.close([entry.id], "answered")
    tx.outbox.tell(entry.conversation_id, entry.original.address, AFRESH, about=entry.id)
