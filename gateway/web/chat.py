"""The chat page: one conversation, with what the gates did and what the model read beside each message."""

import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from itertools import count

import anyio
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse

from adapters.markup.html import to_html
from adapters.message import Address
from gateway.agent.settings import ModelSettings
from gateway.store.database import Store, Transaction
from gateway.store.timeline import Stamp
from gateway.web.adapter import LOOK_SECONDS, ListenerAdapter
from gateway.web.exchange import WAITING, Exchange, read_exchange
from gateway.web.pages import marked, render

SHOWN = 50
LOOKS_PER_HEARTBEAT = 15


class ChatPage:
    """Each admin has a conversation of their own, so that none is shown the values that another wrote."""

    def __init__(
        self, address_of: Callable[[str], Address], adapter: ListenerAdapter, store: Store, model: ModelSettings
    ) -> None:
        self._address_of, self._adapter, self._store, self._model = address_of, adapter, store, model

    async def page(self, request: Request) -> Response:
        return HTMLResponse(render("chat.html", model=self._model, csrf_token=request.state.csrf_token))

    async def events(self, request: Request) -> Response:
        updates = self._updates(self._address_of(request.state.admin.name))
        return StreamingResponse(updates, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    async def _updates(self, address: Address) -> AsyncIterator[str]:
        """Each event names the messages to show, and holds the HTML of those that changed."""
        stamps: dict[int, Stamp] = {}
        last = None
        for look in count():
            change = self._adapter.next_change(address)
            stamps, changed, draft_id = await self._store.run(partial(_look, address, stamps))
            draft = self._adapter.drafts.get(draft_id or "", ())
            if last != (last := (stamps, draft)):
                update = {
                    "order": list(stamps),
                    "changed": await anyio.to_thread.run_sync(_as_html, changed),
                    "working": _working([each.state for each in stamps.values()]),
                    "draft": await anyio.to_thread.run_sync(to_html, draft),
                }
                yield f"retry: 1000\ndata: {json.dumps(update)}\n\n"
            elif look % LOOKS_PER_HEARTBEAT == 0:
                yield ":\n\n"  # or a proxy would close the stream
            with anyio.move_on_after(LOOK_SECONDS):
                await change.wait()


def _look(
    address: Address, before: dict[int, Stamp], tx: Transaction
) -> tuple[dict[int, Stamp], list[Exchange], str | None]:
    stamps = tx.timeline.stamps(address, SHOWN)
    changed = (read_exchange(tx, each) for each, stamp in stamps.items() if stamp != before.get(each))
    return stamps, list(filter(None, changed)), tx.timeline.draft_id(address)


def _working(states: list[str]) -> str:
    if "taken" in states:
        return "The model is answering"
    return "Reading what you sent" if "unread" in states else "Waiting for the model" if {*states} & {*WAITING} else ""


def _as_html(exchanges: list[Exchange]) -> dict[int, str]:
    return {
        each.record.id: render(
            "exchange.html",
            record=each.record,
            status=each.status,
            own_words=partial(marked, values=each.values),
            replies=[
                (reply.kind, Markup(to_html(text())))
                for reply, text in each.replies
                if reply.message_id == each.record.id
            ],
        )
        for each in exchanges
    }
