"""Writes what the gates decided: the placeholders, the verdict, the inbox row, and any word to the sender."""

from dataclasses import replace
from functools import partial

from adapters.message import Message
from gates.verdict import Drop, Hold
from gateway.admins import tell_admins
from gateway.config.model import Config
from gateway.envelope import Envelope
from gateway.screening import Screened
from gateway.store.database import Transaction
from gateway.store.inbox import Entry

HELD = "Your message is waiting for an admin to look at it."
PAIRING = (
    "I do not know you yet. To be let in, give an admin the code {code} within an hour. "
    "They approve it with: gatehouse pair approve {code}"
)
_DOOR = ("addressed", "access", "rate")


def record(
    tx: Transaction, config: Config, screened: Screened, entry: Entry | None = None
) -> tuple[int, Envelope | None]:
    """Stores the verdict on a new message, or in place of the earlier one on `entry`. Returns the message's id."""
    number = partial(tx.vault.number, screened.original.address, keep=screened.stop is None)
    envelope = screened.envelope(lambda user_id: partial(number, user_id), config.context.characters)
    if entry is None:
        return tx.verdicts.add(screened.original, screened.decision, envelope), envelope
    at_the_door = tuple(step for step in entry.decision.steps if step.gate in _DOOR and step.part == "message")
    tx.verdicts.revise(entry.id, replace(screened.decision, steps=at_the_door + screened.decision.steps), envelope)
    return entry.id, envelope


def place(tx: Transaction, config: Config, screened: Screened, message_id: int, *, read: bool = False) -> int | None:
    """Acts on the verdict. Returns the conversation, unless there is nothing to do or to send there."""
    message, stop = screened.original, screened.stop
    if isinstance(stop, Drop):
        tx.inbox.close([message_id], "dropped")
        return _answer_drop(tx, config, message, message_id, stop)
    conversation_id = tx.conversations.open(message.address, message.sender.id, joining=message.sent_at)
    if isinstance(stop, Hold):
        tx.inbox.put(message_id, conversation_id, "held", message)
        tx.outbox.tell(conversation_id, message.address, stop.reply or HELD, about=message_id)
        news = f"Message {message_id} on {message.address.channel} is held: {stop.reason}. See: gatehouse held"
        tell_admins(tx, config, news)
    elif not read and (message.attachments or joins_a_thread(tx, message)):
        tx.inbox.put(message_id, conversation_id, "unread", message)
    else:
        tx.inbox.put(
            message_id, conversation_id, "ready", replace(message, text="", quotes=(), attachments=screened.images)
        )
    return conversation_id


def joins_a_thread(tx: Transaction, message: Message) -> bool:
    """Whether it is the first that the bot has read of a thread that began without it."""
    address = message.address
    return address.thread_id not in ("", message.id) and tx.conversations.joined_at(address) == message.sent_at


def _answer_drop(tx: Transaction, config: Config, message: Message, message_id: int, drop: Drop) -> int | None:
    address, user_id, reply = message.address, message.sender.id, drop.reply
    pairing = drop.offer_pairing and tx.pairings.may_request(address.channel, user_id)
    if not (reply or pairing):
        return None
    conversation_id = tx.conversations.open(address, user_id)
    if pairing:
        reply = PAIRING.format(code=tx.pairings.request(address.channel, user_id, conversation_id))
        tell_admins(tx, config, f"{address.channel}:{user_id} asks to be let in. See: gatehouse pair")
    tx.outbox.tell(conversation_id, address, reply, about=message_id)
    return conversation_id
