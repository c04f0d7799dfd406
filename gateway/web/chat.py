"""The chat page: one conversation, with what the gates did and what the model read beside each message."""

import json
import logging
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import anyio
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from adapters.markup.html import to_html
from adapters.message import Address, Message
from gates.redaction.placeholder_spellings import without_typed_marks
from gateway.common.logs import describe
from gateway.outbound.render import Rendering, rendering_of
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.timeline import Stamp
from gateway.web.adapter import POLL_SECONDS, ListenerAdapter
from gateway.web.exchange import WAITING, Exchange, read_exchange
from gateway.web.pages import marked, render
from gateway.web.posted import AUDIO_SUFFIXES, MAX_FILES, size_limits
from gateway.web.refusal import RefusalError

PAGE = 50
POLLS_PER_HEARTBEAT = 15
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _ChatState:
    """What is cheap to read at each poll. Only a message whose stamp has changed is read in full."""

    stamps: dict[int, Stamp]
    has_older: bool = False
    activity: str = ""
    draft_text: str = ""
    draft: Rendering | None = field(default=None, compare=False)

    @property
    def answering(self) -> int | None:
        """The message under which the next answer will stand."""
        waiting = [key for key, stamp in self.stamps.items() if stamp.state in WAITING]
        taken = [key for key in waiting if self.stamps[key].state == "taken"]
        return next(iter(taken[-1:] or waiting), None)


class ChatPage:
    """Each admin has a conversation of their own, so that none is shown the values that another wrote."""

    def __init__(
        self, address_of: Callable[[str], Address], adapter: ListenerAdapter, store: Store, live: LiveConfig
    ) -> None:
        self._address_of = address_of
        self._adapter = adapter
        self._store = store
        self._live = live

    async def page(self, request: Request) -> Response:
        config = self._live.config
        settings = {
            "storage": self._storage_name(request),
            "limits": size_limits(config),
            "maxFiles": MAX_FILES,
            "audioSuffixes": AUDIO_SUFFIXES,
        }
        who = {"name": request.state.admin.name, "csrf_token": request.state.csrf_token}
        return HTMLResponse(render("chat.html", model=config.model, settings=settings, **who))

    async def events(self, request: Request) -> Response:
        updates = self._updates(request)
        return StreamingResponse(updates, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    async def older(self, request: Request) -> Response:
        """The page of messages before the one with the id `before`."""
        before = request.query_params.get("before", "")
        if not (before.isascii() and before.isdecimal() and len(before) < 10):
            raise RefusalError(400, "`before` is not the id of a message.", "Reload the page.")
        address = self._address_of(request.state.user_id)
        ids = list(await self._store.run(lambda tx: tx.timeline.stamps(address, PAGE + 1, before=int(before))))
        messages = {each: await self._exchange_html(each) for each in ids[-PAGE:]}
        return JSONResponse({"messages": messages, "more": len(ids) > PAGE})

    def _storage_name(self, request: Request) -> str:
        """Under it the browser keeps what this person has not sent yet."""
        return self._store.keys.pseudonym("browser", request.state.user_id)

    async def _updates(self, request: Request) -> AsyncIterator[str]:
        """Each event names the latest messages, and holds the HTML of those that changed."""
        address = self._address_of(request.state.user_id)
        shown = _ChatState({})
        for poll in count():
            change = self._adapter.next_change(address)
            state = await self._store.run(partial(_read_state, address))
            # After the reading, so that nothing written since a sign-out is sent.
            if not await request.state.still_signed_in():
                yield "event: signed-out\ndata:\n\n"
                return
            if poll == 0 or state != shown:
                changed = [each for each, stamp in state.stamps.items() if stamp != shown.stamps.get(each)]
                update = {
                    "person": self._storage_name(request),
                    "order": list(state.stamps),
                    "more": state.has_older,
                    "changed": {each: await self._exchange_html(each) for each in changed},
                    "answering": state.answering,
                    "working": state.activity,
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
    latest = tx.timeline.stamps(address, PAGE + 1)
    stamps = dict(list(latest.items())[-PAGE:])
    draft = next((each for each in tx.outbox.drafts(address) if each.text), None)
    return _ChatState(
        stamps,
        has_older=len(latest) > PAGE,
        activity=_activity({each.state for each in stamps.values()}),
        draft_text=draft.text if draft else "",
        draft=rendering_of(tx, draft) if draft else None,
    )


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
    own_replies = [each for each in exchange.replies if each[0].message_id == exchange.record.id]
    of_others = {reply.id for reply, _ in exchange.replies} - {reply.id for reply, _ in own_replies}
    return render(
        "exchange.html",
        record=exchange.record,
        message=exchange.message or unscreened,
        status=exchange.status,
        own_words=lambda text: marked(without_typed_marks(text), exchange.values) if exchange.message else text,
        replies=[(reply.kind, _as_html(rendering)) for reply, rendering in own_replies],
        files=[each for each in exchange.files if each.reply_id not in of_others],
    )


def _as_html(rendering: Rendering) -> Markup:
    return Markup(to_html(rendering.document()))
