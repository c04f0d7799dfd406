"""What becomes of a held message, reply or tool's result: an admin releases or discards it, or it expires."""

from dataclasses import replace
from typing import Literal

from gates.decision import Decision
from gateway.common.errors import GatehouseError
from gateway.domain.notices import admission, replies
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.held_results import resume_call
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem

_NOTICES = {"discarded": admission.DISCARDED, "expired": admission.EXPIRED}
_REPLY_NOTICES = {"discarded": replies.DISCARDED, "expired": replies.EXPIRED}


def release(tx: Transaction, message_id: int) -> None:
    """The daemon's next sweep sends a reply, and takes a message through the gates again, past the one that held it."""
    item = held_item(tx, message_id)
    if item.is_reply:
        release_reply(tx, item)
    elif item.is_result:
        _release_result(tx, item)
    else:
        tx.inbox.release(item)


def release_reply(tx: Transaction, item: InboxItem, edited: str | None = None) -> None:
    """`edited` must have been screened. The history gets it too, so that the model knows what was said."""
    if (reply := tx.held_replies.of_verdict(item.id)) is None:
        raise GatehouseError(f"Reply {item.id} was erased with the chat that it was meant for. Discard it.")
    text = reply.text if edited is None else edited
    tx.held_replies.release(reply, text)
    if text != reply.text and reply.turn_id:
        tx.history.reword_answer(reply.turn_id, reply.text, text)
    tx.verdicts.mark_released(item.id, _released(item.decision, is_edited=text != reply.text))
    tx.inbox.close([item.id], "answered")


def _release_result(tx: Transaction, item: InboxItem) -> None:
    if not resume_call(tx, item, released=True):
        raise GatehouseError(f"The turn that waited for result {item.id} has ended. Discard it.")
    tx.verdicts.mark_released(item.id, _released(item.decision, is_edited=False))
    tx.inbox.close([item.id], "answered")


def dismiss(tx: Transaction, message_id: int, outcome: Literal["discarded", "expired"]) -> None:
    item = held_item(tx, message_id)
    if item.is_result:  # the turn goes on, and its answer tells the sender
        resume_call(tx, item, released=False)
        tx.inbox.close([message_id], outcome)
        return
    told = OutboundMessage(item.conversation_id, item.original.address, _NOTICES[outcome](), about=message_id)
    if item.is_reply:
        told = replace(told, body=_REPLY_NOTICES[outcome]())
    if item.is_reply and (reply := tx.held_replies.of_verdict(message_id)):
        tx.held_replies.discard(reply)
        told = replace(told, about=reply.message_id, turn_id=reply.turn_id)
    tx.inbox.close([message_id], outcome)
    tx.outbox.enqueue(told)


def held_item(tx: Transaction, message_id: int) -> InboxItem:
    item = tx.inbox.get(message_id)
    if item is None or item.state != "held":
        raise GatehouseError(f"Message {message_id} is not held. `gatehouse held` lists those that are.")
    return item


def _released(decision: Decision, *, is_edited: bool) -> Decision:
    how = "edited and released" if is_edited else "released"
    reason = f"{how} by an admin after a hold: {decision.reason}"
    steps = (
        replace(step, action="pass", reason=reason, released=True) if step.gate == decision.gate else step
        for step in decision.steps
    )
    return Decision(action="rewrite" if is_edited else "pass", steps=tuple(steps), findings=decision.findings)
