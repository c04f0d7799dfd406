"""A tool's result that a rule has held. Its call waits, and so its turn, until an admin decides.

The call's row has the result as the model would read it. The verdict's row in the inbox names the call.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from gateway.config.model import Config
from gateway.domain.notices import replies as notices
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem


@dataclass(frozen=True, kw_only=True)
class HeldResult:
    call_id: int
    failed: bool
    """The tool said so."""
    instead: str
    """What the model reads unless the result is released."""


_STORED = TypeAdapter(HeldResult)


def hold_result(tx: Transaction, config: Config, cause: InboxItem, verdict_id: int, held: HeldResult) -> None:
    """Call it in the transaction that marks the call as waiting."""
    record = tx.verdicts.get(verdict_id)
    assert record
    stand_in = replace(cause.original, text=_STORED.dump_json(held).decode(), attachments=(), quotes=())
    tx.inbox.add(verdict_id, cause.conversation_id, "held", stand_in)
    tx.outbox.enqueue(OutboundMessage(cause.conversation_id, stand_in.address, notices.RESULT_WAITS(), about=cause.id))
    alert_admins(tx, config, notices.RESULT_WAITS_ALERT(message_id=verdict_id, reason=record.decision.reason))


def resume_call(tx: Transaction, item: InboxItem, *, released: bool) -> bool:
    """Gives the call its result, or what stands for it. False if the call no longer waits."""
    held = _STORED.validate_json(item.original.text)
    if (call := _waiting_call(tx, held)) is None:
        return False
    tx.calls.finish(call, call.result if released else held.instead, failed=held.failed, outside_text=call.outside_text)
    if not tx.calls.any_waiting(call.message_id):
        tx.inbox.move(call.message_id, "taken")
    return True


def withdraw_results(tx: Transaction, message_ids: Collection[int]) -> None:
    """For turns that are about to end without them. No admin need look at those results any more."""
    for item in tx.inbox.held_results():
        held = _STORED.validate_json(item.original.text)
        if (call := _waiting_call(tx, held)) and call.message_id in message_ids:
            tx.calls.finish(call, held.instead, failed=held.failed)
            tx.inbox.close([item.id], "stopped")


def _waiting_call(tx: Transaction, held: HeldResult) -> Call | None:
    call = tx.calls.get(held.call_id)
    return call if call and call.state == "waiting" else None
