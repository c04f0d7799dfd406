"""What waits for an admin, and the buttons' routes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import Response

from gateway.admin import actions
from gateway.admin.held_replies import MAX_CHARACTERS, editable_text, release_edited
from gateway.admin.people import has_lost_access
from gateway.common.clock import now
from gateway.common.errors import GatehouseError
from gateway.config.model import Config
from gateway.domain.notices.admission import PAIRING_CODE
from gateway.outbound.approval_request import ShownCall, shown_call
from gateway.store.actions import Admin
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.pairings import LIFETIME
from gateway.store.verdicts import MessageRecord
from gateway.web.console.forms import number, path_id
from gateway.web.console.frame import Frame
from gateway.web.console.workbench import fingerprint
from gateway.web.refusal import read_form
from gateway.web.settings import includes

SHOWN = 50
MOST_SHOWN = 1600
_NO_ACCESS = "Its sender no longer has access, so it cannot go on. {} it, or let them in first."


@dataclass(frozen=True)
class Held:
    record: MessageRecord
    seen: str
    """Changes when the sender edits the message, so that nobody releases words that they have not read."""
    editable: str | None
    """The text of a reply that an admin may change."""


def held_of(tx: Transaction, record: MessageRecord) -> Held:
    seen = fingerprint(record.envelope and record.envelope.render(), record.decision.gate)
    return Held(record, seen, editable_text(tx, record.id) if record.origin == "reply" else None)


def to_approve(tx: Transaction, request: Request, call: Call) -> ShownCall | None:
    """Real values are shown only to somebody who can release them."""
    may_approve = includes(request.state.role, "approver")
    return shown_call(tx, call, real_values=may_approve) if call.state == "asking" else None


async def waiting(frame: Frame, request: Request) -> Response:
    shown = min(number(request, "shown") or SHOWN, MOST_SHOWN)

    def read(tx: Transaction) -> dict[str, Any]:
        asking = [each for each in tx.pairings.all() if not each.approved_at]
        places = [each.conversation_id for each in asking]
        calls = tx.calls.asking()[: shown + 1]
        return {
            "asking": asking,
            "unsent": tx.browsing.failed_notices(PAIRING_CODE.key, places, now() - LIFETIME),
            "held": [held_of(tx, each) for each in tx.browsing.held(shown + 1)],
            "calls": [(each, to_approve(tx, request, each), tx.verdicts.get(each.message_id)) for each in calls],
            "failed": tx.outbox.failed(shown + 1),
        }

    return await frame.page(request, "waiting.html", shown=shown, **await frame.store.run(read, durable=False))


async def by_id(frame: Frame, action: Callable[[Transaction, Admin, int], str], request: Request) -> Response:
    return await frame.act(request, lambda tx, by: action(tx, by, path_id(request)))


async def by_code(frame: Frame, action: Callable[[Transaction, Admin, str], str], request: Request) -> Response:
    code = (await read_form(request)).get("code", "")
    return await frame.act(request, lambda tx, by: action(tx, by, code))


async def release(frame: Frame, request: Request) -> Response:
    form = await read_form(request, 10 * MAX_CHARACTERS)
    snapshot = frame.live.snapshot

    def act(tx: Transaction, by: Admin) -> str:
        record = tx.verdicts.get(message_id := path_id(request))
        if record and record.state == "held":
            held = held_of(tx, record)
            if form.get("seen") != held.seen:
                raise GatehouseError("It has changed since you read it, so it is still held. Read it again.")
            _check_access(tx, snapshot.config, record, "Discard")
            text = form.get("text", "").replace("\r\n", "\n")
            if "text" in form and text.strip() != (held.editable or "").strip():
                return release_edited(tx, by, message_id, text, snapshot.pipeline)
        return actions.release_message(tx, by, message_id)

    return await frame.act(request, act)


async def decide_call(frame: Frame, verdict: Literal["approved", "denied"], request: Request) -> Response:
    def act(tx: Transaction, by: Admin, code: str) -> str:
        call = tx.calls.by_code(code.strip().lower())
        if verdict == "approved" and call and call.state == "asking" and (record := tx.verdicts.get(call.message_id)):
            _check_access(tx, frame.live.config, record, "Deny")
        return actions.decide_call(tx, by, code, verdict)

    return await by_code(frame, act, request)


def _check_access(tx: Transaction, config: Config, record: MessageRecord, instead: str) -> None:
    if has_lost_access(tx, config, record):
        raise GatehouseError(_NO_ACCESS.format(instead))
