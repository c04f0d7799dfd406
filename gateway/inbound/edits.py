"""Follows the edits and deletions that people make on their platform.

An edit of a message that still waits takes its place. An edit of one that the model has read is queued as an inbox
item of its own; once the conversation's worker has screened it, it replaces the words that later turns read.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from adapters.message import Address, ChatDeletion, Deletion, Message
from gates.decision import Decision
from gates.pipeline import Pipeline
from gates.redaction.marked import Marked
from gates.verdict import Drop
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.envelope import Envelope
from gateway.inbound.admission import has_unread_parts, is_quick
from gateway.inbound.record import (
    act_on_drop,
    facts_about,
    number_values,
    only_admitted,
    queue,
    revise_verdict,
)
from gateway.inbound.screening import MarkedEnclosure, ScreenedMessage, encodable, screen_message
from gateway.runtime.copies import outdate_copies
from gateway.runtime.erasure import erase_chat, erase_message, erase_thread, reword_message
from gateway.store.database import Transaction
from gateway.store.inbox import EDIT_ORIGIN, InboxItem

LATE_MENTION = timedelta(days=1)
"""Well within the time for which a message's key is kept, so that one that was answered is never taken for new."""
_NOT_YET_TAKEN = ("held", "unread", "ready")
_EDIT_SUFFIX = "#edit"
_WITHHELD = MarkedEnclosure(tag="notice", text=Marked("This message was edited, and its new words were withheld."))


def _adds_a_mention(tx: Transaction, edited: Message) -> bool:
    """Whether the message was passed over as talk among others, and is now meant for the bot."""
    is_recent = now() - edited.sent_at < LATE_MENTION
    return edited.mentioned and is_recent and not tx.channels.has_seen(edited.address.channel, edited.key)


def take_edit(tx: Transaction, config: Config, pipeline: Pipeline, edited: Message) -> Message | int | None:
    """Returns a message that is still to be admitted, or else the conversation whose work has changed, if any."""
    edited = encodable(edited)
    outdate_copies(tx, edited.address.channel, edited.key)
    if _adds_a_mention(tx, edited):
        return edited
    item = tx.inbox.by_key(edited.address.channel, edited.key)
    if item and (item.state in _NOT_YET_TAKEN or _waits_for_a_transcript(item) or _waits_out_an_outage(tx, item)):
        replace_waiting(tx, config, pipeline, item, edited)
        return item.conversation_id
    stored = tx.message_erasure.find(tx.keys.digest(edited.address.channel, edited.key))
    return _queue_edit(tx, edited) if any(each.lead_ids for each in stored) else None


def take_deletion(tx: Transaction, deletion: Deletion) -> InboxItem | None:
    """Erases the message with all that was made from it. Returns its inbox item, if it still had one."""
    item = tx.inbox.by_key(deletion.channel, deletion.key)
    if erase_message(tx, deletion.channel, deletion.key):
        erase_message(tx, deletion.channel, deletion.key + _EDIT_SUFFIX)
    if item:
        # A verdict without text explains why no answer came, and still counts against the sender's rate.
        message_id = tx.verdicts.add(replace(item.original, key=""), only_admitted(item.decision), None)
        tx.inbox.close([message_id], "deleted")
    return item


def take_chat_deletion(tx: Transaction, deletion: ChatDeletion) -> list[int]:
    """Erases a thread or a whole chat. Returns the conversations in which a turn may be running."""
    address = Address(channel=deletion.channel, chat_id=deletion.chat_id, thread_id=deletion.thread_id)
    conversation_ids = tx.conversations.in_thread_or_chat(address)
    if deletion.thread_id:
        erase_thread(tx, deletion.channel, deletion.chat_id, deletion.thread_id)
    else:
        erase_chat(tx, deletion.channel, deletion.chat_id)
    tx.request_scrub()
    return conversation_ids


def apply_edit(tx: Transaction, config: Config, item: InboxItem, screened: ScreenedMessage, began: datetime) -> None:
    """Ends an edit's inbox item. If the gates stop the new words, the old ones go all the same."""
    revise_verdict(tx, item, screened.decision, None, began)
    tx.inbox.close([item.id], "dropped" if screened.stop else "answered")
    message = replace(item.original, key=item.original.key.removesuffix(_EDIT_SUFFIX))
    channel = message.address.channel
    if screened.stop:
        screened = replace(screened, texts=(), enclosures=(_WITHHELD,), file_names=(), stop=None)
        message = replace(message, attachments=())
    stored = tx.message_erasure.find(tx.keys.digest(channel, message.key))
    envelope = number_values(tx, config, replace(screened, original=message)) if stored else None
    if envelope is None:
        return
    if old := stored[0].envelope:
        if _words_of(old) == _words_of(envelope):  # as when a platform only adds a link's preview
            return
        quotes = tuple(each for each in old.enclosures if each.tag == "quoted")
        edited = replace(old.message, text=envelope.message.text, attachments=envelope.message.attachments)
        envelope = replace(envelope, message=edited, enclosures=quotes + envelope.enclosures, agent=old.agent)
    reword_message(tx, channel, message.key, envelope)


def _waits_for_a_transcript(item: InboxItem) -> bool:
    return item.state == "parked" and item.progress_id is None


def _waits_out_an_outage(tx: Transaction, item: InboxItem) -> bool:
    """Its turn has saved nothing, so the next try builds it afresh from the inbox."""
    return item.state == "taken" and not item.progress_id and tx.delays.is_paused(item.conversation_id)


def replace_waiting(tx: Transaction, config: Config, pipeline: Pipeline, item: InboxItem, edited: Message) -> None:
    began = now()
    message = replace(
        item.original,
        text=edited.text,
        quotes=edited.quotes,
        attachments=edited.attachments,
        mentions=edited.mentions,
        mentioned=item.original.mentioned or edited.mentioned,
        to_someone_else=edited.to_someone_else,
        may_continue=edited.may_continue,
    )
    tx.inbox.forget_waivers(item.id)  # an admin released other words than these
    tx.request_scrub()
    if not is_quick(pipeline, message) or has_unread_parts(tx, item.conversation_id, message, item.id):
        decision = item.decision if item.is_still_held else only_admitted(item.decision)
        tx.verdicts.revise(item.id, decision, None, None)
        tx.inbox.change(item.id, "unread", message)
        return
    facts = replace(facts_about(tx, item), waived=frozenset(), known=tx.vault.known(message.address))
    screened = screen_message(pipeline, message, facts, "admitted_message")
    revise_verdict(tx, item, screened.decision, number_values(tx, config, screened), began)
    if isinstance(screened.stop, Drop):
        act_on_drop(tx, config, message, item.id, screened.stop)
    else:
        queue(tx, config, screened, item.id, item.conversation_id, item)


def _queue_edit(tx: Transaction, edited: Message) -> int:
    """Of several edits in a row, only the last is screened."""
    message = replace(edited, key=edited.key + _EDIT_SUFFIX, quotes=())
    if earlier := tx.inbox.by_key(message.address.channel, message.key):
        tx.inbox.change(earlier.id, "unread", message)
        return earlier.conversation_id
    conversation_id = tx.conversations.open(message.address, message.sender.id)
    message_id = tx.verdicts.add(message, Decision(action="pass"), None, origin=EDIT_ORIGIN)
    tx.inbox.add(message_id, conversation_id, "unread", message)
    return conversation_id


def _words_of(envelope: Envelope) -> list[str]:
    return [envelope.message.text, *(each.text for each in envelope.enclosures if each.tag == "attachment")]
