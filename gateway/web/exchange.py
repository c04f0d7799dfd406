"""A message with what became of it, as its sender may see it."""

from dataclasses import dataclass

from adapters.message import Message
from gates.redaction.placeholders import placeholders_in
from gateway.outbound.render import Rendering, rendering_of
from gateway.store.database import Transaction
from gateway.store.outbox import Reply
from gateway.store.verdicts import MessageRecord

WAITING = ("unread", "ready", "taken", "command")


@dataclass(frozen=True)
class Exchange:
    record: MessageRecord
    replies: list[tuple[Reply, Rendering]]
    """They include the answer to its turn, which may have taken other messages too, but no draft."""
    values: dict[str, str]
    """What the placeholders in its own text stand for, where that was kept."""

    @property
    def status(self) -> str:
        """`held` covers whatever waits for a person."""
        if self.record.state in WAITING:
            return "waiting"
        return "held" if self.record.state == "parked" else self.record.state

    @property
    def message(self) -> Message | None:
        """Redacted. None if it has not been screened yet, or if its text was not kept."""
        return self.record.envelope.message if self.record.envelope else None


def read_exchange(tx: Transaction, message_id: int) -> Exchange | None:
    if (record := tx.verdicts.get(message_id)) is None:
        return None
    message = record.envelope and record.envelope.message
    texts = [message.text, *(each.name for each in message.attachments)] if message else []
    values = tx.vault.values(record.address, (each for text in texts for each in placeholders_in(text)))
    replies = tx.outbox.replies_to(record.id, record.turn_id)
    return Exchange(
        record,
        [(each, rendering_of(tx, each)) for each in replies if each.state != "draft"],
        {f"[{kind}_{number}]": value for (kind, number), value in values.items()},
    )
