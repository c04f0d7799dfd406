"""Serves the daemon's routes on one socket."""

import socket
from collections.abc import Callable, Mapping

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from adapters.adapter import WebhookRequest
from gateway.channel import Channel
from gateway.errors import GatehouseError
from gateway.web.server import serve
from gateway.web.settings import HttpSettings

MAX_WEBHOOK_BYTES = 2_000_000


class Listener:
    def __init__(self, settings: HttpSettings) -> None:
        """Binds at once, so that a port in use is the first thing to be reported."""
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            self._socket = socket.create_server((settings.host, settings.port), family=family)
        except OSError as error:
            why = (error.strerror or "").partition(" (")[0]
            raise GatehouseError(f"Cannot listen on {settings.listen}: {why}. Set [http] listen to another.") from None
        self.url = f"http://{settings.listen.rpartition(':')[0]}:{self._socket.getsockname()[1]}"
        self.public_url = str(settings.public_url or self.url).rstrip("/")

    async def serve(self, channels: Mapping[str, Channel], ready: Callable[[], bool]) -> None:
        async def healthz(_: Request) -> Response:
            return PlainTextResponse("ok")

        async def readyz(_: Request) -> Response:
            return PlainTextResponse("ready") if ready() else PlainTextResponse("not ready", 503)

        async def webhook(request: Request) -> Response:
            if (channel := channels.get(request.path_params["channel"])) is None:
                return PlainTextResponse("No such channel.", 404)
            body = bytearray()
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_WEBHOOK_BYTES:
                    return PlainTextResponse(f"The limit is {MAX_WEBHOOK_BYTES:,} bytes.", 413)
            url = channel.webhook_url + (f"?{request.url.query}" if request.url.query else "")
            answer = await channel.webhook(WebhookRequest(url=url, headers=dict(request.headers), body=bytes(body)))
            return Response(answer.body, answer.status, media_type=answer.content_type)

        routes = [
            Route("/healthz", healthz),
            Route("/readyz", readyz),
            Route("/webhooks/{channel}", webhook, methods=["POST"]),
        ]
        await serve(Starlette(routes=routes), self._socket)
