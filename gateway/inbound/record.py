"""Writes what the gates decided: the placeholders, the verdict, the inbox row, and any notice to the sender."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from adapters.message import Message
from gates.decision import Decision
from gates.verdict import Drop, Facts, Hold
from gateway.config.model import Config
from gateway.domain.addressing import is_for_a_colleague
from gateway.domain.envelope import Envelope
from gateway.domain.notices import admission, reading
from gateway.domain.notices.catalogue import Notice, all_sentences
from gateway.domain.notices.general import CUSTOM
from gateway.domain.outbound import OutboundMessage
from gateway.inbound.screening import ScreenedMessage
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem, State

_ASKED_ONCE = ("addressed", "rate")
_ADMISSION_GATES = ("access", "size", *_ASKED_ONCE)


def number_values(tx: Transaction, config: Config, screened: ScreenedMessage) -> Envelope | None:
    """Stores the message's values in the vault, and returns the message with their placeholders."""
    fill = partial(screened.envelope, quote_limit=config.context.characters)
    return tx.vault.numbered(screened.original.address, fill, keep=screened.stop is None)


def revise_verdict(
    tx: Transaction, item: InboxItem, decision: Decision, envelope: Envelope | None, began: datetime
) -> None:
    """Stores a new verdict in place of the earlier one."""
    tx.traces.judged_again(item.id, decision, began)
    if envelope and item.delegation:
        envelope = replace(envelope, origin=item.delegation.origin, by=item.delegation.by)
    steps = list(decision.steps)
    for index, step in enumerate(item.decision.steps):
        if step.gate in _ASKED_ONCE and step.part == "message":
            steps.insert(index, step)
    tx.verdicts.revise(item.id, replace(decision, steps=tuple(steps)), envelope, item.delegation)


def only_admitted(decision: Decision) -> Decision:
    """The verdict on a message whose content is still to be screened."""
    steps = (step for step in decision.steps if step.gate in _ADMISSION_GATES and step.part == "message")
    return Decision(action="pass", steps=tuple(steps))


def act_on_drop(
    tx: Transaction, config: Config, message: Message, message_id: int, drop: Drop, *, may_pair: bool = False
) -> None:
    tx.inbox.close([message_id], "dropped")
    address = message.address
    user_id = message.sender.id
    if may_pair and drop.offer_pairing and tx.pairings.may_request(address.channel, user_id):
        conversation_id = tx.conversations.open(address, user_id)
        code = tx.pairings.request(address.channel, user_id, conversation_id)
        user = f"{address.channel}:{user_id}"
        alert_admins(tx, config, admission.PAIRING_ALERT(user=user), about_user=user)
        notify_sender(tx, conversation_id, message, message_id, admission.PAIRING_CODE(code=code))
    elif notice := _reply_of(drop):
        notify_sender(tx, tx.conversations.open(address, user_id), message, message_id, notice)


def queue(
    tx: Transaction,
    config: Config,
    screened: ScreenedMessage,
    message_id: int,
    conversation_id: int,
    item: InboxItem | None = None,
) -> None:
    """Leaves a message that is fully screened, and not dropped, ready or held. `item` is its inbox row, if any."""
    message = screened.original
    tx.copies.note_quotes(conversation_id, message_id, message.address.channel, (each.key for each in message.quotes))
    state: State = "held" if screened.stop else "ready"
    # A held message keeps its raw text, encrypted, to be screened again after its release.
    kept = message if screened.stop else replace(message, text="", quotes=(), attachments=screened.images)
    if item:
        tx.inbox.change(message_id, state, kept)
    else:
        tx.inbox.add(message_id, conversation_id, state, kept)
    if not screened.stop:
        if omissions := _omissions(screened, config.context.characters):
            notify_sender(tx, conversation_id, message, message_id, reading.LINES(lines=omissions))
    elif not (item and item.is_still_held):
        notify_sender(tx, conversation_id, message, message_id, _reply_of(screened.stop) or admission.HELD())
        channel = message.address.channel
        alert = admission.HELD_ALERT(message_id=message_id, channel=channel, reason=screened.stop.reason)
        alert_admins(tx, config, alert)


def notify_sender(tx: Transaction, conversation_id: int, message: Message, message_id: int, notice: Notice) -> None:
    if not is_for_a_colleague(message):
        language = message.sender.language
        tx.outbox.enqueue(
            OutboundMessage(conversation_id, message.address, notice, about=message_id, language=language)
        )


def joins_a_thread(tx: Transaction, conversation_id: int, message: Message, message_id: int | None = None) -> bool:
    """Whether it is the first that the model will have read of a thread that began without it."""
    is_reply_in_thread = message.address.thread_id not in ("", message.id)
    return is_reply_in_thread and tx.conversations.begins_with(conversation_id, message_id)


def facts_about(tx: Transaction, item: InboxItem) -> Facts:
    """For a message that meets the gates again. The caller adds the chat's known values."""
    paired = tx.pairings.is_paired(item.original.address.channel, item.original.sender.id)
    return Facts(paired=paired, waived=item.waived, ours=item.delegation is not None)


def _reply_of(stop: Hold | Drop) -> Notice | None:
    if isinstance(stop, Drop) and stop.notice:
        return all_sentences()[stop.notice.key](**stop.notice.parameters)
    return CUSTOM(text=stop.reply) if stop.reply else None


def _omissions(screened: ScreenedMessage, quote_limit: int) -> list[Notice]:
    """The model learns of a quote that was cut or withheld from the envelope."""
    omissions = list(screened.omissions)
    if screened.withheld_quotes:
        omissions.append(reading.QUOTES_WITHHELD(count=screened.withheld_quotes))
    if cut := sum(each.tag == "quoted" and len(each.text.text) > quote_limit for each in screened.enclosures):
        omissions.append(reading.QUOTES_CUT(count=cut, limit=quote_limit))
    return omissions
