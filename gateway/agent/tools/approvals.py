"""Asks people about a tool call, and takes their answer once."""

from datetime import timedelta
from typing import Literal

from adapters.message import Address
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.store.calls import Call
from gateway.store.database import Transaction

_RESULTS = {
    "denied": "An approver denied this call, so it was not made. Do not try it another way.",
    "expired": "Nobody approved this call in time, so it was not made.",
}


def ask(tx: Transaction, config: Config, call: Call, address: Address, requester: str) -> None:
    minutes, code = config.tools.approval_minutes, tx.calls.unused_code()
    tx.calls.move(call, "asking", code=code, asked_at=now(), expires_at=now() + timedelta(minutes=minutes))
    how = f"An approver can answer within {minutes:g} minutes with: !approve {code} or !deny {code}"
    tx.outbox.tell(call.conversation_id, address, how, about=call.message_id, call_id=call.id)
    if (admins := config.admin_chat) and (admins.channel, admins.chat_id) != (address.channel, address.chat_id):
        how = f"It is for {address.channel}:{requester}. {how}"
        tx.outbox.tell(tx.conversations.open(admins), admins, how, call_id=call.id)


def answer(tx: Transaction, code: str, verdict: Literal["approved", "denied"], by: str) -> tuple[Call | None, str]:
    """`by` has been checked. Returns the call if this answer decided it, and what to tell them."""
    expire(tx)
    if (call := tx.calls.by_code(code.strip().lower())) is None:
        return None, "There is no request with that code."
    if call.state != "asking":
        ended = {"expired": "has expired", "cancelled": "was withdrawn"}.get(call.state, "has already been answered")
        return None, f"That request {ended}, so nothing more will run."
    _decide(tx, call, verdict, by)
    return call, f"{verdict.capitalize()} by {by}: {call.tool}."


def expire(tx: Transaction) -> None:
    for call in tx.calls.asking():
        if call.expires_at and call.expires_at <= now():
            _decide(tx, call, "expired", "")


def _decide(tx: Transaction, call: Call, verdict: Literal["approved", "denied", "expired"], by: str) -> None:
    tx.calls.move(call, verdict, decided_by=by, decided_at=now(), result=_RESULTS.get(verdict, ""))
    tx.inbox.move(call.message_id, "taken")
