"""A conversation's worker: it reads attachments, gives the waiting messages to a runner, and commits the result."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import anyio

from adapters.message import Message
from gateway.agent.silence import Overhearing
from gateway.agent.turn import Paused, Result, Turn, TurnRunner
from gateway.common.repeating import every
from gateway.domain.addressing import is_for_a_colleague
from gateway.domain.notices import turns as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.inbound.continuations import has_grown
from gateway.inbound.own_data import reviewed_memory
from gateway.inbound.reader import Reader
from gateway.inbound.screener import Screener
from gateway.outbound.sender import ReplySender
from gateway.outbound.streaming import Draft, typing
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.workers.cluster import Cluster
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.turns.batching import MAX_MESSAGES, take_batch
from gateway.turns.delays import announce_delay
from gateway.turns.drafts import screened_draft
from gateway.turns.finish import end_turn, give_up_on_restarts, start_afresh
from gateway.turns.reviewing import Reviewed, Reviewer

if TYPE_CHECKING:
    from gateway.agent.loop import AgentLoop

MAX_STARTS = 10
SLOW_SECONDS = 40
"""After so long a silence of the model, the sender is told that the answer is delayed."""
WATCH_SECONDS = 5
GRACE_SECONDS = 20
"""How long a shutdown waits for tool calls that are under way."""


@dataclass
class _Work:
    """What a conversation's worker is doing at this moment."""

    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    turn: Turn = field(default_factory=Turn)
    done: anyio.Event = field(default_factory=anyio.Event)


