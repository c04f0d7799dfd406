"""What an admin can do about the things that wait for one. The console and the commands both call these.

Each records the action under the admin's name in the same transaction, and returns what to tell them.
"""

import re
from typing import Literal

from gateway.common.errors import GatehouseError
from gateway.domain.notices.admin import WELCOME
from gateway.domain.outbound import OutboundMessage
from gateway.inbound import approvals, held
from gateway.store.actions import Admin
from gateway.store.database import Transaction
from gateway.store.outbox import Reply


def approve_pairing(tx: Transaction, by: Admin, code: str) -> str:
    if (pairing := tx.pairings.approve(re.sub(r"[\W_]", "", code).upper())) is None:
        raise GatehouseError("No such code is waiting. A code lasts an hour; after that, a new DM brings a new one.")
    address = tx.conversations.address(pairing.conversation_id)
    tx.outbox.enqueue(OutboundMessage(pairing.conversation_id, address, WELCOME()))
    tx.actions.record(by, "Approved a pairing", channel=pairing.channel, user_id=pairing.user_id)
    return f"{pairing.channel}:{pairing.user_id} is let in."


def revoke_pairing(tx: Transaction, by: Admin, channel: str, user_id: str) -> str:
    # The record must spell the id as the platform does, or `forget` would miss it.
    spellings = {each.user_id.lower(): each.user_id for each in tx.pairings.all() if each.channel == channel}
    if not tx.pairings.revoke(channel, user_id):
        raise GatehouseError(f"{channel}:{user_id} is not paired. To shut out someone whom `allow` covers, use `deny`.")
    spelling = spellings.get(user_id.lower(), "")
    tx.erasure.record("pairing", tx.keys.digest(channel, spelling))
    tx.actions.record(by, "Revoked a pairing", channel=channel, user_id=spelling)
    return f"{channel}:{user_id} is no longer paired."


def release_message(tx: Transaction, by: Admin, message_id: int) -> str:
    held.release(tx, message_id)
    tx.actions.record(by, "Released a held message", message_id=message_id)
    return f"Released: {message_id}"


def discard_message(tx: Transaction, by: Admin, message_id: int) -> str:
    held.dismiss(tx, message_id, "discarded")
    tx.actions.record(by, "Discarded a held message", message_id=message_id)
    return f"Discarded: {message_id}"


def decide_call(tx: Transaction, by: Admin, code: str, verdict: Literal["approved", "denied"]) -> str:
    answer = approvals.answer(tx, code, verdict, by.name)
    if (call := answer.call) is None:
        raise GatehouseError(answer.notice.text)
    tx.actions.record(by, f"{verdict.capitalize()} a call to {call.tool}", message_id=call.message_id)
    return answer.notice.text


def retry_delivery(tx: Transaction, by: Admin, reply_id: int) -> str:
    """It goes on from the first part that was not delivered."""
    reply = _failed(tx, reply_id)
    tx.outbox.requeue(reply.id)
    tx.actions.record(by, "Retried a failed delivery", message_id=reply.message_id)
    return f"Reply {reply.id} will be sent again."


def dismiss_delivery(tx: Transaction, by: Admin, reply_id: int) -> str:
    reply = _failed(tx, reply_id)
    tx.outbox.dismiss(reply.id)
    tx.actions.record(by, "Dismissed a failed delivery", message_id=reply.message_id)
    return f"Reply {reply.id} will not be sent."


def cancel_schedule(tx: Transaction, by: Admin, schedule_id: int) -> str:
    if schedule_id not in [each.id for each in tx.schedules.all() if not each.name]:
        raise GatehouseError("Give the id of one that has an owner. A named one is removed in the configuration.")
    tx.schedules.remove(schedule_id)
    tx.actions.record(by, f"Cancelled schedule {schedule_id}")
    return f"Schedule {schedule_id} is cancelled."


def _failed(tx: Transaction, reply_id: int) -> Reply:
    if not (found := tx.outbox.failed(1, reply_id)):
        raise GatehouseError(f"Reply {reply_id} is not a failed one. `gatehouse deliveries` lists those that are.")
    return found[0]
