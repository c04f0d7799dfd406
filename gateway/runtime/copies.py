"""Erases the copies of a message that other messages brought in: quotes, and what a tool read in a chat's history."""

from dataclasses import replace

from gateway.runtime.cancel import stop_turn, tell_of_unsent
from gateway.store.copies import Holder
from gateway.store.database import Transaction
from gateway.store.message_erasure import Footprint


def erase_copies(tx: Transaction, digest: bytes) -> bool:
    """`digest` names a message, a person, a chat or a thread, as in the table of copies. False if there are none.

    A quote is cut out. A turn that read more than a quote goes whole, since its answer may repeat what it read.
    """
    holders = tx.copies.holders(digest)
    for holder in holders:
        _drop_waiting_quote(tx, holder, digest)
        for message in tx.message_erasure.find_by_id(holder.message_id):
            is_cut_out = holder.is_quote and tx.message_erasure.remove_quote(message, digest)
            # A running turn would store its own copy when it ends.
            if not is_cut_out or _is_running(tx, message):
                for lead_id in tx.message_erasure.open_turns(message).lead_ids:
                    stop_turn(tx, lead_id, because_of=())
            if not is_cut_out:
                _erase_turns(tx, message)
    if holders:
        tx.copies.drop(digest)
        tx.request_scrub()
    return bool(holders)


def outdate_copies(tx: Transaction, channel: str, key: str) -> None:
    """For a message that was edited. Its old words go, and the answers stay, as they do in the chat.

    An unfinished turn is not stopped for a corrected typo. It keeps its copy, which a deletion still finds.
    """
    holders = tx.copies.holders(digest := tx.keys.digest(channel, key))
    for holder in holders:
        for message in tx.message_erasure.find_by_id(holder.message_id):
            if tx.message_erasure.open_turns(message).message_ids:
                continue
            erasure = tx.message_erasure
            if not (erasure.remove_quote(message, digest) if holder.is_quote else erasure.remove_read_chats(message)):
                _erase_turns(tx, message)
            tx.copies.drop_quote(holder.message_id, digest)  # so that its new words count as missed
    if holders:
        tx.erasure.record("message", digest)
        tx.request_scrub()


def _erase_turns(tx: Transaction, message: Footprint) -> None:
    tell_of_unsent(tx, tx.message_erasure.held_answers(message))
    tx.message_erasure.erase_turns(message)


def _is_running(tx: Transaction, message: Footprint) -> bool:
    item = tx.inbox.get(message.id)
    return item is not None and item.state == "taken"


def _drop_waiting_quote(tx: Transaction, holder: Holder, digest: bytes) -> None:
    """A held message keeps its quotes raw, to be screened again after its release."""
    if (item := tx.inbox.get(holder.message_id)) and item.original.quotes:
        channel = item.original.address.channel
        quotes = tuple(each for each in item.original.quotes if tx.keys.digest(channel, each.key) != digest)
        tx.inbox.change(item.id, item.state, replace(item.original, quotes=quotes))
