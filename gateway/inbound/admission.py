"""A new message's three steps: read what the gates need, ask them, and write what they decided."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from adapters.message import Message
from gates.pipeline import Pipeline
from gates.verdict import Facts, Known
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.inbound.commands import Command, carry_out, command_in
from gateway.inbound.record import place, record
from gateway.inbound.screening import Screened, screen
from gateway.store.database import Transaction

SHORT = 1000
BUSY_SECONDS = 0.05


@dataclass(frozen=True)
class Case:
    message: Message
    facts: Facts
    command: Command | None
    began: datetime


@dataclass(frozen=True)
class Filed:
    screened: Screened
    message_id: int | None = None
    """None for talk that is only counted."""
    command: Command | None = None
    conversation_ids: Sequence[int] = ()
    """Those whose work has changed."""


@dataclass(frozen=True)
class Admitter:
    config: Config
    pipeline: Pipeline
    plugin_commands: Mapping[str, str]

    def is_quick(self, message: Message) -> bool:
        """Whether the gates may be asked within a transaction, for which everything else waits."""
        length = len(message.text) + sum(len(each.text) for each in message.quotes)
        return self.pipeline.is_quick and length <= SHORT

    def admit_some(self, tx: Transaction, messages: Sequence[Message]) -> list[Filed | None]:
        """The first few, each on the facts that the one before has left. None for one that has been seen."""
        results: list[Filed | None] = []
        until = time.thread_time() + BUSY_SECONDS
        for message in messages:
            case = self.look(tx, message)
            results.append(self.file(tx, case, self.judge(case)) if case else None)
            if time.thread_time() > until:
                break
        return results

    def look(self, tx: Transaction, message: Message) -> Case | None:
        """None if it has been seen."""
        began, address = now(), message.address
        if tx.channels.has_seen(address.channel, message.key):
            return None
        if (command := command_in(message)) and command.code and tx.calls.by_code(command.code.lower()):
            message = replace(message, mentioned=True)  # so that it can be typed just as the request spells it
        # By the time sent, since a backfill offers again what was said in a thread before the bot joined it.
        joined_at = tx.conversations.joined_at(address) if address.thread_id else None
        following = joined_at is not None and joined_at <= message.sent_at
        is_for_us = address.direct or message.mentioned or following
        recent, warned = tx.verdicts.last_minute(message)
        facts = Facts(
            paired=tx.pairings.is_paired(address.channel, message.sender.id),
            following=following,
            recent=recent,
            warned=warned,
            known=tx.vault.known(address) if is_for_us else Known(),
        )
        return Case(message, facts, command, began)

    def judge(self, case: Case) -> Screened:
        """It blocks."""
        return screen(self.pipeline, case.message, case.facts, "admission" if case.command else "message")

    def file(self, tx: Transaction, case: Case, screened: Screened) -> Filed:
        if screened.is_only_counted:
            return Filed(screened)
        tx.channels.mark_seen(case.message.address.channel, case.message.key)
        message_id, _ = record(tx, self.config, screened, began=case.began)
        if case.command and not screened.stop:
            changed = carry_out(tx, self.config, case.command, screened, message_id, self.plugin_commands)
            return Filed(screened, message_id, case.command, changed)
        conversation_id = place(tx, self.config, screened, message_id)
        return Filed(screened, message_id, None, [conversation_id] if conversation_id and not screened.stop else [])


def overtaken(tx: Transaction, case: Case) -> bool:
    """Whether this message, or one that counts against it, has been taken in since the facts were read."""
    message, facts = case.message, case.facts
    seen = tx.channels.has_seen(message.address.channel, message.key)
    return seen or tx.verdicts.last_minute(message) != (facts.recent, facts.warned)
