"""What becomes of a held message: an admin releases or discards it, or it expires."""

from typing import Literal

from gateway.common.errors import GatehouseError
from gateway.domain.notices.admission import DISCARDED, EXPIRED
from gateway.domain.outbound import OutboundMessage
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem

_NOTICES = {"discarded": DISCARDED, "expired": EXPIRED}


def release(tx: Transaction, message_id: int) -> None:
    """The daemon's next sweep takes it through the gates again, past the one that held it."""
    tx.inbox.release(_held(tx, message_id))


def dismiss(tx: Transaction, message_id: int, outcome: Literal["discarded", "expired"]) -> None:
    item = _held(tx, message_id)
    tx.inbox.close([message_id], outcome)
    notice = _NOTICES[outcome]()
    tx.outbox.enqueue(OutboundMessage(item.conversation_id, item.original.address, notice, about=message_id))


def _held(tx: Transaction, message_id: int) -> InboxItem:
    item = tx.inbox.get(message_id)
    if item is None or item.state != "held":
        raise GatehouseError(f"Message {message_id} is not held. `gatehouse held` lists those that are.")
    return item
