"""A message with what became of it, as its sender may see it."""

from dataclasses import dataclass

from adapters.message import Message
from gates.redaction.placeholders import placeholders_in
from gateway.outbound.render import Rendering, rendering_of
from gateway.store.database import Transaction
from gateway.store.outbox import Reply
from gateway.store.timeline import FileEntry
from gateway.store.verdicts import MADE_IN_TURNS, MessageRecord

WAITING = ("unread", "ready", "taken", "command")
_SHOWN = ("waiting", "sent", "failed")


@dataclass(frozen=True)
class Exchange:
    record: MessageRecord
    replies: list[tuple[Reply, Rendering]]
    """They include the answer to its turn, which may have taken other messages too, but no draft."""
    values: dict[str, str]
    """What the placeholders in its own text stand for, where that was kept."""
    files: list[FileEntry]
    """Those that its replies carry."""
    has_held_reply: bool = False

    @property
    def status(self) -> str:
        """`held` covers whatever waits for a person."""
        if self.record.state in WAITING:
            return "waiting"
        return "held" if self.record.state == "parked" or self.has_held_reply else self.record.state

    @property
    def message(self) -> Message | None:
        """Redacted. None if it has not been screened yet, or if its text was not kept."""
        return self.record.envelope.message if self.record.envelope else None


def read_exchange(tx: Transaction, message_id: int) -> Exchange | None:
    record = tx.verdicts.get(message_id)
    if record is None or record.origin in MADE_IN_TURNS:  # their text may have been withheld
        return None
    message = record.envelope and record.envelope.message
    texts = [message.text, *(each.name for each in message.attachments)] if message else []
    values = tx.vault.values(record.address, (each for text in texts for each in placeholders_in(text)))
    # What the agent posted elsewhere because of this message is for other readers, and holds their chat's values.
    here = (record.address.channel, record.address.chat_id)
    replies = [
        each for each in tx.outbox.replies_to(record.id, record.turn_id) if each.chat == here and each.state in _SHOWN
    ]
    return Exchange(
        record,
        [(each, rendering_of(tx, each)) for each in replies if each.text],
        {f"[{kind}_{number}]": value for (kind, number), value in values.items()},
        tx.timeline.files([each.id for each in replies if each.attachment_count]),
        has_held_reply=tx.held_replies.any_for(record.id, record.turn_id),
    )
