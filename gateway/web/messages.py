"""Post a message, and get its answer and files: the routes that the API, the chat page and the terminal share."""

import re
import secrets
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

import anyio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.markup.document import plain
from adapters.markup.tables import tables_as_text
from adapters.message import Address, Message
from adapters.upload import OutboundFile
from gateway.common.clock import now
from gateway.outbound.render import Rendering
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.web.adapter import POLL_SECONDS, ListenerAdapter
from gateway.web.exchange import Exchange, read_exchange
from gateway.web.posted import read_posted, sender_of
from gateway.web.refusal import RefusalError

DEFAULT_WAIT = 20
LONGEST_WAIT = 300
_AGAIN = "Send it again, with a new Idempotency-Key if it had one."
# Never a script or a style sheet, which the site's own pages would be allowed to load.
_SAFE_MEDIA_TYPE = re.compile(
    r"image/(png|jpeg|gif|webp)|text/(csv|plain|markdown)|application/(pdf|json|vnd\.[\w.-]+)"
)
_FAILURES = {
    "dropped": (422, "A gate dropped the message.", "Reword it, or ask an admin to run: gatehouse explain {id}"),
    "size": (413, "The message is too long.", "Send less."),
    "rate": (429, "Too many messages in a minute.", f"Wait a minute. {_AGAIN}"),
    "unreadable": (422, "The file could not be read.", "Send clear speech in a usual format, or text."),
    "failed": (502, "The model gave no answer.", _AGAIN),
    "stopped": (409, "The message was stopped with /stop.", _AGAIN),
    "discarded": (422, "An admin discarded the held message.", "Reword it, or ask the admin why."),
    "expired": (422, "The message was held, and no admin released it in time.", "Reword it, or ask an admin."),
}
Identified = Callable[[Request, str], Awaitable[Response]]
"""An endpoint that is also given the caller's user id."""


