"""The chat page: one conversation, with what the gates did and what the model read beside each message."""

import json
import logging
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import count

import anyio
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse

from adapters.markup.html import to_html
from adapters.message import Address, Message
from gates.redaction.placeholder_spellings import without_typed_marks
from gateway.agent.settings import ModelSettings
from gateway.common.logs import describe
from gateway.outbound.render import Rendering, rendering_of
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.timeline import Stamp
from gateway.web.adapter import POLL_SECONDS, ListenerAdapter
from gateway.web.exchange import WAITING, Exchange, read_exchange
from gateway.web.pages import marked, render

MESSAGES_SHOWN = 50
POLLS_PER_HEARTBEAT = 15
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _ChatState:
    """What is cheap to read at each poll. Only a message whose stamp has changed is read in full."""

    stamps: dict[int, Stamp]
    draft_text: str
    draft: Rendering | None


class ChatPage:
    """Each admin has a conversation of their own, so that none is shown the values that another wrote."""

    def __init__(
        self, address_of: Callable[[str], Address], adapter: ListenerAdapter, store: Store, model: ModelSettings
    ) -> None:
        self._address_of = address_of
        self._adapter = adapter
        self._store = store
        self._model = model

    async def page(self, request: Request) -> Response:
        return HTMLResponse(render("chat.html", model=self._model, csrf_token=request.state.csrf_token))

    async def events(self, request: Request) -> Response:
        updates = self._updates(self._address_of(request.state.admin.name))
        return StreamingResponse(updates, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    async def _updates(self, address: Address) -> AsyncIterator[str]:
        """Each event names the messages to show, and holds the HTML of those that changed."""
        shown = _ChatState({}, "", None)
        for poll in count():
            change = self._adapter.next_change(address)
            state = await self._store.run(partial(_read_state, address))
            if poll == 0 or state.stamps != shown.stamps or state.draft_text != shown.draft_text:
                changed = [each for each, stamp in state.stamps.items() if stamp != shown.stamps.get(each)]
                update = {
                    "order": list(state.stamps),
                    "changed": {each: await self._exchange_html(each) for each in changed},
                    "working": _activity({each.state for each in state.stamps.values()}),
                    "draft": await anyio.to_thread.run_sync(_as_html, state.draft) if state.draft else "",
                }
                shown = state
                yield f"retry: 1000\ndata: {json.dumps(update)}\n\n"
            elif poll % POLLS_PER_HEARTBEAT == 0:
                yield ":\n\n"  # or a proxy would close the stream
            with anyio.move_on_after(POLL_SECONDS):
                await change.wait()

    async def _exchange_html(self, message_id: int) -> str:
        """Each message is read and rendered by itself, so that no stored row can break the rest of the page."""
        try:
            exchange, unscreened = await self._store.run(partial(_read_message, message_id))
            return await anyio.to_thread.run_sync(_render_exchange, exchange, unscreened) if exchange else ""
        except StoreError:
            raise
        except Exception as error:
            log.error("The chat page cannot show message %d: %s", message_id, describe(error))
            return render("broken_exchange.html", message_id=message_id)


def _read_state(address: Address, tx: Transaction) -> _ChatState:
    stamps = tx.timeline.stamps(address, MESSAGES_SHOWN)
    if drafts := tx.outbox.drafts(address):
        return _ChatState(stamps, drafts[0].text, rendering_of(tx, drafts[0]))
    return _ChatState(stamps, "", None)


def _read_message(message_id: int, tx: Transaction) -> tuple[Exchange | None, Message | None]:
    """Until a message has been screened, only the inbox has its words."""
    exchange = read_exchange(tx, message_id)
    item = tx.inbox.get(message_id) if exchange and not exchange.message else None
    return exchange, item.original if item and item.state == "unread" else None


def _activity(states: Collection[str]) -> str:
    if "taken" in states:
        return "The model is answering"
    if "unread" in states:
        return "Reading what you sent"
    return "Waiting for the model" if any(each in WAITING for each in states) else ""


def _render_exchange(exchange: Exchange, unscreened: Message | None) -> str:
    own_replies = (each for each in exchange.replies if each[0].message_id == exchange.record.id)
    return render(
        "exchange.html",
        record=exchange.record,
        message=exchange.message or unscreened,
        status=exchange.status,
        own_words=lambda text: marked(without_typed_marks(text), exchange.values) if exchange.message else text,
        replies=[(reply.kind, _as_html(rendering)) for reply, rendering in own_replies],
    )


def _as_html(rendering: Rendering) -> Markup:
    return Markup(to_html(rendering.document()))
