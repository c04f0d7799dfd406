"""Ends messages that are waiting or in a turn, with all that is open on their behalf."""

from collections.abc import Collection

from gateway.store.database import Transaction

TAKEN_ALONG = "I have dropped this request along with another message in it. Please send it again if it still stands."


def stop_messages(tx: Transaction, ids: Collection[int]) -> None:
    """A turn that is running finds its messages gone, and leaves nothing."""
    if awaited := tx.tasks.awaited_by(ids):
        stop_messages(tx, awaited)
    tx.calls.abandon(ids)
    tx.outbox.cut_drafts_short(ids)
    tx.inbox.close(ids, "stopped")


def stop_turn(tx: Transaction, lead_id: int, *, because_of: Collection[int]) -> None:
    """Whoever else has a message in it is told."""
    entries = tx.inbox.of_turn(lead_id)
    stop_messages(tx, [entry.id for entry in entries])
    if others := [entry for entry in entries if entry.id not in because_of]:
        tx.outbox.tell(others[-1].conversation_id, others[-1].original.address, TAKEN_ALONG)