class Messages:
    """The routes of one channel: `web` or `api`."""

    def __init__(self, channel: str, adapter: ListenerAdapter, store: Store, live: LiveConfig) -> None:
        self._channel = channel
        self._adapter = adapter
        self._store = store
        self._live = live

    def address(self, user_id: str, conversation: str = "") -> Address:
        """A chat's id is stored and read by the model, and a name that the caller chose could be a phone number."""
        name = conversation.strip().casefold()
        chat_id = f"{user_id}/{self._store.keys.pseudonym(self._channel, name)}" if name else user_id
        return Address(channel=self._channel, chat_id=chat_id, direct=True)

    async def post(self, request: Request, user_id: str) -> Response:
        seconds = _wait(request)
        posted = await read_posted(request, self._live.config)
        address = self.address(user_id, posted.conversation)
        chosen = request.headers.get("idempotency-key") or secrets.token_hex()
        key = self._store.keys.pseudonym(address.chat_id, chosen)
        message = Message(
            key=key,
            id=key.removeprefix("anon-"),
            address=address,
            sender=sender_of(request, user_id),
            text=posted.text,
            sent_at=now(),
            attachments=posted.attachments,
        )
        await self._adapter.offer(message)
        if (message_id := await self._store.run(lambda tx: tx.timeline.message_id(self._channel, key))) is None:
            raise RefusalError(410, "The message has been erased, or could not be taken in.", _AGAIN)
        return await self._answer(request, user_id, message_id, seconds, ("waiting",))

    async def get(self, request: Request, user_id: str) -> Response:
        """It waits on a held message too, so that a caller may ask again at once."""
        message_id = min(request.path_params["id"], 2**62)
        return await self._answer(request, user_id, message_id, _wait(request), ("waiting", "held"))

    async def file(self, request: Request, user_id: str) -> Response:
        """Always a download, so that a file that a tool returned can never run as a page of this site."""
        wanted = request.path_params["reply"], request.path_params["position"]

        def read(tx: Transaction) -> OutboundFile | None:
            exchange = read_exchange(tx, min(request.path_params["id"], 2**62))
            if not exchange or not self._is_theirs(exchange, user_id):
                return None
            is_listed = wanted in [(each.reply_id, each.position) for each in exchange.files]
            reply = tx.outbox.get(wanted[0]) if is_listed else None
            return tx.outbox.attachments(reply)[wanted[1]] if reply else None

        if (file := await self._store.run(read)) is None:
            raise RefusalError(404, "You have no such file.", "Use a URL from the message's `files`, and the same key.")
        media_type = file.media_type if _SAFE_MEDIA_TYPE.fullmatch(file.media_type) else "application/octet-stream"
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return Response(file.content, media_type=media_type, headers={"Content-Disposition": disposition})

    async def cost(self, _: Request) -> Response:
        """All that this channel has ever spent, from which the terminal works out its running total."""
        return JSONResponse({"total": vars(await self._store.run(lambda tx: tx.spending.total(channel=self._channel)))})

    async def _answer(
        self, request: Request, user_id: str, message_id: int, seconds: float, pending: tuple[str, ...]
    ) -> Response:
        deadline = anyio.current_time() + seconds
        exchange = await self._read(user_id, message_id)
        while exchange.status in pending and (left := deadline - anyio.current_time()) > 0:
            if await request.is_disconnected():  # or a script that gives up and asks again would pile up readers
                break
            change = self._adapter.next_change(exchange.record.address)
            if (exchange := await self._read(user_id, message_id)).status in pending:
                with anyio.move_on_after(min(left, POLL_SECONDS)):
                    await change.wait()
        url = f"{request.state.base_url}/{self._channel}/messages/{message_id}"
        status, report = await anyio.to_thread.run_sync(_report, exchange)
        report["files"] = [
            {"name": each.name, "media_type": each.media_type, "url": f"{url}/files/{each.reply_id}/{each.position}"}
            for each in exchange.files
        ]
        if self._channel == "web":  # the gates' reasons are for admins
            steps = exchange.record.decision.steps
            report["gates"] = [f"{each.gate}: {each.reason}" for each in steps if each.action != "pass" or each.shadow]
        return JSONResponse(report | {"url": url}, status, {"Location": url} if status == 202 else None)

    async def _read(self, user_id: str, message_id: int) -> Exchange:
        exchange = await self._store.run(lambda tx: read_exchange(tx, message_id))
        if not exchange or not self._is_theirs(exchange, user_id):
            raise RefusalError(404, "You have no such message.", "Use the URL and the key of the first request.")
        return exchange

    def _is_theirs(self, exchange: Exchange, user_id: str) -> bool:
        """Scheduled work has no sender, and belongs to the person in whose chat it runs."""
        record = exchange.record
        return record.address.channel == self._channel and user_id in (record.sender.id, record.address.chat_id)


def _wait(request: Request) -> float:
    asked = request.query_params.get("wait", str(DEFAULT_WAIT)).strip()
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,6})?", asked) or float(asked) > LONGEST_WAIT:
        raise RefusalError(400, "`wait` is not a time that can be used.", f"Give seconds, from 0 to {LONGEST_WAIT}.")
    return float(asked)


def _as_text(rendering: Rendering) -> str:
    return plain(tables_as_text(rendering.document(), "aligned"))


def _report(exchange: Exchange) -> tuple[int, dict[str, Any]]:
    record = exchange.record
    status = exchange.status
    answers = [_as_text(rendering) for reply, rendering in exchange.replies if reply.kind == "answer"]
    notices = [_as_text(rendering) for reply, rendering in exchange.replies if reply.kind != "answer"]
    if status == "answered" and not answers:  # a command's answer is the gateway's own text
        answers = notices
        notices = []
    answer = "\n\n".join(answers) if status == "answered" else None
    report = {"id": record.id, "status": status, "answer": answer, "notices": notices}
    if status in ("answered", "waiting", "held"):
        return 200 if status == "answered" else 202, report
    code, cause, fix = _FAILURES.get(record.decision.gate) or _FAILURES[status]
    return code, report | {"cause": cause, "fix": fix.format(id=record.id)}
