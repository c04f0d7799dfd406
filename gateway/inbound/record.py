"""Writes what the gates decided: the placeholders, the verdict, the inbox row, and any word to the sender."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from adapters.message import Message
from gates.verdict import Drop, Facts, Hold
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.envelope import Envelope
from gateway.inbound.screening import Screened
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem, State

HELD = "Your message is waiting for an admin to look at it."
PAIRING = (
    "I do not know you yet. To be let in, give an admin the code {code} within an hour. "
    "They approve it with: gatehouse pair approve {code}"
)
_DOOR = ("addressed", "rate")  # asked only once


def record(
    tx: Transaction,
    config: Config,
    screened: Screened,
    entry: InboxItem | None = None,
    *,
    began: datetime | None = None,
) -> tuple[int, Envelope | None]:
    """Stores the verdict on a new message, or in place of the earlier one on `entry`. Returns the message's id."""
    fill = partial(screened.envelope, quote_limit=config.context.characters)
    envelope = tx.vault.numbered(screened.original.address, fill, keep=screened.stop is None)
    if entry is None:
        return tx.verdicts.add(screened.original, screened.decision, envelope, arrived=began), envelope
    tx.traces.judged_again(entry.id, screened.decision, began or now())
    if envelope and entry.delegation:
        envelope = replace(envelope, origin=entry.delegation.origin, by=entry.delegation.by)
    steps = list(screened.decision.steps)
    for index, step in enumerate(entry.decision.steps):
        if step.gate in _DOOR and step.part == "message":
            steps.insert(index, step)
    tx.verdicts.revise(entry.id, replace(screened.decision, steps=tuple(steps)), envelope, entry.delegation)
    return entry.id, envelope


def place(
    tx: Transaction,
    config: Config,
    screened: Screened,
    message_id: int,
    *,
    was: State | None = None,
    read: bool = False,
) -> int | None:
    """Acts on the verdict; `was` is the state of a message that has had one before.

    Returns the conversation, unless there is nothing to do or to send there.
    """
    message, stop = screened.original, screened.stop
    if isinstance(stop, Drop):
        tx.inbox.close([message_id], "dropped")
        return _answer_drop(tx, config, message, message_id, replace(stop, offer_pairing=False) if was else stop)
    conversation_id = tx.conversations.open(message.address, message.sender.id, joining=message.sent_at)
    put = partial(tx.inbox.change, message_id) if was else partial(tx.inbox.add, message_id, conversation_id)
    if isinstance(stop, Hold):
        put("held", message)
        if was != "held":
            tx.outbox.tell(conversation_id, message.address, stop.reply or HELD, about=message_id)
            news = f"Message {message_id} on {message.address.channel} is held: {stop.reason}. See: gatehouse held"
            alert_admins(tx, config, news)
    elif not read and (message.attachments or joins_a_thread(tx, conversation_id, message, message_id)):
        put("unread", message)
    else:
        put("ready", replace(message, text="", quotes=(), attachments=screened.images))
    return conversation_id


def joins_a_thread(tx: Transaction, conversation_id: int, message: Message, message_id: int) -> bool:
    """Whether it is the first that the model will have read of a thread that began without it."""
    return message.address.thread_id not in ("", message.id) and tx.conversations.begins_with(
        conversation_id, message_id
    )


def facts_about(tx: Transaction, entry: InboxItem) -> Facts:
    """For a message that meets the gates again."""
    address, sender = entry.original.address, entry.original.sender
    paired, known = tx.pairings.is_paired(address.channel, sender.id), tx.vault.known(address)
    return Facts(paired=paired, waived=entry.waived, ours=entry.delegation is not None, known=known)


def _answer_drop(tx: Transaction, config: Config, message: Message, message_id: int, drop: Drop) -> int | None:
    address, user_id, reply = message.address, message.sender.id, drop.reply
    pairing = drop.offer_pairing and tx.pairings.may_request(address.channel, user_id)
    if not (reply or pairing):
        return None
    conversation_id = tx.conversations.open(address, user_id)
    if pairing:
        reply = PAIRING.format(code=tx.pairings.request(address.channel, user_id, conversation_id))
        alert_admins(tx, config, f"{address.channel}:{user_id} asks to be let in. See: gatehouse pair")
    tx.outbox.tell(conversation_id, address, reply, about=message_id)
    return conversation_id
