"""A conversation's lane: read what is attached, give the waiting messages to the agent, commit its answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import anyio

from gateway.agent.context import TurnContext, agent_of
from gateway.agent.remote.runner import RemoteTurns
from gateway.agent.remote.tasks import routed
from gateway.agent.turn import NoAnswer, Paused, Result, Turn
from gateway.config.model import Config
from gateway.inbound.attachments import Reader
from gateway.inbound.commands import AFRESH
from gateway.outbound.sender import ReplySender
from gateway.outbound.streaming import Draft, typing
from gateway.runtime.cancel import stop_messages
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.workers.cluster import Cluster
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.turns.finish import end_turn

if TYPE_CHECKING:
    from gateway.agent.loop import AgentLoop

MAX_MESSAGES, MAX_CHARACTERS = 30, 100_000
"""A turn takes no further message once it holds this much."""
MAX_STARTS = 10
GAVE_UP = "I could not finish this message, although I tried several times. Please send it again."


@dataclass
class _Work:
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    turn: Turn = field(default_factory=Turn)


class Turns:
    _agent: "AgentLoop"

    def __init__(
        self,
        store: Store,
        live: LiveConfig,
        channels: Mapping[str, Channel],
        delivery: ReplySender,
        cluster: Cluster,
        remote: RemoteTurns,
    ) -> None:
        self._store, self._live, self._channels, self._delivery = store, live, channels, delivery
        self._settings, self._stream = live.config.turns, live.config.model.stream
        self._reader, self._remote = Reader(store, live), remote
        self._cluster = cluster
        self._workers = cluster.workers("turns", self._step, self._waiting, at_once=self._settings.concurrent)
        cluster.on("halt", self._halt)
        self._slots = anyio.CapacityLimiter(self._settings.concurrent)
        self._working: dict[int, _Work] = {}

    async def run(self, agent: "AgentLoop") -> None:
        self._agent = agent
        await self._workers.run()

    def wake(self, conversation_id: int, *, interrupting: bool) -> None:
        if interrupting and self._settings.mid_turn == "interrupt":
            self._cluster.tell("halt", conversation_id, False)
        self._workers.wake(str(conversation_id))

    def halt(self, conversation_id: int) -> None:
        self._cluster.tell("halt", conversation_id, True)

    def _halt(self, conversation_id: int, for_good: bool) -> None:
        if (work := self._working.get(conversation_id)) and (for_good or work.turn.interruptible):
            work.scope.cancel()

    async def _waiting(self) -> Iterable[str]:
        channels = list(self._channels)
        return map(str, await self._store.run(lambda tx: tx.inbox.conversations_waiting(channels)))

    async def _step(self, lane: str) -> bool:
        conversation_id = int(lane)
        self._working[conversation_id] = work = _Work()
        try:
            has_slot = len(self._working) <= self._settings.concurrent
            entry, begun = await self._store.run(partial(self._look, conversation_id, has_slot), durable=False)
            if entry is None:
                return False
            work.turn = begun or work.turn
            if (channel := self._channels.get(entry.original.address.channel)) is None:
                return False  # approved from elsewhere while its own channel is off
            more = True
            async with typing(channel, self._delivery, entry.original):
                if entry.state == "command":
                    await self._command(Turn([entry]))
                elif entry.starts >= MAX_STARTS:
                    await self._store.run(lambda tx: end_turn(tx, self._live.config, Turn([entry]), NoAnswer(GAVE_UP)))
                elif entry.state == "unread":
                    await self._store.run(lambda tx: tx.inbox.start([entry.id]))
                    with work.scope:
                        await self._reader.read(channel, entry)
                else:
                    more = await self._turn(channel, entry, work)
                self._delivery.wake(entry.original.address)
            return more
        finally:
            del self._working[conversation_id]

    def _look(self, conversation_id: int, has_slot: bool, tx: Transaction) -> tuple[InboxItem | None, Turn | None]:
        """The first message, and its turn if that can begin at once, which spares a transaction."""
        waiting = tx.inbox.in_order(conversation_id)
        if (first := next(waiting, None)) is None:
            return None, None
        if has_slot and first.starts < MAX_STARTS and first.original.address.channel in self._channels:
            return first, self._begin(tx, chain([first], waiting))
        return first, None

    def _begin(self, tx: Transaction, waiting: Iterator[InboxItem]) -> Turn:
        turn = Turn(_take(tx, self._live.config, waiting))
        if turn.entries and not self._is_remote(turn):
            with suppress(ValueError):  # a history that cannot be parsed must fail the turn, and not stop its lane
                turn.recalled = self._agent.recall(turn.entries[0], tx)
        return turn

    def _is_remote(self, turn: Turn) -> bool:
        return bool(TurnContext(self._live.config, turn.entries).agent.url)

    async def _command(self, turn: Turn) -> None:
        reply = AFRESH
        if turn.entries[0].original.text == "compact":
            async with self._slots:
                reply = await self._agent.compact(turn)
        await self._store.run(lambda tx: _close_command(tx, turn, reply))

    async def _turn(self, channel: Channel, first: InboxItem, work: _Work) -> bool:
        """Says whether the lane has more to do."""

        def end(tx: Transaction) -> bool:
            end_turn(tx, self._live.config, work.turn, result)
            return tx.inbox.first(first.conversation_id) is not None

        draft = Draft(self._store, channel, self._delivery, first)
        is_subtask = first.delegation is not None and first.delegation.origin == "task"
        result: Result | None = None
        async with draft.showing():
            with work.scope:
                async with self._slots:
                    if not work.turn.entries:
                        work.turn = await self._store.run(
                            lambda tx: self._begin(tx, tx.inbox.in_order(first.conversation_id)), durable=False
                        )
                    turn = work.turn
                    turn.on_text = draft.update if self._stream and draft.possible and not is_subtask else None
                    turn.more = None if self._settings.mid_turn == "collect" else partial(self._take_more, turn)
                    is_remote = turn.entries and self._is_remote(turn)
                    if turn.entries and not is_remote:
                        result = await self._agent.answer(turn)
                if is_remote:  # it only waits, so it needs no slot
                    result = await self._remote.answer(turn)
        more = not work.turn.entries or await self._store.run(end, durable=False)
        if is_subtask or isinstance(result, Paused):
            await self._workers.sweep()  # its subtasks, or its caller, can go on
        return more

    async def _take_more(self, turn: Turn) -> list[InboxItem]:
        def more(tx: Transaction) -> list[InboxItem]:
            waiting = tx.inbox.in_order(turn.entries[0].conversation_id, after=turn.ids[-1])
            return _take(tx, self._live.config, waiting, turn.entries)

        turn.entries += (taken := await self._store.run(more, durable=False))
        return taken


def _take(
    tx: Transaction, config: Config, waiting: Iterator[InboxItem], already: Sequence[InboxItem] = ()
) -> list[InboxItem]:
    """The next messages that are ready, in order, or else just those of a turn that is to be resumed.

    From here on an edit no longer changes them.
    """
    taken: list[InboxItem] = []
    size = 0
    for entry in waiting:
        lead = next(iter(already or taken), None)
        if entry.state not in ("ready", "taken"):
            break
        if entry.progress_id and not lead:
            taken = [each for each in tx.inbox.of_turn(entry.progress_id) if each.progress_id]
            break
        size += _size(taken[-1]) if taken else sum(map(_size, already))
        if entry.progress_id or len(already) + len(taken) >= MAX_MESSAGES or size >= MAX_CHARACTERS:
            break
        agent = agent_of(config, entry := routed(tx, config, entry))
        if lead and entry.original.agent:  # a hire's state is that of its own turn
            break
        # Work that no person sent has rights of its own, so it has a turn of its own. So has each remote task.
        if lead and (
            lead.delegation or entry.delegation or agent_of(config, lead) != agent or config.roster[agent].url
        ):
            break
        if lead and config.budgets.per_user and lead.original.sender.id != entry.original.sender.id:
            break  # a turn is paid for by its first sender
        taken.append(entry)
    if taken:
        lead = (already or taken)[0]
        tx.inbox.start([entry.id for entry in taken], lead_id=lead.id, agent=agent_of(config, lead))
    return taken


def _size(entry: InboxItem) -> int:
    return len(entry.envelope.render()) if entry.envelope else 0


def _close_command(tx: Transaction, turn: Turn, reply: str) -> None:
    entry = turn.entries[0]
    if not tx.inbox.has_all(turn.ids):
        return
    if reply is AFRESH:
        if parked := [each for each, state in tx.inbox.states(entry.conversation_id).items() if state == "parked"]:
            stop_messages(tx, parked)
            reply += " I have dropped the request that was still waiting."
        tx.remote_tasks.drop_questions([entry.conversation_id])
        tx.history.start_afresh(entry.conversation_id)
        tx.calls.mark_reported({call.message_id for call in tx.calls.untold(entry.conversation_id)})
    tx.inbox.close(turn.ids, "answered")
    tx.outbox.tell(entry.conversation_id, entry.original.address, reply, about=entry.id)
