"""Screens an `unread` message in its conversation's worker: the slow gates, its thread, and its attachments."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import anyio

from gates.sources import Source
from gates.verdict import Drop
from gateway.common.clock import now
from gateway.common.errors import AbandonedError
from gateway.config.model import Config
from gateway.domain.kept_file import KeptFile
from gateway.domain.notices import admission, reading
from gateway.inbound.attachments import AttachmentReader, WithAttachments, owner_of_files
from gateway.inbound.edits import apply_edit
from gateway.inbound.judging import judged_message
from gateway.inbound.record import (
    act_on_drop,
    facts_about,
    notify_sender,
    number_values,
    queue,
    revise_verdict,
)
from gateway.inbound.recordings import SetAsideError
from gateway.inbound.screener import Screener
from gateway.inbound.screening import ScreenedMessage, screen_message
from gateway.inbound.threads import Thread, note_thread, read_thread, thread_need, with_thread_omissions
from gateway.inbound.voice_choices import wants_echo
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.cancel import keep_unanswered
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import LONGEST_WAIT_FOR_EARLIER, InboxItem

POLL_SECONDS = 0.05
_NOT_READ = "Nothing of it could be read, and the sender was told why."
log = logging.getLogger(__name__)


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
        need, facts, before = await self._store.run(
            lambda tx: (thread_need(tx, item), facts_about(tx, item), tx.vault.last_numbers(item.original.address)),
            durable=False,
        )
        if need or item.original.attachments or any(each.attachments for each in item.original.quotes):
            await channel.started.wait()
        thread = await read_thread(self._store, channel, item, need, self._live.config.context.messages)
        message = replace(item.original, quotes=(*thread.quotes, *item.original.quotes))
        source: Source = "unowned_message" if item.delegation and item.delegation.configured else "admitted_message"
        screened = await self._screener.in_thread(
            message, lambda known: screen_message(pipeline, message, replace(facts, known=known), source)
        )
        screened = with_thread_omissions(replace(screened, original=item.original), thread, len(message.quotes))
        read = None
        if screened.attachments:
            await self._let_earlier_go_first(item)
            try:
                read = await self.attachments.read(channel, item, screened, facts)
            except (AbandonedError, SetAsideError):
                return
            screened = read.screened
        screened = await judged_message(self._screener, screened, item)
        await self._let_earlier_go_first(item)
        await self._screener.save_current(
            message,
            before,
            partial(screened.with_known, pipeline),
            lambda tx, current: self._commit(tx, item, current, began, read, thread),
        )

    async def _let_earlier_go_first(self, item: InboxItem) -> None:
        """A message in another thread of the chat, which is still being screened, may give away a value in this one."""
        with anyio.move_on_after(LONGEST_WAIT_FOR_EARLIER.total_seconds()):
            while True:  # no event would come from another daemon
                if not await self._store.run(lambda tx: tx.inbox.follows_unread(item), durable=False):
                    return
                await anyio.sleep(POLL_SECONDS)

    def _commit(
        self,
        tx: Transaction,
        item: InboxItem,
        screened: ScreenedMessage,
        began: datetime,
        read: WithAttachments | None,
        thread: Thread,
    ) -> None:
        if not tx.inbox.is_current(item):
            return
        config = self._live.config
        message = item.original
        _keep_files(tx, item, read.kept if read and not screened.stop else [])
        if item.is_edit:
            apply_edit(tx, config, item, screened, began)
            return
        note_thread(tx, item, thread)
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
            turn_id = keep_unanswered(tx, [replace(item, envelope=envelope)], _NOT_READ)
            tx.inbox.close([item.id], "unreadable", turn_id)
        if screened.voice and envelope and wants_echo(tx, config, message):
            notify_sender(tx, item.conversation_id, message, item.id, reading.HEARD(transcript=envelope.message.text))


def _keep_files(tx: Transaction, item: InboxItem, files: Sequence[KeptFile]) -> None:
    """In place of any that the message had before it was edited."""
    if (owner := owner_of_files(tx, item)) is not None:
        tx.files.remove_attached(owner)
        tx.files.add(item.conversation_id, owner, files)


def _report_dropped_work(tx: Transaction, config: Config, item: InboxItem, gate: str) -> None:
    """For scheduled work and results from the background. Other delegated work has a task, which reports its end."""
    if not (item.delegation and item.delegation.origin in ("result", "schedule")):
        return
    if gate != "access":  # whoever has lost their access hears nothing more
        notify_sender(tx, item.conversation_id, item.original, item.id, admission.WORK_DROPPED())
    alert_admins(tx, config, admission.WORK_DROPPED_ALERT(gate=gate, message_id=item.id))
