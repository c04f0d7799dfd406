"""Takes an approver's answer to a request, once, and ends the requests that nobody answers."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from adapters.message import Message
from gateway.common import clock
from gateway.domain.notices import approvals
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.store.actions import Admin
from gateway.store.calls import Call
from gateway.store.database import Transaction

_TOLD_TO_THE_MODEL = {
    "approved": "",
    "denied": "An approver denied this call, so it was not made. Do not try it another way.",
    "expired": "Nobody approved this call in time, so it was not made.",
}


@dataclass(frozen=True)
class Answer:
    call: Call | None
    """The call, if this answer decided it."""
    notice: Notice
    """For whoever answered."""


def answer(
    tx: Transaction, code: str, verdict: Literal["approved", "denied"], by: str, *, typed_in: Message | None = None
) -> Answer:
    """The caller has checked that `by` may approve.

    `typed_in` is the chat message that gave the answer. The console and the command line have none, and always show
    real values.
    """
    call = tx.calls.by_code(code.strip().lower())
    if call is None:
        return Answer(None, approvals.UNKNOWN_CODE())
    if call.state != "asking":
        endings = {"expired": approvals.EXPIRED, "cancelled": approvals.WITHDRAWN}
        return Answer(None, endings.get(call.state, approvals.ALREADY_ANSWERED)())
    # `Expiry` ends it, unless it finds that the clock has jumped.
    if call.expires_at and call.expires_at <= clock.read().time:
        return Answer(None, approvals.EXPIRED())
    answerer = call.disclosure.answerer if call.disclosure else ""
    if verdict == "approved" and answerer and not (typed_in and by == answerer):
        return Answer(None, approvals.NOT_YOURS())
    if verdict == "approved" and typed_in and (objection := _unless_values_were_shown(tx, call, typed_in)):
        return Answer(None, objection)
    _decide(tx, call, verdict, by)
    if typed_in and by != answerer:
        tx.actions.record(
            Admin(by, "chat"), f"{verdict.capitalize()} a call to {call.tool}", message_id=call.message_id
        )
    sentence = approvals.APPROVED if verdict == "approved" else approvals.DENIED
    return Answer(call, sentence(by=by, tool=call.tool))


def is_theirs_to_answer(tx: Transaction, code: str, user: str) -> bool:
    """Whether the request is for this person, as `channel:user_id`, who then need not be an approver."""
    call = tx.calls.by_code(code.strip().lower())
    return bool(call and call.disclosure and call.disclosure.answerer == user)


class Expiry:
    """Ends the requests whose time is up. It is run often, and so can tell a jump of the clock from time passing."""

    def __init__(self) -> None:
        self._last = clock.read()

    def run(self, tx: Transaction) -> None:
        reading = clock.read()
        if jump := reading.jump_since(self._last):
            tx.timers.postpone_approvals(jump, asked_before=reading.time - jump / 2)
        for call in tx.calls.asking():
            if call.expires_at and call.expires_at <= reading.time:
                _decide(tx, call, "expired", "")
        tx.on_commit(partial(setattr, self, "_last", reading))


def _unless_values_were_shown(tx: Transaction, call: Call, message: Message) -> Notice | None:
    """Only a person who has seen a value can release it. In a direct message, it is shown to them now."""
    if not (call.disclosure and call.disclosure.unreleased):
        return None
    code = call.code or ""
    if message.sender.is_bot:  # such as a channel server's relay, which was shown placeholders
        return approvals.VALUES_NOT_SHOWN(code=code)
    here = message.address
    home = tx.conversations.address(call.conversation_id)
    approver = f"{here.channel}:{message.sender.id}"
    if (here.channel, here.chat_id) == (home.channel, home.chat_id) or approver in call.disclosure.shown_to:
        return None
    if not here.direct:
        return approvals.VALUES_NOT_SHOWN(code=code)
    tx.calls.mark_shown(call, approver)
    request = approvals.WITH_VALUES(code=code)
    tx.outbox.enqueue(OutboundMessage(tx.conversations.open(here), here, request, call_id=call.id))
    return approvals.CHECK_VALUES()


def _decide(tx: Transaction, call: Call, verdict: Literal["approved", "denied", "expired"], by: str) -> None:
    tx.calls.decide(call, verdict, by, _TOLD_TO_THE_MODEL[verdict])
    tx.inbox.move(call.message_id, "taken")
