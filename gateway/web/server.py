"""Uvicorn as a task like any other: it stops when cancelled, and it bounds slow and many connections."""

import asyncio
import socket
import ssl
import time

import anyio
import h11
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.lifespan.off import LifespanOff
from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 500
HEAD_SECONDS = 15
BODY_SECONDS = 300
"""How long a whole request may take to arrive. `HEAD_SECONDS` is for its headers."""


class _Connection(H11Protocol):
    """Uvicorn has no deadline for a request that never ends, and its own limit does not close connections."""

    waiting_since = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = self.app_state | {"certificate": transport.get_extra_info("peercert")}
        self.waiting_since = time.monotonic()
        if len(self.connections) > MAX_CONNECTIONS:
            # The longest idle one goes, so that silent connections cannot keep a webhook out.
            idle = (each for each in self.connections if isinstance(each, _Connection) and each.idle)
            min(idle, key=lambda each: each.waiting_since).transport.abort()

    def on_response_complete(self) -> None:
        self.waiting_since = time.monotonic()
        super().on_response_complete()

    @property
    def idle(self) -> bool:
        return (self.cycle is None or self.cycle.response_complete) and not self.transport.is_closing()

    @property
    def overdue(self) -> bool:
        waited = time.monotonic() - self.waiting_since
        return waited > HEAD_SECONDS if self.idle else self.conn.their_state is h11.SEND_BODY and waited > BODY_SECONDS


async def serve(app: ASGIApp, listening: socket.socket, tls: ssl.SSLContext | None = None) -> None:
    """When cancelled, it closes the socket and every connection, and waits for the requests to unwind."""
    requests: set[anyio.CancelScope] = set()

    async def cancellable(scope: Scope, receive: Receive, send: Send) -> None:
        with anyio.CancelScope() as request:
            requests.add(request)
            try:
                await app(scope, receive, send)
            finally:
                requests.discard(request)

    config = uvicorn.Config(
        cancellable, http=_Connection, ws="none", log_config=None, access_log=False, proxy_headers=False
    )
    config.load()
    config.ssl = tls
    server = uvicorn.Server(config)
    server.lifespan = LifespanOff(config)
    server.servers = []
    state = server.server_state
    try:
        await server.startup([listening])
        while True:
            await anyio.sleep(1)
            for connection in list(state.connections):
                if isinstance(connection, _Connection) and connection.overdue:
                    connection.transport.abort()
    finally:
        for each in server.servers:
            each.close()
        listening.close()
        with anyio.move_on_after(3, shield=True):
            await anyio.lowlevel.checkpoint()  # a connection that was just accepted is listed only now
            while state.connections or state.tasks:
                for connection in list(state.connections):
                    connection.transport.abort()
                for request in requests:
                    request.cancel()
                await anyio.sleep(0.005)
