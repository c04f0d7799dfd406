"""What waits for an admin, and the buttons' routes."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import Response

from gateway.admin import actions
from gateway.outbound.approval_request import shown_call
from gateway.store.actions import Admin
from gateway.store.database import Transaction
from gateway.store.verdicts import Filter
from gateway.web.console.frame import Frame, path_id
from gateway.web.refusal import read_form

SHOWN = 20


async def waiting(frame: Frame, request: Request) -> Response:
    def read(tx: Transaction) -> dict[str, Any]:
        pairings = tx.pairings.all()
        return {
            "counts": tx.browsing.for_admins(),
            "asking": [each for each in pairings if not each.approved_at],
            "paired": [each for each in pairings if each.approved_at][::-1],
            "held": tx.browsing.page(Filter(state="held"), limit=SHOWN).records[::-1],
            "calls": [
                (each, shown_call(tx, each), tx.verdicts.get(each.message_id)) for each in tx.calls.asking()[:SHOWN]
            ],
            "failed": tx.outbox.failed(SHOWN),
        }

    return await frame.page(request, "waiting.html", shown=SHOWN, **await frame.store.run(read))


async def by_id(frame: Frame, action: Callable[[Transaction, Admin, int], str], request: Request) -> Response:
    return await frame.act(request, lambda tx, by: action(tx, by, path_id(request)))


async def approve_pairing(frame: Frame, request: Request) -> Response:
    code = (await read_form(request)).get("code", "")
    return await frame.act(request, partial(actions.approve_pairing, code=code))


async def revoke_pairing(frame: Frame, request: Request) -> Response:
    form = await read_form(request)
    channel = form.get("channel", "")
    user_id = form.get("user_id", "")
    return await frame.act(request, partial(actions.revoke_pairing, channel=channel, user_id=user_id))


async def decide_call(frame: Frame, verdict: Literal["approved", "denied"], request: Request) -> Response:
    code = (await read_form(request)).get("code", "")
    return await frame.act(request, partial(actions.decide_call, code=code, verdict=verdict))
