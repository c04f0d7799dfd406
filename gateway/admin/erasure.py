"""Removes data for good: by age, by person or chat, and the old key's hold on it."""

import logging
import time
from datetime import UTC, datetime, timedelta

from gateway.admin.settings import RetentionSettings
from gateway.common.clock import now
from gateway.common.keys import new_key
from gateway.common.private_files import write_private
from gateway.inbound.held import dismiss
from gateway.runtime.erasure import erase_chat, erase_user, total_of
from gateway.store.actions import Admin
from gateway.store.database import Store
from gateway.store.erasure import Erased
from gateway.store.retention import LONGEST_DOUBT

# Every daemon waits for each transaction, so a backlog is deleted in short ones. The pause is as long as a connection
# that waits for SQLite's lock sleeps between its tries.
ROWS_AT_A_TIME = 1000
PAUSE_SECONDS = 0.1
log = logging.getLogger(__name__)


def apply_retention(store: Store, settings: RetentionSettings) -> None:
    """Runs its own transactions and pauses between them, so call it from a worker thread."""
    with store.transaction() as tx:
        present = tx.retention.believed_time(reading := now())
    if reading - present > 2 * LONGEST_DOUBT:
        log.warning(
            "The clock is %d days past the last run of retention. In case it is wrong, retention waits a day.",
            (reading - present).days,
        )

    def before(days: int) -> datetime:
        return present - timedelta(days=days) if days else datetime.min.replace(tzinfo=UTC)

    while True:  # a shortened retention, or a long stop, leaves far more than an hour's rows
        with store.transaction() as tx:
            deleted = tx.retention.delete_messages(before(settings.message_days), ROWS_AT_A_TIME)
            if settings.history_days:
                deleted = max(deleted, tx.retention.delete_history(before(settings.history_days), ROWS_AT_A_TIME))
        if deleted < ROWS_AT_A_TIME:
            break
        time.sleep(PAUSE_SECONDS)
    with store.transaction() as tx:
        for message_id in tx.inbox.held_before(before(settings.held_days)):
            dismiss(tx, message_id, "expired")
        tx.pairings.expire()
        tx.actions.expire(before(settings.message_days))
        if settings.value_days:
            tx.retention.delete_values(before(settings.value_days))
        tx.spending.forget_before(before(settings.message_days).date(), today=present.date())
        tx.tallies.expire(present)
        tx.retention.delete_seen_keys(present)
        tx.retention.delete_erased_sends(present)
        tx.retention.delete_empty_conversations(before(settings.message_days))
        tx.directory.expire(before(settings.message_days))
        tx.sessions.expire()
        tx.alerts.expire(before(settings.message_days))
        tx.monthly_counts.expire(before(settings.message_days))
    store.scrub()


def forget_chat(store: Store, channel: str, chat_id: str, by: Admin | None = None) -> Erased:
    with store.transaction() as tx:
        erased = erase_chat(tx, channel, chat_id)
        if by and erased != Erased():
            tx.actions.record(by, f"Erased a chat on {channel}")
    store.scrub(rebuild=True)
    return erased


def forget_user(store: Store, channel: str, user_id: str, by: Admin | None = None) -> Erased:
    """`user_id` may also be the id behind a pseudonym, such as a phone number."""
    with store.transaction() as tx:
        pseudonym = store.keys.pseudonym(channel, user_id)
        erased = total_of(erase_user(tx, channel, user_id), erase_user(tx, channel, pseudonym))
        if by and erased != Erased():
            tx.actions.record(by, f"Erased a user on {channel}")
    store.scrub(rebuild=True)
    return erased


def rotate_key(store: Store, replacement: str | None) -> None:
    """To `replacement`, or else to a new key file. Both keys work in between, so a crash locks nobody out."""
    user_key = store.user_key
    key = replacement or new_key()
    with store.transaction() as tx:
        wrapping = tx.keyring.add(key)
    if replacement is None:
        write_private(user_key.file, f"{key}\n")
    with store.transaction() as tx:
        tx.keyring.keep_only(wrapping)
    if replacement is not None:
        user_key.file.unlink(missing_ok=True)
    store.scrub(rebuild=True)
