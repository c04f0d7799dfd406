"""A conversation's lane: read what is attached, give the waiting messages to the agent, commit its answer."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import anyio

from gateway.agent.turn import Answer, NoAnswer, Prompt
from gateway.channel import Channel
from gateway.commands import AFRESH
from gateway.delivery import Delivery
from gateway.lanes.local import Lanes
from gateway.policy import Policy
from gateway.presence import Draft, typing
from gateway.reading import Reader
from gateway.store.database import Store, Transaction
from gateway.store.inbox import Entry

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
    entries: list[Entry] = field(default_factory=list)


class Turns:
    _agent: "AgentLoop"

    def __init__(self, store: Store, policy: Policy, channels: Mapping[str, Channel], delivery: Delivery) -> None:
        self._store, self._channels, self._delivery = store, channels, delivery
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
        if interrupting and self._settings.mid_turn == "interrupt" and work and work.entries:
            work.scope.cancel()
        self._lanes.wake(conversation_id)

    def halt(self, conversation_id: int) -> None:
        if work := self._working.get(conversation_id):
            work.scope.cancel()

    async def _waiting(self) -> Sequence[int]:
        return await self._store.run(lambda tx: tx.inbox.conversations_waiting(self._channels))

    async def _step(self, conversation_id: int) -> bool:
        self._working[conversation_id] = work = _Work()
        try:
            if (entry := await self._store.run(lambda tx: tx.inbox.first(conversation_id))) is None:
                return False
            channel = self._channels[entry.original.address.channel]
            async with typing(channel, self._delivery, entry.original):
                if entry.state == "reset":
                    await self._store.run(lambda tx: _start_afresh(tx, entry))
                elif entry.starts >= MAX_STARTS:
                    await self._store.run(lambda tx: _end(tx, [entry], NoAnswer(GAVE_UP), ""))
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
        async def take() -> list[Prompt]:
            taken = await self._store.run(lambda tx: _take(tx, first.conversation_id, work.entries))
            work.entries += taken
            return [_prompt(entry) for entry in taken]

        draft = Draft(self._store, channel, self._delivery, first)
        result: Answer | NoAnswer | None = None
        async with draft.showing():
            with work.scope:
                async with self._slots:
                    if prompts := await take():
                        result = await self._agent.answer(
                            first.conversation_id,
                            prompts,
                            on_text=draft.update if self._stream and draft.possible else None,
                            more=take if self._settings.mid_turn == "steer" else None,
                        )
        if work.entries:
            await self._store.run(lambda tx: _end(tx, work.entries, result, draft.text))


def _take(tx: Transaction, conversation_id: int, already: list[Entry]) -> list[Entry]:
    """The next messages that are ready, in order. From here on an edit no longer changes them."""
    entries = list(already)
    size = sum(len(_prompt(entry).tag) for entry in entries)
    while len(entries) < MAX_MESSAGES and size < MAX_CHARACTERS:
        entry = tx.inbox.first(conversation_id, after=entries[-1].id if entries else 0)
        if entry is None or entry.state not in ("ready", "taken"):
            break
        entries.append(entry)
        size += len(_prompt(entry).tag)
    taken = entries[len(already) :]
    tx.inbox.start([entry.id for entry in taken], taken=True)
    return taken


def _prompt(entry: Entry) -> Prompt:
    assert entry.envelope is not None
    return Prompt(entry.envelope.render(), [each.content for each in entry.original.attachments if each.content])


def _end(tx: Transaction, entries: list[Entry], result: Answer | NoAnswer | None, drafted: str) -> None:
    """One transaction: the history, the inbox and the outbox change together or not at all."""
    ids, last = [entry.id for entry in entries], entries[-1]
    conversation_id, address = last.conversation_id, last.original.address
    reply: dict[str, Any] = {"message_id": last.id}
    if result is None or not tx.inbox.has_all(ids):  # interrupted, stopped or erased
        tx.inbox.give_back(ids)
        if not tx.inbox.has_all(ids):
            tx.outbox.close_draft(conversation_id, text=f"{drafted if result is None else ''} …", **reply)
    elif isinstance(result, NoAnswer):
        log.warning("%s: message %d got no answer", address.channel, last.id)
        tx.inbox.close(ids, "failed")
        tx.outbox.conclude(conversation_id, address, kind="notice", text=result.notice, **reply)
    else:
        authors = (each for entry in entries if entry.envelope for each in entry.envelope.authors)
        turn_id = tx.history.append(conversation_id, result.messages, authors)
        tx.inbox.close(ids, "answered", turn_id)
        tx.outbox.conclude(conversation_id, address, kind="answer", text=result.text, turn_id=turn_id, **reply)


def _start_afresh(tx: Transaction, entry: Entry) -> None:
    tx.history.start_after(entry.conversation_id)
    tx.inbox.close([entry.id], "answered")
    tx.outbox.tell(entry.conversation_id, entry.original.address, AFRESH, about=entry.id)
