"""What becomes of a held message: an admin releases or discards it, or it expires."""

from typing import Literal

from gateway.common.errors import GatehouseError
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem

_NOTICES = {
    "discarded": "An admin has looked at your held message, and it will not be answered.",
    "expired": "No admin looked at your held message in time, so it will not be answered.",
}


def release(tx: Transaction, message_id: int) -> None:
    """The daemon's next sweep takes it through the gates again, past the one that held it."""
    tx.inbox.release(_held(tx, message_id))


def dismiss(tx: Transaction, message_id: int, outcome: Literal["discarded", "expired"]) -> None:
    entry = _held(tx, message_id)
    tx.inbox.close([message_id], outcome)
    tx.outbox.tell(entry.conversation_id, entry.original.address, _NOTICES[outcome], about=message_id)


def _held(tx: Transaction, message_id: int) -> InboxItem:
    entry = tx.inbox.get(message_id)
    if entry is None or entry.state != "held":
        raise GatehouseError(f"Message {message_id} is not held. `gatehouse held` lists those that are.")
    return entry
