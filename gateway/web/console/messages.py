"""The list of messages, and the page of one message. They show placeholders, except in a call to approve."""

from collections.abc import Container
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.outbound.approval_request import shown_call
from gateway.runtime.telemetry.tree import trace_of
from gateway.store.browsing import WINDOW
from gateway.store.database import Transaction
from gateway.store.verdicts import Filter
from gateway.web.console.frame import Frame, before, path_id
from gateway.web.console.parts import Parts
from gateway.web.refusal import RefusalError

SHOWN = 30
FILTERS = ("channel", "action", "state", "user", "chat", "gate", "shadow")
LONGEST_FILTER = 300


async def messages(frame: Frame, parts: Parts, request: Request) -> Response:
    typed = {name: request.query_params.get(name, "").strip() for name in FILTERS}
    if not all(len(each) <= LONGEST_FILTER and each.isprintable() for each in typed.values()):
        raise RefusalError(400, "A filter is too long, or is not plain text.", "Clear it.")
    channels = await parts.channels()
    user_channel, user_id = _qualified(typed["user"], channels)
    chat_channel, chat_id = _qualified(typed["chat"], channels)
    wanted = Filter(
        channel=typed["channel"].lower() or user_channel or chat_channel,
        chat_id=chat_id,
        user_id=user_id,
        action=typed["action"].lower(),
        state=typed["state"].lower(),
        gate=typed["gate"],
        shadowed=bool(typed["shadow"]),
    )
    start = before(request)
    page = await frame.store.run(lambda tx: tx.browsing.page(wanted, limit=SHOWN, before=start))
    cut_short = WINDOW if page.older and len(page.records) < SHOWN else 0
    rules = [f"rule:{each.name}" for each in frame.live.config.gates.rules]
    return await frame.page(
        request,
        "messages.html",
        page=page,
        before=start,
        typed=typed,
        channels=channels,
        rules=rules,
        cut_short=cut_short,
    )


async def message(frame: Frame, request: Request) -> Response:
    def read(tx: Transaction) -> dict[str, Any]:
        if (record := tx.verdicts.get(path_id(request))) is None:
            raise RefusalError(404, "There is no such message.", "It may have been erased, or have grown too old.")
        calls = tx.calls.of_turn(record.lead_id or record.id)
        return {
            "record": record,
            "replies": tx.outbox.replies_to(record.id, record.turn_id),
            "calls": [(each, shown_call(tx, each) if each.state == "asking" else None) for each in calls],
            "trace": trace_of(tx, record.id),
        }

    return await frame.page(request, "message.html", **await frame.store.run(read))


def _qualified(typed: str, channels: Container[str]) -> tuple[str, str]:
    """An id, or `channel:id`. Some ids have a colon of their own."""
    channel, colon, rest = typed.partition(":")
    return (channel.lower(), rest.strip()) if colon and channel.lower() in channels else ("", typed)
