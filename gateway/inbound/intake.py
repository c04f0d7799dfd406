"""Takes in what the adapters offer: drops duplicates, admits, and commits. Only then may an adapter acknowledge."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Protocol

from cachetools import LRUCache

from adapters.message import (
    ChatDeletion,
    ChatMove,
    Continuation,
    Deletion,
    Edit,
    Event,
    Malformed,
    Message,
    Reaction,
    Undelivered,
)
from gateway.common.logs import describe
from gateway.domain.addressing import is_for_a_colleague
from gateway.inbound.admission import Admitted, Admitter
from gateway.inbound.batch_queue import BatchQueue
from gateway.inbound.continuations import take_continuation
from gateway.inbound.edits import take_chat_deletion, take_deletion, take_edit
from gateway.inbound.names import NameKeeper
from gateway.inbound.reactions import take_reaction
from gateway.inbound.undelivered import take_undelivered
from gateway.outbound.sender import ReplySender
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction

log = logging.getLogger(__name__)


class TurnControl(Protocol):
    """What intake needs of the scheduler of turns."""

    def wake(self, conversation_id: int, *, interrupting: bool) -> None: ...

    def halt(self, conversation_id: int) -> None: ...


class Intake:
    """Owns each channel's queue of events, and the counts of talk that is not meant for the bot."""

    def __init__(
        self,
        store: Store,
        live: LiveConfig,
        turns: TurnControl,
        sender: ReplySender,
        plugin_commands: Mapping[str, str],
    ) -> None:
        self._store = store
        self._live = live
        self._turns = turns
        self._sender = sender
        self._plugin_commands = plugin_commands
        # One queue per channel, so that two copies of a message cannot both pass the duplicate check.
        self._queues: defaultdict[str, BatchQueue[Event]] = defaultdict(lambda: BatchQueue(self._take_some))
        self._unaddressed: Counter[tuple[str, str]] = Counter()
        self._names = NameKeeper()
        # Each reconnect offers minutes of messages again, and a live one waits until they have all been looked up.
        self._stored: LRUCache[tuple[str, str], None] = LRUCache(10_000)

    async def accept(self, event: Event) -> None:
        """A channel's events are taken in the order of the calls, and those that wait together share a commit.

        Raises `StoreError` if this event, or one that it waited behind, could not be stored.
        """
        if not (isinstance(event, Message) and (event.address.channel, event.key) in self._stored):
            await self._queues[_channel_of(event)].wait(event)

    async def save_counts(self) -> None:
        """Talk that is not for the bot is too frequent to be worth a commit each."""
        counts = self._unaddressed
        self._unaddressed = Counter()
        if counts:
            await self._store.run(lambda tx: _count_unaddressed(tx, counts))

    async def _take_some(self, events: Sequence[Event]) -> int:
        """Takes the first event, or the first run of messages. Returns how many were taken."""
        first = events[0]
        leading = takewhile(lambda each: isinstance(each, Message), events)
        messages = [each for each in leading if isinstance(each, Message)]
        try:
            if isinstance(first, Message):
                return await self._admit(messages)
            await self._take(first)
        except StoreError:
            raise
        except Exception as error:
            if len(messages) > 1:
                return await self._take_some([first])
            # Offered again, it would fail again and block all that follows.
            reason = f"it could not be taken in: {describe(error)}"
            await self._take(Malformed(channel=_channel_of(first), reason=reason))
        return 1

    async def _admit(self, messages: Sequence[Message]) -> int:
        admitter = Admitter(self._live.config, self._live.pipeline, self._plugin_commands)

        def admit(tx: Transaction) -> list[Admitted | None]:
            results = admitter.admit_some(tx, messages)
            for message, admitted in zip(messages, results, strict=False):
                if admitted:
                    self._names.note(tx, message, with_sender=admitted.keeps_sender)
            return results

        results = await self._store.run(admit)
        for message, admitted in zip(messages, results, strict=False):
            self._follow_up(message, admitted)
        return len(results)

    async def _take(self, event: Event) -> None:
        """Any event but a new message."""
        config = self._live.config
        match event:
            case Edit() | Continuation():
                await self._take_change(event)
            case ChatMove():
                await self._store.run(lambda tx: tx.channels.record_move(event))
            case Deletion():
                if item := await self._store.run(lambda tx: take_deletion(tx, event)):
                    if item.state == "taken":
                        self._turns.halt(item.conversation_id)
                    self._turns.wake(item.conversation_id, interrupting=False)
                    self._sender.wake(item.original.address)
            case ChatDeletion():
                for conversation_id in await self._store.run(lambda tx: take_chat_deletion(tx, event)):
                    self._turns.halt(conversation_id)
            case Reaction():
                await self._store.run(lambda tx: take_reaction(tx, config, event))
            case Undelivered():
                if address := await self._store.run(lambda tx: take_undelivered(tx, config, event)):
                    self._sender.wake(address)
            case Malformed():
                await self._store.run(lambda tx: tx.verdicts.add_malformed(event))
                log.warning("%s: skipped an event: %s", event.channel, event.reason)

    async def _take_change(self, event: Edit | Continuation) -> None:
        config = self._live.config
        pipeline = self._live.pipeline
        message = _message_of(event)

        def change(tx: Transaction) -> Message | int | None:
            if isinstance(event, Continuation):
                return take_continuation(tx, config, pipeline, event)
            return take_edit(tx, config, pipeline, message)

        match await self._store.run(change):
            case Message() as new:
                await self._admit([new])
            case int(conversation_id):
                self._turns.wake(conversation_id, interrupting=False)
                self._sender.wake(message.address)

    def _follow_up(self, message: Message, admitted: Admitted | None) -> None:
        """After the commit: wakes whoever has work because of the message."""
        address = message.address
        if admitted and admitted.message_id is None:
            self._unaddressed[address.channel, address.chat_id] += 1
            return
        self._stored[address.channel, message.key] = None
        if admitted is None:
            return
        decision = admitted.decision
        command = admitted.command
        why = f" by {decision.gate}: {decision.reason}" if decision.gate else ""
        log.info("%s: message %d: %s%s", address.channel, admitted.message_id, decision.action, why)
        if admitted.has_reply:
            self._sender.wake(address)
        for conversation_id in admitted.conversation_ids:
            if command and command.name == "stop":
                self._turns.halt(conversation_id)
            self._turns.wake(conversation_id, interrupting=not (command or is_for_a_colleague(message)))


def _count_unaddressed(tx: Transaction, by_chat: Mapping[tuple[str, str], int]) -> None:
    for (channel, chat_id), count in by_chat.items():
        tx.channels.count_unaddressed({channel: count})
        tx.directory.count_unaddressed(channel, chat_id, count)


def _message_of(change: Edit | Continuation) -> Message:
    return change.message if isinstance(change, Edit) else change.whole


def _channel_of(event: Event) -> str:
    subject = _message_of(event) if isinstance(event, Edit | Continuation) else event
    return subject.address.channel if isinstance(subject, Message) else subject.channel
