"""Asks people to approve a tool call. `gateway/inbound/approvals.py` takes their answer."""

from datetime import timedelta

from adapters.message import Address
from gateway.config.model import Config
from gateway.domain.notices import approvals
from gateway.domain.outbound import OutboundMessage
from gateway.store.calls import Call
from gateway.store.database import Transaction


def ask(tx: Transaction, config: Config, call: Call, address: Address, requester: str) -> None:
    """Posts the request in the call's own chat, and a copy in the admins' unless it is for the sender to answer."""
    minutes = config.tools.approval_minutes
    code = tx.calls.ask(call, timedelta(minutes=minutes))
    is_for_sender = bool(call.disclosure and call.disclosure.answerer)
    how = (approvals.HOW_TO_CONFIRM if is_for_sender else approvals.HOW_TO_ANSWER)(minutes=minutes, code=code)
    tx.outbox.enqueue(OutboundMessage(call.conversation_id, address, how, about=call.message_id, call_id=call.id))
    admins = config.admin_chat
    if admins and not is_for_sender and (admins.channel, admins.chat_id) != (address.channel, address.chat_id):
        who = f"{address.channel}:{requester}"
        copy = approvals.ADMIN_COPY(requester=who, how=how)
        tx.outbox.enqueue(OutboundMessage(tx.conversations.open(admins), admins, copy, call_id=call.id, about_user=who))
