"""Keeps messages waiting while the model is down, and tells their senders and the admins."""

from collections.abc import Sequence
from datetime import timedelta

from gateway.agent.turn import Delayed
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.notices import turns as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.delays import Delay
from gateway.store.inbox import InboxItem

USUAL_PAUSE_SECONDS = 30
"""The pauses between tries double up to this, unless the provider asks for more."""
SECONDS_PER_TRY = 600
"""A message gets at least one try for each such part of its wait, in case the clock jumped or the daemon was off."""


def announce_delay(tx: Transaction, conversation_id: int, notice: Notice, *, older_than_seconds: float = 0) -> None:
    """Tells of a delay once for each waiting message, in one notice for all that have come since the last."""
    message_ids = tx.delays.unannounced(conversation_id, older_than_seconds=older_than_seconds)
    if not message_ids:
        return
    tx.delays.add(message_ids)
    items = filter(None, map(tx.inbox.get, reversed(message_ids)))
    if latest := next(filter(_is_awaited, items), None):
        tx.outbox.enqueue(OutboundMessage(conversation_id, latest.original.address, notice, about=latest.id))


def wait_for_model(tx: Transaction, config: Config, entries: Sequence[InboxItem], outage: Delayed) -> list[InboxItem]:
    """Sets the time of the turn's next try. Returns those of its messages that have waited long enough."""
    minutes = config.turns.wait_minutes
    if not minutes:
        return list(entries)
    ids = [entry.id for entry in entries]
    announce_delay(tx, entries[0].conversation_id, notices.DELAYED(cause=outage.cause, minutes=minutes))
    delays = tx.delays.of(ids)
    if not tx.delays.any_waits_for(outage.model):
        alert = notices.OUTAGE_ALERT(model=outage.model, minutes=minutes, cause=outage.cause, reason=outage.reason)
        alert_admins(tx, config, alert)
    failures = max((delay.failures for delay in delays), default=0)
    pause = max(min(2 ** min(failures + 1, 10), USUAL_PAUSE_SECONDS), outage.retry_after)
    tx.delays.record_failure(ids, outage.model, pause_seconds=pause)
    tx.inbox.forgive_starts(ids)
    overdue = {delay.message_id for delay in delays if _is_overdue(delay, timedelta(minutes=minutes))}
    if overdue and tx.progress.get(ids[0]):  # its calls were made for all its messages
        return list(entries)
    return [entry for entry in entries if entry.id in overdue]


def _is_awaited(item: InboxItem) -> bool:
    """An edit gets no answer, and nobody is watching the chat for a schedule's."""
    return not (item.is_edit or (item.delegation and item.delegation.scheduled))


def _is_overdue(delay: Delay, wait: timedelta) -> bool:
    return now() - delay.since >= wait and delay.failures >= wait.total_seconds() // SECONDS_PER_TRY
