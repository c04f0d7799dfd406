"""Admits new messages within a transaction, before they are acknowledged. Only quick gates run here.

A message that needs more is stored encrypted, as `unread`, and its conversation's worker screens it: see `reader.py`.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from adapters.message import Message
from gates.decision import Decision
from gates.pipeline import Pipeline
from gates.redaction.marked import Marked
from gates.sources import Source
from gates.verdict import Drop, Facts
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.inbound.commands import Command, CommandRunner, command_in, has_work_to_stop, was_called_for
from gateway.inbound.record import act_on_drop, joins_a_thread, number_values, only_admitted, queue
from gateway.inbound.screener import is_long
from gateway.inbound.screening import ScreenedMessage, marked_name, screen_message
from gateway.inbound.threads import may_have_missed
from gateway.store.database import Transaction

BUSY_SECONDS = 0.05
"""After this much CPU time a batch is committed, so that other transactions get their turn."""


@dataclass(frozen=True)
class Admitted:
    """What became of a message that had not been seen before."""

    decision: Decision
    message_id: int | None = None
    """None for talk that is not meant for the bot, which is only counted."""
    command: Command | None = None
    conversation_ids: Sequence[int] = ()
    """The conversations whose work has changed."""
    has_reply: bool = False
    """A notice may have been queued for the sender."""

    @property
    def keeps_sender(self) -> bool:
        """Whether the sender's name may be stored. Not for talk that is only counted, or after their own erasure."""
        return self.message_id is not None and not (self.command and self.command.name == "erase")


@dataclass(frozen=True)
class Admitter:
    config: Config
    pipeline: Pipeline
    plugin_commands: Mapping[str, str]

    def admit_some(self, tx: Transaction, messages: Sequence[Message]) -> list[Admitted | None]:
        """The first few, each on the facts that the one before has left. None for one that has been seen."""
        results: list[Admitted | None] = []
        until = time.thread_time() + BUSY_SECONDS
        for message in messages:
            seen = tx.channels.has_seen(message.address.channel, message.key)
            results.append(None if seen else self._admit(tx, message))
            if time.thread_time() > until:
                break
        return results

    def _admit(self, tx: Transaction, message: Message) -> Admitted:
        began = now()
        command = command_in(message)
        if command:
            mentioned = message.mentioned or was_called_for(tx, command, message)
            message = replace(message, mentioned=mentioned, to_someone_else=False, mentions=())
        facts = _facts(tx, message, answers_all=self.pipeline.chats.of(message.address).answers == "all")
        if command:
            screened = self._screen_command(tx, command, message, facts)
        else:
            source: Source = "message" if is_quick(self.pipeline, message) else "admission"
            screened = screen_message(self.pipeline, message, facts, source)
        if screened.is_only_counted:
            if facts.following:
                tx.copies.note_gap(message.address)
            return Admitted(screened.decision)
        tx.channels.mark_seen(message.address.channel, message.key)
        if isinstance(screened.stop, Drop):
            return self._drop(tx, screened, screened.stop, began)
        if command and not screened.stop:
            message_id = self._add_verdict(tx, screened, began)
            runner = CommandRunner(self.config, self.pipeline, self.plugin_commands)
            changed = runner.run(tx, command, screened, message_id)
            return Admitted(screened.decision, message_id, command, changed, has_reply=True)
        return self._queue(tx, screened, began)

    def _screen_command(self, tx: Transaction, command: Command, message: Message, facts: Facts) -> ScreenedMessage:
        """What is stored of a command is one of a few fixed words, so it need not be searched."""
        stops_work = command.name == "stop" and has_work_to_stop(tx, message.address)
        screened = screen_message(self.pipeline, message, facts, "stop_command" if stops_work else "admission")
        if isinstance(screened.stop, Drop) and screened.stop.keep != "text":
            return screened
        screened = replace(screened, texts=(Marked(f"/{command.name}" if command.argument else message.text.strip()),))
        if not self.pipeline.is_quick:
            return screened
        name = marked_name(self.pipeline, screened.original.sender.name, message.address.channel, facts.known)
        return replace(screened, name=name)

    def _drop(self, tx: Transaction, screened: ScreenedMessage, drop: Drop, began: datetime) -> Admitted:
        message = screened.original
        if screened.texts is not None and tx.inbox.has_unread(message.address):
            screened = replace(screened, texts=None)  # it may repeat a value that has not been found yet
        message_id = self._add_verdict(tx, screened, began)
        act_on_drop(tx, self.config, message, message_id, drop, may_pair=True)
        return Admitted(screened.decision, message_id, has_reply=True)

    def _queue(self, tx: Transaction, screened: ScreenedMessage, began: datetime) -> Admitted:
        message = screened.original
        conversation_id = tx.conversations.open(message.address, message.sender.id, joining=message.sent_at)
        if not is_quick(self.pipeline, message) or has_unread_parts(tx, conversation_id, message):
            decision = only_admitted(screened.decision)
            message_id = tx.verdicts.add(message, decision, None, arrived=began)
            tx.inbox.add(message_id, conversation_id, "unread", message)
            return Admitted(decision, message_id, conversation_ids=[conversation_id])
        message_id = self._add_verdict(tx, screened, began)
        queue(tx, self.config, screened, message_id, conversation_id)
        if screened.stop:
            return Admitted(screened.decision, message_id, has_reply=True)
        return Admitted(
            screened.decision, message_id, conversation_ids=[conversation_id], has_reply=bool(message.quotes)
        )

    def _add_verdict(self, tx: Transaction, screened: ScreenedMessage, began: datetime) -> int:
        envelope = number_values(tx, self.config, screened)
        return tx.verdicts.add(screened.original, screened.decision, envelope, arrived=began)


def is_quick(pipeline: Pipeline, message: Message) -> bool:
    """Whether all its gates may run within a transaction, for which everything else waits."""
    return pipeline.is_quick and not is_long(message)


def has_unread_parts(tx: Transaction, conversation_id: int, message: Message, message_id: int | None = None) -> bool:
    """Whether a file, the thread, a further part or an earlier message may still give away a value in this one.

    Until they have been screened, none of its text may be stored in the clear.
    """
    return (
        bool(message.attachments)
        or any(each.attachments for each in message.quotes)
        or message.may_continue
        or joins_a_thread(tx, conversation_id, message, message_id)
        or may_have_missed(tx, conversation_id, message)
        or tx.inbox.has_unread(message.address)
    )


def _facts(tx: Transaction, message: Message, *, answers_all: bool) -> Facts:
    address = message.address
    # By the time sent, since a backfill offers again what was said in a thread before the bot joined it.
    joined_at = tx.conversations.joined_at(address) if address.thread_id else None
    following = joined_at is not None and joined_at <= message.sent_at
    last_minute = tx.verdicts.last_minute(message)
    facts = Facts(
        paired=tx.pairings.is_paired(address.channel, message.sender.id),
        following=following,
        recent=last_minute.counted,
        warned=last_minute.dropped > 0,
    )
    is_for_the_bot = address.direct or message.mentioned or following or answers_all
    return replace(facts, known=tx.vault.known(address)) if is_for_the_bot else facts
