"""Screens an `unread` message in its conversation's worker: the slow gates, its thread, and its attachments."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import anyio

from adapters.message import Message, Quote
from gates.sources import Source
from gates.verdict import Drop
from gateway.common.clock import now
from gateway.common.logs import explained
from gateway.config.model import Config
from gateway.domain.kept_file import KeptFile
from gateway.domain.notices import admission, reading
from gateway.inbound.attachments import AttachmentReader, WithAttachments, owner_of_files
from gateway.inbound.edits import apply_edit
from gateway.inbound.judging import judged_message
from gateway.inbound.record import (
    act_on_drop,
    facts_about,
    joins_a_thread,
    notify_sender,
    number_values,
    queue,
    revise_verdict,
)
from gateway.inbound.screener import AbandonedError, Screener
from gateway.inbound.screening import MAX_QUOTES, ScreenedMessage, screen_message
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

THREAD_SECONDS = 15
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Thread:
    """What was said in a thread before the bot joined it."""

    quotes: Sequence[Quote] = ()
    left_out: int = 0
    unreadable: bool = False


class Reader:
    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store = store
        self._live = live
        self._screener = Screener(store, live)
        self.attachments = AttachmentReader(store, live)

    async def read(self, channel: Channel, item: InboxItem) -> None:
        """Leaves the item ready or held, or closes it with a notice of why."""
        began = now()
        pipeline = self._live.pipeline
        joining, facts = await self._store.run(lambda tx: (_is_joining(tx, item), facts_about(tx, item)), durable=False)
        if joining or item.original.attachments or any(each.attachments for each in item.original.quotes):
            await channel.started.wait()
        thread = await self._read_thread(channel, item.original) if joining else _Thread()
        message = replace(item.original, quotes=(*thread.quotes, *item.original.quotes))
        source: Source = "unowned_message" if item.delegation and item.delegation.configured else "admitted_message"
        screened = await self._screener.in_thread(
            message, lambda known: screen_message(pipeline, message, replace(facts, known=known), source)
        )
        screened = _with_thread_omissions(replace(screened, original=item.original), thread, len(message.quotes))
        read = None
        if screened.attachments:
            try:
                read = await self.attachments.read(channel, item, screened, facts)
            except AbandonedError:
                return
            screened = read.screened
        screened = await judged_message(self._screener, screened, item)
        await self._store.run(lambda tx: self._commit(tx, item, screened, began, read))

    async def _read_thread(self, channel: Channel, message: Message) -> _Thread:
        """A thread that cannot be read does not keep its question from being answered."""
        if not (limit := self._live.config.context.messages):
            return _Thread()
        try:
            with anyio.fail_after(THREAD_SECONDS):
                earlier = await channel.adapter.earlier(message, limit)
        except Exception as error:
            log.warning("%s: a thread could not be read: %s", channel.name, explained(error))
            return _Thread(unreadable=True)
        quotes = [each for each in earlier if all(each.text != quote.text for quote in message.quotes)]
        return _Thread(quotes, left_out=sum(each.left_out for each in earlier))

    def _commit(
        self, tx: Transaction, item: InboxItem, screened: ScreenedMessage, began: datetime, read: WithAttachments | None
    ) -> None:
        if not tx.inbox.is_current(item):
            return
        config = self._live.config
        message = item.original
        _keep_files(tx, item, read.kept if read and not screened.stop else [])
        if item.is_edit:
            apply_edit(tx, config, item, screened, began)
            return
        envelope = number_values(tx, config, screened)
        revise_verdict(tx, item, screened.decision, envelope, began)
        if screened.stop:
            decision = screened.decision
            why = f"{decision.action} by {decision.gate}: {decision.reason}"
            tx.on_commit(lambda: log.info("%s: message %d: %s", message.address.channel, item.id, why))
        if isinstance(screened.stop, Drop):
            act_on_drop(tx, config, message, item.id, screened.stop)
            _report_dropped_work(tx, config, item, screened.decision.gate)
            return
        queue(tx, config, screened, item.id, item.conversation_id, item)
        if screened.stop:
            return
        if read and not read.is_usable:
            tx.inbox.close([item.id], "unreadable")
        if config.voice.echo and screened.voice and envelope:
            notify_sender(tx, item.conversation_id, message, item.id, reading.HEARD(transcript=envelope.message.text))


def _keep_files(tx: Transaction, item: InboxItem, files: Sequence[KeptFile]) -> None:
    """In place of any that the message had before it was edited."""
    if (owner := owner_of_files(tx, item)) is not None:
        tx.files.remove_attached(owner)
        tx.files.add(item.conversation_id, owner, files)


def _is_joining(tx: Transaction, item: InboxItem) -> bool:
    return not (item.delegation or item.is_edit) and joins_a_thread(tx, item.conversation_id, item.original, item.id)


def _with_thread_omissions(screened: ScreenedMessage, thread: _Thread, quote_count: int) -> ScreenedMessage:
    if thread.unreadable:
        for_model = "Not included: the earlier messages of this thread, because they could not be read."
        return screened.with_omission(for_model, reading.THREAD_UNREADABLE())
    if left_out := thread.left_out + max(quote_count - MAX_QUOTES, 0):
        for_model = f"Not included: at least {left_out} earlier messages of this thread, which is longer than you read."
        for_sender = reading.THREAD_SHORTENED(read=min(quote_count, MAX_QUOTES), left_out=left_out)
        return screened.with_omission(for_model, for_sender)
    return screened


def _report_dropped_work(tx: Transaction, config: Config, item: InboxItem, gate: str) -> None:
    """For scheduled work and results from the background. Other delegated work has a task, which reports its end."""
    if not (item.delegation and item.delegation.origin in ("result", "schedule")):
        return
    if gate != "access":  # whoever has lost their access hears nothing more
        notify_sender(tx, item.conversation_id, item.original, item.id, admission.WORK_DROPPED())
    alert_admins(tx, config, admission.WORK_DROPPED_ALERT(gate=gate, message_id=item.id))
