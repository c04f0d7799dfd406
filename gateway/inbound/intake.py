"""The one way in: drop duplicates, ask the gates, commit. Only then may an adapter acknowledge."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import anyio
from cachetools import LRUCache

from adapters.message import Deletion, Edit, Event, Malformed, Message, Reaction
from gates.verdict import Facts
from gateway.common.clock import now
from gateway.common.logs import describe
from gateway.inbound.admission import Admitter, Filed, overtaken
from gateway.inbound.batch_queue import BatchQueue
from gateway.inbound.reactions import take_reaction
from gateway.inbound.record import facts_about, place, record
from gateway.inbound.screening import screen
from gateway.outbound.sender import ReplySender
from gateway.runtime.cancel import stop_turn
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import InboxItem
from gateway.turns.scheduler import Turns

_STILL_WAITING = ("held", "unread", "ready")
log = logging.getLogger(__name__)


class Intake:
    def __init__(
        self, store: Store, live: LiveConfig, turns: Turns, delivery: ReplySender, plugin_commands: Mapping[str, str]
    ) -> None:
        self._store, self._live, self._turns, self._delivery = store, live, turns, delivery
        self._plugin_commands = plugin_commands
        # A line a channel, or two copies could both look new.
        self._lines: defaultdict[str, BatchQueue[Event]] = defaultdict(lambda: BatchQueue(self._take_some))
        self._unaddressed: Counter[str] = Counter()
        # Each reconnect offers minutes of messages again, and a live one waits until they have all been looked up.
        self._stored: LRUCache[tuple[str, str], None] = LRUCache(10_000)

    async def accept(self, event: Event) -> None:
        """A channel's events are taken in the order of the calls, and those that wait together share a commit.

        Raises `StoreError` if this event, or one that it waited behind, could not be stored.
        """
        if not (isinstance(event, Message) and (event.address.channel, event.key) in self._stored):
            await self._lines[_channel_of(event)].wait(event)

    async def save_counts(self) -> None:
        """Talk that is not for the bot is too frequent to be worth a commit each."""
        counts, self._unaddressed = self._unaddressed, Counter()
        if counts:
            await self._store.run(lambda tx: tx.channels.count_unaddressed(counts))

    async def _take_some(self, events: Sequence[Event]) -> int:
        admitter = Admitter(self._live.config, self._live.pipeline, self._plugin_commands)
        quick: list[Message] = []
        for event in events:
            if not (isinstance(event, Message) and admitter.is_quick(event)):
                break
            quick.append(event)
        try:
            if quick:
                return await self._admit_together(admitter, quick)
            await self._take(admitter, events[0])
        except StoreError:
            raise
        except Exception as error:
            if len(quick) > 1:
                return await self._take_some(events[:1])
            # Offered again, it would fail again and block all that follows.
            reason = f"it could not be taken in: {describe(error)}"
            await self._take(admitter, Malformed(channel=_channel_of(events[0]), reason=reason))
        return 1

    async def _take(self, admitter: Admitter, event: Event) -> None:
        match event:
            case Message():
                self._follow_up(event, await self._admit_slowly(admitter, event))
            case Edit():
                await self._edit(event.message)
            case Deletion():
                await self._store.run(lambda tx: _delete(tx, event))
            case Reaction():
                await self._store.run(lambda tx: take_reaction(tx, self._live.config, event))
            case Malformed():
                await self._store.run(lambda tx: tx.verdicts.add_malformed(event))
                log.warning("%s: skipped an event: %s", event.channel, event.reason)

    async def _admit_together(self, admitter: Admitter, messages: Sequence[Message]) -> int:
        results = await self._store.run(lambda tx: admitter.admit_some(tx, messages))
        for message, filed in zip(messages, results, strict=False):
            self._follow_up(message, filed)
        return len(results)

    async def _admit_slowly(self, admitter: Admitter, message: Message) -> Filed | None:
        """With the gates between two transactions."""
        if (case := await self._store.run(lambda tx: admitter.look(tx, message))) is None:
            return None
        screened = await anyio.to_thread.run_sync(admitter.judge, case)
        if screened.is_only_counted:
            return Filed(screened)
        filed = await self._store.run(lambda tx: None if overtaken(tx, case) else admitter.file(tx, case, screened))
        return filed or await self._admit_slowly(admitter, message)

    def _follow_up(self, message: Message, filed: Filed | None) -> None:
        address = message.address
        if filed and filed.message_id is None:
            self._unaddressed[address.channel] += 1
            return
        self._stored[address.channel, message.key] = None
        if filed is None:
            return
        decision, stop, command = filed.screened.decision, filed.screened.stop, filed.command
        why = f" by {decision.gate}: {decision.reason}" if stop else ""
        log.info("%s: message %d: %s%s", address.channel, filed.message_id, decision.action, why)
        if stop or command:
            self._delivery.wake(address)
        for conversation_id in filed.conversation_ids:
            if command and command.name == "stop":
                self._turns.halt(conversation_id)
            self._turns.wake(conversation_id, interrupting=not command)

    async def _edit(self, edited: Message) -> None:
        def look(tx: Transaction) -> tuple[InboxItem, Facts] | None:
            entry = _waiting(tx, edited.address.channel, edited.key)
            return (entry, replace(facts_about(tx, entry), waived=frozenset())) if entry else None

        if (found := await self._store.run(look)) is None:
            return
        (entry, facts), began = found, now()
        message = replace(entry.original, text=edited.text, quotes=edited.quotes, attachments=edited.attachments)
        screened = await anyio.to_thread.run_sync(screen, self._live.pipeline, message, facts, "admitted_message")
        config = self._live.config

        def commit(tx: Transaction) -> None:
            if current := _waiting(tx, message.address.channel, message.key):
                record(tx, config, screened, current, began=began)
                tx.inbox.forget_waivers(current.id)  # an admin released other words than these
                place(tx, config, screened, current.id, was=current.state)

        await self._store.run(commit)


def _channel_of(event: Event) -> str:
    subject = event.message if isinstance(event, Edit) else event
    return subject.address.channel if isinstance(subject, Message) else subject.channel


def _waiting(tx: Transaction, channel: str, key: str) -> InboxItem | None:
    entry = tx.inbox.by_key(channel, key)
    return entry if entry and entry.state in _STILL_WAITING else None


def _delete(tx: Transaction, deletion: Deletion) -> None:
    if entry := _waiting(tx, deletion.channel, deletion.key):
        tx.inbox.close([entry.id], "deleted")
    elif (entry := tx.inbox.by_key(deletion.channel, deletion.key)) and entry.state == "parked" and entry.progress_id:
        stop_turn(tx, entry.progress_id, because_of=[entry.id])