class Turns:
    """Owns the conversations' workers, and the slots that limit how many turns use a model at once."""

    _agent: "AgentLoop"

    def __init__(
        self,
        store: Store,
        live: LiveConfig,
        channels: Mapping[str, Channel],
        delivery: ReplySender,
        cluster: Cluster,
        remote: TurnRunner,
    ) -> None:
        self._store = store
        self._live = live
        self._channels = channels
        self._delivery = delivery
        self._cluster = cluster
        self._runners = [Overhearing(), remote]
        self._settings = live.config.turns
        self.reader = Reader(store, live)
        self._screener = Screener(store, live)
        self._reviewer = Reviewer(store, live)
        self._workers = cluster.workers("turns", self._step, self._waiting, at_once=self._settings.concurrent)
        self._slots = anyio.CapacityLimiter(self._settings.concurrent)
        self._working: dict[int, _Work] = {}
        self._stopping = False
        cluster.on("halt", self._halt)

    async def run(self, agent: "AgentLoop") -> None:
        """The agent loop comes only now, because it is slow to load and messages are taken in meanwhile."""
        from gateway.agent.judge.judge import LiveJudge

        self._agent = agent
        self._runners.append(agent)
        self._live.judge = judge = LiveJudge(self._store, self._live, agent.spent)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(every, WATCH_SECONDS, self._announce_slow_turns, "Looking for slow turns")
                await self._workers.run()
        finally:
            with anyio.CancelScope(shield=True):
                await judge.models.aclose()

    async def wind_down(self) -> None:
        """Starts no more work, and gives the tool calls that are under way time to finish."""
        self._stopping = True
        calling = [work for work in self._working.values() if work.turn.calling_tools]
        for work in self._working.values():
            work.turn.stopping = True
        with anyio.move_on_after(GRACE_SECONDS):
            for work in calling:
                await work.done.wait()

    def wake(self, conversation_id: int, *, interrupting: bool) -> None:
        if interrupting and self._settings.mid_turn == "interrupt":
            self._cluster.broadcast("halt", conversation_id, False)
        self._workers.wake(str(conversation_id))

    def halt(self, conversation_id: int) -> None:
        self._cluster.broadcast("halt", conversation_id, True)

    def _halt(self, conversation_id: int, for_good: bool) -> None:
        work = self._working.get(conversation_id)
        if work and (for_good or self._can_restart(work.turn)):
            work.scope.cancel()

    def _can_restart(self, turn: Turn) -> bool:
        """Not during a tool call, whose outcome would become unknown: the new message joins the turn after it."""
        if not turn.entries or turn.entries[0].delegation or turn.calling_tools:
            return False
        return self._runner_of(turn).restartable

    def _runner_of(self, turn: Turn) -> TurnRunner:
        context = turn.context(self._live.config)
        return next(runner for runner in self._runners if runner.runs(context))

    async def _waiting(self) -> Iterable[str]:
        def due(tx: Transaction) -> list[str]:
            waiting = tx.inbox.conversations_waiting(channels)
            paused = tx.delays.paused_conversations() if waiting else ()
            return [str(each) for each in waiting if each not in paused]

        channels = list(self._channels)
        return await self._store.run(due)

    async def _step(self, key: str) -> bool:
        """Does the conversation's next piece of work, and says whether there may be more."""
        if self._stopping:
            return False
        conversation_id = int(key)
        work = _Work()
        self._working[conversation_id] = work
        try:
            has_slot = len(self._working) <= self._settings.concurrent
            item, begun = await self._store.run(partial(self._look, conversation_id, has_slot), durable=False)
            # A call may have been approved from elsewhere while its own channel is off.
            if item is None or (channel := self._channels.get(item.original.address.channel)) is None:
                return False
            work.turn = begun or work.turn
            is_quiet = item.is_edit or is_for_a_colleague(item.original)
            # The stored original has lost its text by now, and Slack makes a thread's title of it.
            asked = replace(item.original, text=item.envelope.message.text) if item.envelope else item.original
            async with nullcontext() if is_quiet else typing(channel, self._delivery, asked):
                more = await self._work_on(channel, item, work)
                self._delivery.wake(item.original.address)
            return more
        finally:
            del self._working[conversation_id]
            work.done.set()

    def _look(self, conversation_id: int, has_slot: bool, tx: Transaction) -> tuple[InboxItem | None, Turn | None]:
        """The first message that is due, and its turn if that can begin at once, which spares a transaction."""
        waiting = tx.inbox.in_order(conversation_id)
        first = next(waiting, None)
        if first is None or (first.state == "taken" and tx.delays.is_paused(conversation_id)):
            return None, None
        second = next(waiting, None)
        # A message that only waits for slow gates is screened first, so that the turn can take it along.
        if second and first.state in ("ready", "taken") and (unread := tx.inbox.next_to_screen(conversation_id)):
            return unread, None
        if has_slot and first.starts < MAX_STARTS and first.original.address.channel in self._channels:
            return first, self._begin(tx, chain(filter(None, [first, second]), waiting))
        return first, None

    def _begin(self, tx: Transaction, waiting: Iterator[InboxItem]) -> Turn:
        turn = Turn(take_batch(tx, self._live.config, waiting))
        if turn.entries:
            was_tried = turn.entries[0].state == "taken"
            turn.in_outage = was_tried and any(delay.failures for delay in tx.delays.of(turn.ids))
            self._runner_of(turn).prepare(tx, turn)
        return turn

    async def _work_on(self, channel: Channel, item: InboxItem, work: _Work) -> bool:
        if item.state == "command":
            await self._run_command(item, work)
        elif item.starts >= MAX_STARTS:
            await self._store.run(lambda tx: give_up_on_restarts(tx, self._live.config, Turn([item])))
        elif item.state == "unread":
            with work.scope:
                await self._read(channel, item)
        else:
            return await self._run_turn(channel, item, work)
        return True

    async def _read(self, channel: Channel, item: InboxItem) -> None:
        if await has_grown(self._store, item):
            return
        await self._store.run(lambda tx: tx.inbox.start([item.id]), durable=False)
        await self.reader.read(channel, item)

    async def _run_command(self, item: InboxItem, work: _Work) -> None:
        """`/new`, `/compact`, and `/memory` under rules on replies, which wait for the messages before them."""

        def close(tx: Transaction) -> None:
            if tx.inbox.has_all([item.id]):
                reply = answer or start_afresh(tx, item.conversation_id)
                tx.inbox.close([item.id], "answered")
                tx.outbox.enqueue(OutboundMessage(item.conversation_id, item.original.address, reply, about=item.id))

        answer: Notice | None = None
        name, _, page = item.original.text.partition(" ")
        if name == "memory":
            answer = await reviewed_memory(Screener(self._store, self._live), item, int(page))
        elif name == "compact":
            # A command meets no routing rule, so it is given to the agent that the conversation is with.
            agent = await self._store.run(lambda tx: tx.history.last_agent(item.conversation_id))
            work.turn = Turn([replace(item, original=replace(item.original, agent=agent))])
            async with self._slots:
                answer = await self._agent.compact(work.turn)
        await self._store.run(close)

    async def _run_turn(self, channel: Channel, first: InboxItem, work: _Work) -> bool:
        """Says whether the conversation has more to do."""

        def end(tx: Transaction) -> bool:
            end_turn(tx, self._live.config, work.turn, reviewed.result, reviewed.review)
            return tx.inbox.first(first.conversation_id) is not None

        screen = partial(self._screened_draft, first.original)
        draft = Draft(self._store, channel, self._delivery, first, screen)
        is_subtask = first.delegation is not None and first.delegation.origin == "task"
        reviewed = Reviewed(None)
        async with draft.showing():
            with work.scope:
                result = await self._answer(first, work, draft if draft.possible and not is_subtask else None)
                reviewed = await self._reviewer.reviewed(work.turn, result, partial(self._answer, first, work, None))
        more = not work.turn.entries or await self._store.run(end, durable=False)
        await draft.close()
        if is_subtask or isinstance(reviewed.result, Paused):
            await self._workers.sweep()  # its subtasks, or its caller, can go on
        return more

    async def _screened_draft(self, asked: Message, text: str) -> str:
        """Nothing, where a rule could stop the answer. It is asked each time, since a rule may be saved meanwhile."""
        if self._live.pipeline.may_change_reply(asked):
            return ""
        return await screened_draft(self._screener, asked.address, text)

    async def _answer(self, first: InboxItem, work: _Work, draft: Draft | None) -> Result | None:
        needs_slot = self._runner_of(work.turn if work.turn.entries else Turn([first])).needs_slot
        async with self._slots if needs_slot else nullcontext():
            if not work.turn.entries:  # taken only now, so that whatever came while it waited for a slot is included
                work.turn = await self._store.run(
                    lambda tx: self._begin(tx, tx.inbox.in_order(first.conversation_id)), durable=False
                )
            turn = work.turn
            if not turn.entries or self._stopping:
                return None
            turn.on_text = draft.update if draft else None
            turn.on_calls = draft.update_calls if draft and self._live.config.model.stream else None
            turn.take_more = None if self._settings.mid_turn == "collect" else partial(self._take_more, turn)
            return await self._runner_of(turn).answer(turn)

    async def _take_more(self, turn: Turn) -> list[InboxItem]:
        def take(tx: Transaction) -> list[InboxItem]:
            waiting = tx.inbox.in_order(conversation_id, after=turn.ids[-1])
            return take_batch(tx, self._live.config, waiting, turn.entries)

        conversation_id = turn.entries[0].conversation_id
        for _ in range(MAX_MESSAGES):
            unread = await self._store.run(lambda tx: tx.inbox.next_to_screen(conversation_id), durable=False)
            if unread is None or unread.starts >= MAX_STARTS:
                break
            await self._read(self._channels[unread.original.address.channel], unread)
            self._delivery.wake(unread.original.address)
        taken = await self._store.run(take, durable=False)
        turn.entries += taken
        return taken

    async def _announce_slow_turns(self) -> None:
        """A model that hangs raises no error for minutes, and the sender should not be left guessing so long."""

        def announce(tx: Transaction) -> None:
            for conversation_id in slow:
                announce_delay(tx, conversation_id, notices.SLOW())
            # With every slot taken by such turns, the other conversations wait for the model too.
            for conversation_id in tx.inbox.conversations_waiting(channels) if is_congested else ():
                announce_delay(tx, conversation_id, notices.SLOW(), older_than_seconds=SLOW_SECONDS)

        cutoff = anyio.current_time() - SLOW_SECONDS
        silences = {key: work.turn.model_silent_since for key, work in self._working.items()}
        slow = [key for key, since in silences.items() if since is not None and since <= cutoff]
        in_outage = any(work.turn.in_outage for work in self._working.values())
        is_congested = not self._slots.available_tokens and (bool(slow) or in_outage)
        channels = list(self._channels)
        if slow or is_congested:
            await self._store.run(announce)
