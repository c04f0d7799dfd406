"""A message with what became of it, as its sender may see it."""

from dataclasses import dataclass

from gates.redaction.placeholders import placeholders_in
from gateway.outbound.render import MakeDocument, shown
from gateway.store.database import Transaction
from gateway.store.outbox import Reply
from gateway.store.verdicts import MessageRecord

WAITING = ("unread", "ready", "taken", "command")


@dataclass(frozen=True)
class Exchange:
    record: MessageRecord
    replies: list[tuple[Reply, MakeDocument]]
    """With the answer to its turn, which may have taken other messages too."""
    values: dict[str, str]
    """What the placeholders in its own text stand for, where that was kept."""

    @property
    def status(self) -> str:
        """`held` covers whatever waits for a person."""
        state = self.record.state
        return "waiting" if state in WAITING else "held" if state == "parked" else state


def read_exchange(tx: Transaction, message_id: int) -> Exchange | None:
    if (record := tx.verdicts.get(message_id)) is None:
        return None
    address, message = record.address, record.envelope and record.envelope.message
    texts = [message.text, *(each.name for each in message.attachments)] if message else []
    values = tx.vault.values(address, (each for text in texts for each in placeholders_in(text)))
    replies = tx.outbox.replies_to(record.id, record.turn_id)
    return Exchange(
        record,
        [(each, shown(tx, each)[0]) for each in replies],
        {f"[{kind}_{number}]": value for (kind, number), value in values.items()},
    )
