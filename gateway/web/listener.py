"""The sockets, and the routes that anyone may call: health and webhooks. All else is behind the site's checks."""

import logging
import socket
from collections.abc import Callable, Mapping, Sequence

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from adapters.adapter import WebhookRequest
from gateway.common.errors import GatehouseError
from gateway.common.logs import explained
from gateway.runtime.channel_supervisor import Channel
from gateway.store.database import StoreError
from gateway.web.refusal import RefusalError, read_body
from gateway.web.server import serve
from gateway.web.settings import HttpSettings, host_of

MAX_WEBHOOK_BYTES = 2_000_000
log = logging.getLogger(__name__)


class Listener:
    _channels: Mapping[str, Channel]
    _site: ASGIApp

    def __init__(self, settings: HttpSettings) -> None:
        """Binds at once, so that a port in use is the first thing to be reported."""
        self._socket = bind(settings.listen, "[http] listen")
        self.url = outer_url = _url(settings.listen, self._socket)
        """How this machine reaches it."""
        self._public_socket: socket.socket | None = None
        if settings.public_listen:
            try:
                self._public_socket = bind(settings.public_listen, "[http] public_listen")
            except GatehouseError:
                self._socket.close()
                raise
            outer_url = _url(settings.public_listen, self._public_socket)
        self.public_url = str(settings.public_url or outer_url).rstrip("/")
        self._opened = anyio.Event()

    def open(self, channels: Mapping[str, Channel], site: ASGIApp) -> None:
        """Until now only health checks were answered. The rest waited, since not every platform repeats a webhook."""
        self._channels = channels
        self._site = site
        self._opened.set()

    async def serve(self, ready: Callable[[], bool]) -> None:
        async def healthz(_: Request) -> Response:
            return PlainTextResponse("ok")

        async def readyz(_: Request) -> Response:
            return PlainTextResponse("ready") if ready() else PlainTextResponse("not ready", 503)

        routes = [
            Route("/healthz", healthz),
            Route("/readyz", readyz),
            Route("/webhooks/{channel}", self._webhook, methods=["POST"]),
            Mount("", self._to_site),
        ]
        app = application(routes)

        async def marked_public(scope: Scope, receive: Receive, send: Send) -> None:
            Request(scope).state.public_socket = True
            await app(scope, receive, send)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(serve, app, self._socket)
            if self._public_socket:
                tasks.start_soon(serve, marked_public, self._public_socket)

    async def _to_site(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._opened.wait()
        await self._site(scope, receive, send)

    async def _webhook(self, request: Request) -> Response:
        await self._opened.wait()
        if (channel := self._channels.get(request.path_params["channel"])) is None:
            raise RefusalError(404, "No such channel is set up.", "Check the webhook's URL, and [channels].")
        body = await read_body(request, MAX_WEBHOOK_BYTES)
        query = request.scope["query_string"].decode("latin-1")
        url = channel.webhook_url + (f"?{query}" if query else "")
        answer = await channel.webhook(WebhookRequest(url=url, headers=dict(request.headers), body=body))
        return Response(answer.body, answer.status, media_type=answer.content_type)


def _url(listen: str, bound: socket.socket) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host_of(listen), host_of(listen))
    return f"http://{f'[{host}]' if ':' in host else host}:{bound.getsockname()[1]}"


def bind(listen: str, key: str) -> socket.socket:
    host, _, port = listen.rpartition(":")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except OSError as error:
        why = (error.strerror or "").partition(" (")[0]
        raise GatehouseError(f"Cannot listen on {listen}: {why}. Set {key} to another.") from None


def application(routes: Sequence[BaseRoute]) -> ASGIApp:
    handlers = dict.fromkeys((RefusalError, HTTPException, StoreError), _refuse)
    return Starlette(routes=routes, exception_handlers=handlers, middleware=[Middleware(_logged)])


async def _refuse(_: Request, error: Exception) -> Response:
    match error:
        case RefusalError():
            return error.response()
        case HTTPException():
            headers = dict(error.headers or {})
            return RefusalError(error.status_code, f"{error.detail}.", "Check the URL and method.", headers).response()
        case _:
            log.error("A request was refused: %s", error)
            fix = "Try again later. An admin will find the reason in the log."
            return RefusalError(503, "The database could not be used.", fix, {"Retry-After": "10"}).response()


def _logged(app: ASGIApp) -> ASGIApp:
    """Uvicorn's own line on a failure is left out of the log, like every library's."""

    async def logging_failures(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Exception as error:
            log.error("A request failed: %s", explained(error))
            raise

    return logging_failures
