"""What an admin can do about the things that wait for one. The console and the commands both call these.

Each records the action under the admin's name in the same transaction, and returns what to tell them.
"""

import re
from typing import Literal

from gateway.common.errors import GatehouseError
from gateway.domain.notices.admin import PAIRING_DENIED, SCHEDULE_CANCELLED, WELCOME
from gateway.domain.outbound import OutboundMessage
from gateway.inbound import approvals, held
from gateway.runtime.cancel import stop_messages, stop_turn
from gateway.store.actions import Admin
from gateway.store.database import Transaction
from gateway.store.outbox import Reply

_NO_SUCH_CODE = "No such code is waiting. A code lasts an hour; after that, a new DM brings a new one."


def approve_pairing(tx: Transaction, by: Admin, code: str) -> str:
    if (pairing := tx.pairings.approve(_code(code))) is None:
        raise GatehouseError(_NO_SUCH_CODE)
    address = tx.conversations.address(pairing.conversation_id)
    tx.outbox.enqueue(OutboundMessage(pairing.conversation_id, address, WELCOME()))
    tx.actions.record(by, "Approved a pairing", channel=pairing.channel, user_id=pairing.user_id)
    return f"{pairing.channel}:{pairing.user_id} is let in."


def deny_pairing(tx: Transaction, by: Admin, code: str) -> str:
    if (pairing := tx.pairings.deny(_code(code))) is None:
        raise GatehouseError(_NO_SUCH_CODE)
    address = tx.conversations.address(pairing.conversation_id)
    tx.outbox.enqueue(OutboundMessage(pairing.conversation_id, address, PAIRING_DENIED()))
    tx.actions.record(by, "Denied a pairing", channel=pairing.channel, user_id=pairing.user_id)
    return f"{pairing.channel}:{pairing.user_id} is not let in."


def revoke_pairing(tx: Transaction, by: Admin, channel: str, user_id: str) -> str:
    # The record must spell the id as the platform does, or `forget` would miss it.
    spellings = {each.user_id.lower(): each.user_id for each in tx.pairings.all() if each.channel == channel}
    if not tx.pairings.revoke(channel, user_id):
        raise GatehouseError(f"{channel}:{user_id} is not paired. To shut out someone whom `allow` covers, use `deny`.")
    spelling = spellings.get(user_id.lower(), "")
    tx.erasure.record("pairing", tx.keys.digest(channel, spelling))
    tx.actions.record(by, "Revoked a pairing", channel=channel, user_id=spelling)
    return f"{channel}:{user_id} is no longer paired. {end_work_of(tx, channel, spelling)}".strip()


def end_work_of(tx: Transaction, channel: str, user_id: str) -> str:
    """Stops what is open in the name of somebody who has lost access, and says what that was."""
    records = tx.browsing.open_work_of(channel, user_id)
    ids = [each.id for each in records]
    for record in records:
        if not tx.inbox.has_all([record.id]):  # it has ended with an earlier message's turn
            continue
        if record.state == "held":
            held.dismiss(tx, record.id, "discarded")
        elif record.lead_id:
            stop_turn(tx, record.lead_id, because_of=ids)
        else:
            stop_messages(tx, [record.id])
    schedules = tx.schedules.of_owner(channel, user_id)
    for schedule in schedules:
        tx.schedules.cancel(schedule.id)
    return f"Open messages stopped: {len(ids)}. Schedules cancelled: {len(schedules)}." if ids or schedules else ""


def release_message(tx: Transaction, by: Admin, message_id: int) -> str:
    held.release(tx, message_id)
    tx.actions.record(by, "Released a held message", kind="release", message_id=message_id)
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
    schedule = next((each for each in tx.schedules.all() if each.id == schedule_id), None)
    if not (schedule and schedule.conversation_id and not schedule.name):
        raise GatehouseError("Give the id of one that has an owner. A named one is removed in the configuration.")
    tx.schedules.cancel(schedule_id)
    address = tx.conversations.address(schedule.conversation_id)
    tx.outbox.enqueue(OutboundMessage(schedule.conversation_id, address, SCHEDULE_CANCELLED(timing=schedule.timing)))
    tx.actions.record(by, f"Cancelled schedule {schedule_id}")
    return f"Schedule {schedule_id} is cancelled."


def dismiss_alert(tx: Transaction, by: Admin, alert_id: int) -> str:
    if tx.alerts.remove(alert_id):
        tx.actions.record(by, "Marked an alert as seen")
    return "Marked as seen."


def _code(typed: str) -> str:
    return re.sub(r"[\W_]", "", typed).upper()


def _failed(tx: Transaction, reply_id: int) -> Reply:
    if not (found := tx.outbox.failed(1, reply_id)):
        raise GatehouseError(f"Reply {reply_id} is not a failed one. `gatehouse deliveries` lists those that are.")
    return found[0]
