"""Erases a message, a chat or a person within one transaction, after stopping the turns that hold their words.

Each erasure is recorded as a keyed hash, so that the restore of an older backup can repeat it.
"""

from dataclasses import astuple, replace

from adapters.message import Address
from gateway.domain.envelope import Envelope
from gateway.runtime.cancel import stop_turn, tell_of_unsent
from gateway.runtime.copies import erase_copies
from gateway.store.database import Transaction
from gateway.store.erasure import Erased, OpenTurns
from gateway.store.message_erasure import Footprint


def erase_message(tx: Transaction, channel: str, key: str) -> bool:
    """With all that was made from it. False if nothing is stored of it."""
    return _erase_by_digest(tx, tx.keys.digest(channel, key))


def erase_thread(tx: Transaction, channel: str, chat_id: str, thread_id: str) -> None:
    """Each of its messages, as `erase_message` would."""
    thread = Address(channel=channel, chat_id=chat_id, thread_id=thread_id)
    for digest in (*tx.message_erasure.digests_in_thread(thread), tx.copies.thread_digest(thread)):
        _erase_by_digest(tx, digest)


def _erase_by_digest(tx: Transaction, digest: bytes) -> bool:
    had_copies = erase_copies(tx, digest)
    if not (found := tx.message_erasure.find(digest)) and not had_copies:
        return False
    for message in found:
        erase_footprint(tx, message)
    tx.erasure.record("message", digest)
    return True


def erase_footprint(tx: Transaction, message: Footprint) -> None:
    _stop(tx, tx.message_erasure.open_turns(message))
    tell_of_unsent(tx, tx.message_erasure.unsent_answers(message))
    tx.verdicts.keep_place_in_rate_limit(message.id)
    tx.message_erasure.erase(message)
    tx.request_scrub()


def reword_message(tx: Transaction, channel: str, key: str, envelope: Envelope) -> bool:
    """Gives a message whose turn has ended or is parked the words of its edit. False if nothing is stored of it."""
    digest = tx.keys.digest(channel, key)
    if not (found := [each for each in tx.message_erasure.find(digest) if not each.is_edit]):
        return False
    for message in found:
        tx.message_erasure.reword(message, envelope)
    tx.erasure.record("message", digest)
    tx.request_scrub()
    return True


def erase_chat(tx: Transaction, channel: str, chat_id: str) -> Erased:
    erased = tx.erasure.chat(channel, chat_id)
    erase_copies(tx, tx.keys.digest(channel, chat_id))
    tx.directory.forget("chat", channel, chat_id)
    tx.erasure.record("chat", tx.keys.digest(channel, chat_id))
    tx.request_scrub()
    return replace(erased, labels=tx.spending.forget_chat(channel, chat_id))


def erase_user(tx: Transaction, channel: str, user_id: str, *, keep_spending: bool = False) -> Erased:
    """`keep_spending` is for people who erase their own data, which must not give them a fresh budget."""
    parts = [tx.erasure.chat(channel, chat_id) for chat_id in tx.erasure.direct_chats(channel, user_id)]
    _stop(tx, tx.erasure.open_turns(channel, user_id))
    tell_of_unsent(tx, tx.erasure.unsent_answers(channel, user_id))
    parts.append(tx.erasure.user(channel, user_id))
    erase_copies(tx, tx.keys.digest(channel, user_id))
    if not keep_spending:
        parts.append(Erased(labels=tx.spending.forget_user(channel, user_id)))
    tx.directory.forget("person", channel, user_id)
    tx.redaction_examples.forget_user(channel, user_id)
    tx.actions.forget(channel, user_id)
    tx.erasure.record("user", tx.keys.digest(channel, user_id))
    return total_of(*parts)


def total_of(*parts: Erased) -> Erased:
    return Erased(*map(sum, zip(*map(astuple, parts), strict=True)))


def _stop(tx: Transaction, turns: OpenTurns) -> None:
    for lead_id in turns.lead_ids:
        stop_turn(tx, lead_id, because_of=turns.message_ids)
