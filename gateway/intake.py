"""The one way in: drop duplicates, ask the gates, commit. Only then may an adapter acknowledge."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

import anyio
from cachetools import LRUCache

from adapters.message import Deletion, Edit, Event, Malformed, Message, Reaction
from gates.pipeline import Stretch
from gates.verdict import Drop, Facts, Known
from gateway.commands import Command, carry_out, command_in
from gateway.delivery import Delivery
from gateway.evals.feedback import take_reaction
from gateway.filing import facts_about, place, record
from gateway.logs import describe
from gateway.policy import Policy
from gateway.screening import Screened, screen
from gateway.stopping import stop_turn
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import Entry
from gateway.store.schema.columns import now
from gateway.turns import Turns

_STILL_WAITING = ("held", "unread", "ready")
log = logging.getLogger(__name__)


class Intake:
    def __init__(
        self, store: Store, policy: Policy, turns: Turns, delivery: Delivery, plugin_commands: Mapping[str, str]
    ) -> None:
        self._store, self._policy, self._turns, self._delivery = store, policy, turns, delivery
        self._plugin_commands = plugin_commands
        # One message of a channel at a time, or two copies could both look new.
        self._in_order: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self._unaddressed: Counter[str] = Counter()
        # Each reconnect offers minutes of messages again, and a live one waits until they have all been looked up.
        self._stored: LRUCache[tuple[str, str], None] = LRUCache(10_000)

    async def accept(self, event: Event) -> None:
        """Raises `StoreError` if the event could not be stored."""
        subject = event.message if isinstance(event, Edit) else event
        channel = subject.address.channel if isinstance(subject, Message) else subject.channel
        async with self._in_order[channel]:
            try:
                await self._take(event)
            except StoreError:
                raise
            except Exception as error:  # offered again, it would fail again and block all that follows
                await self._take(Malformed(channel=channel, reason=f"it could not be taken in: {describe(error)}"))

    async def save_counts(self) -> None:
        """Talk that is not for the bot is too frequent to be worth a commit each."""
        counts, self._unaddressed = self._unaddressed, Counter()
        if counts:
            await self._store.run(lambda tx: tx.channels.count_unaddressed(counts))

    async def _take(self, event: Event) -> None:
        match event:
            case Message():
                await self._admit(event)
            case Edit():
                await self._edit(event.message)
            case Deletion():
                await self._store.run(lambda tx: _delete(tx, event))
            case Reaction():
                await self._store.run(lambda tx: take_reaction(tx, self._policy.config, event))
            case Malformed():
                await self._store.run(lambda tx: tx.verdicts.add_malformed(event))
                log.warning("%s: skipped an event: %s", event.channel, event.reason)

    async def _admit(self, message: Message) -> None:
        began, key = now(), (message.address.channel, message.key)
        if key in self._stored or (facts := await self._store.run(lambda tx: _facts_if_new(tx, message))) is None:
            self._stored[key] = None
            return None
        command, config = command_in(message), self._policy.config
        if command and await self._names_a_request(command):
            message = replace(message, mentioned=True)  # so that it can be typed just as the request spells it
        screened = await self._screen(message, facts, "door" if command else "all")
        if isinstance(screened.stop, Drop) and screened.stop.keep == "count":
            self._unaddressed[message.address.channel] += 1
            return None
        command = None if screened.stop else command

        def commit(tx: Transaction) -> tuple[int, list[int]] | None:
            if self._store.shared and _overtaken(tx, message, facts):
                return None
            tx.channels.mark_seen(message.address.channel, message.key)
            message_id, _ = record(tx, config, screened, began=began)
            if command:
                return message_id, carry_out(tx, config, command, screened, message_id, self._plugin_commands)
            conversation_id = place(tx, config, screened, message_id)
            return message_id, [conversation_id] if conversation_id and not screened.stop else []

        if (filed := await self._store.run(commit)) is None:
            return await self._admit(message)
        self._stored[key] = None
        message_id, conversation_ids = filed
        decision = screened.decision
        why = f" by {decision.gate}: {decision.reason}" if screened.stop else ""
        log.info("%s: message %d: %s%s", message.address.channel, message_id, decision.action, why)
        if screened.stop or command:
            self._delivery.wake(message.address)
        for conversation_id in conversation_ids:
            if command and command.name == "stop":
                self._turns.halt(conversation_id)
            self._turns.wake(conversation_id, interrupting=not command)
        return None

    async def _names_a_request(self, command: Command) -> bool:
        if not command.code:
            return False
        return await self._store.run(lambda tx: tx.calls.by_code(command.code.lower()) is not None)

    async def _edit(self, edited: Message) -> None:
        def look(tx: Transaction) -> tuple[Entry, Facts] | None:
            entry = _waiting(tx, edited.address.channel, edited.key)
            return (entry, replace(facts_about(tx, entry), waived=frozenset())) if entry else None

        if (found := await self._store.run(look)) is None:
            return
        (entry, facts), began = found, now()
        message = replace(entry.original, text=edited.text, quotes=edited.quotes, attachments=edited.attachments)
        screened, config = await self._screen(message, facts, "recheck"), self._policy.config

        def commit(tx: Transaction) -> None:
            if current := _waiting(tx, message.address.channel, message.key):
                record(tx, config, screened, current, began=began)
                tx.inbox.forget_waivers(current.id)  # an admin released other words than these
                place(tx, config, screened, current.id, was=current.state)

        await self._store.run(commit)

    async def _screen(self, message: Message, facts: Facts, stretch: Stretch) -> Screened:
        return await anyio.to_thread.run_sync(screen, self._policy.pipeline, message, facts, stretch)


def _facts_if_new(tx: Transaction, message: Message) -> Facts | None:
    address = message.address
    if tx.channels.has_seen(address.channel, message.key):
        return None
    # By the time sent, since a backfill offers again what was said in a thread before the bot joined it.
    joined_at = tx.conversations.joined_at(address) if address.thread_id else None
    following = joined_at is not None and joined_at <= message.sent_at
    is_for_us = address.direct or message.mentioned or following
    recent, warned = tx.verdicts.last_minute(message)
    return Facts(
        paired=tx.pairings.is_paired(address.channel, message.sender.id),
        following=following,
        recent=recent,
        warned=warned,
        known=tx.vault.known(address) if is_for_us else Known(),
    )


def _overtaken(tx: Transaction, message: Message, facts: Facts) -> bool:
    """Whether another daemon has taken in this message, or one that counts against it, since the facts were read."""
    seen = tx.channels.has_seen(message.address.channel, message.key)
    return seen or tx.verdicts.last_minute(message) != (facts.recent, facts.warned)


def _waiting(tx: Transaction, channel: str, key: str) -> Entry | None:
    entry = tx.inbox.by_key(channel, key)
    return entry if entry and entry.state in _STILL_WAITING else None


def _delete(tx: Transaction, deletion: Deletion) -> None:
    if entry := _waiting(tx, deletion.channel, deletion.key):
        tx.inbox.close([entry.id], "deleted")
    elif (entry := tx.inbox.by_key(deletion.channel, deletion.key)) and entry.state == "parked" and entry.progress_id:
        stop_turn(tx, entry.progress_id, because_of=[entry.id])
