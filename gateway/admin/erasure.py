"""Removes data for good: by age, by person or chat, and the old key's hold on it."""

import time
from dataclasses import astuple, replace
from datetime import UTC, datetime, timedelta

from gateway.admin.settings import RetentionSettings
from gateway.common.clock import now
from gateway.common.keys import new_key
from gateway.common.private_files import write_private
from gateway.inbound.held import dismiss
from gateway.runtime.cancel import stop_turn
from gateway.store.actions import Admin
from gateway.store.database import Store
from gateway.store.erasure import Erased

ROWS_AT_A_TIME, PAUSE_SECONDS = 1000, 0.1
"""Every daemon waits for each transaction. One that waits on SQLite asks again only this often."""


def apply_retention(store: Store, settings: RetentionSettings) -> None:
    """It blocks."""

    def before(days: int) -> datetime:
        return now() - timedelta(days=days) if days else datetime.min.replace(tzinfo=UTC)

    while True:  # a shortened retention, or a long stop, leaves far more than an hour's rows
        with store.transaction() as tx:
            messages = tx.erasure.messages_before(before(settings.message_days), ROWS_AT_A_TIME)
            turns = settings.history_days and tx.erasure.history_before(before(settings.history_days), ROWS_AT_A_TIME)
        if max(messages, turns) < ROWS_AT_A_TIME:
            break
        time.sleep(PAUSE_SECONDS)
    with store.transaction() as tx:
        for message_id in tx.inbox.held_before(before(settings.held_days)):
            dismiss(tx, message_id, "expired")
        tx.pairings.expire()
        tx.actions.expire(before(settings.message_days))
        if settings.value_days:
            tx.erasure.values_before(before(settings.value_days))
        tx.spending.forget_before(before(settings.message_days).date())
        tx.erasure.leftovers(before(settings.message_days))
    store.scrub()


def forget_chat(store: Store, channel: str, chat_id: str, by: Admin | None = None) -> Erased:
    with store.transaction() as tx:
        erased = tx.erasure.chat(channel, chat_id)
        erased = replace(erased, labels=tx.spending.forget_chat(channel, chat_id))
        if by and erased != Erased():
            tx.actions.record(by, f"Erased a chat on {channel}")
    store.scrub(rebuild=True)
    return erased


def forget_user(store: Store, channel: str, user_id: str, by: Admin | None = None) -> Erased:
    """`user_id` may also be the id behind a pseudonym, such as a phone number."""
    with store.transaction() as tx:
        erased = []
        for each in (user_id, store.keys.pseudonym(channel, user_id)):
            erased += [tx.erasure.chat(channel, chat_id) for chat_id in tx.erasure.direct_chats(channel, each)]
            leads, theirs = tx.erasure.open_turns(channel, each)
            for lead_id in leads:
                stop_turn(tx, lead_id, because_of=theirs)
            erased.append(tx.erasure.user(channel, each))
            erased.append(Erased(labels=tx.spending.forget_user(channel, each)))
            tx.actions.forget(channel, each)
        total = Erased(*map(sum, zip(*map(astuple, erased), strict=True)))
        if by and total != Erased():
            tx.actions.record(by, f"Erased a user on {channel}")
    store.scrub(rebuild=True)
    return total


def rotate_key(store: Store, replacement: str | None) -> None:
    """To `replacement`, or else to a new key file. Both keys work in between, so a crash locks nobody out."""
    user_key, key = store.user_key, replacement or new_key()
    with store.transaction() as tx:
        wrapping = tx.keyring.add(key)
    if replacement is None:
        write_private(user_key.file, f"{key}\n")
    with store.transaction() as tx:
        tx.keyring.keep_only(wrapping)
    if replacement is not None:
        user_key.file.unlink(missing_ok=True)
    store.scrub(rebuild=True)
