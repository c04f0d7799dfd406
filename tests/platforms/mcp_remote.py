"""The SDK's server on loopback, over streamable HTTP, SSE or WebSocket."""

import asyncio
import socket
from contextlib import nullcontext, suppress

import anyio
import uvicorn
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.message import SessionMessage
from mcp_types import Notification, jsonrpc_message_adapter
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.websockets import WebSocket, WebSocketDisconnect

from tests.platforms import mcp_server
from tests.platforms.loopback import changed, until


class _Uvicorn(uvicorn.Server):
    def capture_signals(self):
        return nullcontext()

    async def startup(self, sockets=None):
        await super().startup(sockets)
        changed()


class RemoteServer:
    """Inside an `async with`, it can be stopped and started again on the same port, with its sessions forgotten."""

    def __init__(self, transport, calls, tools=None, *, json_response=False):
        self.transport, self.calls, self._json_response = transport, calls, json_response
        self.tools = list(mcp_server.TOOLS if tools is None else tools)
        self.experimental, self.instructions = {}, None
        self.answer = mcp_server.answer
        self.intercept = None
        """An async function of a request. What it returns, if anything, is the response."""
        self.headers, self.notified, self.session = [], [], None
        self._port, self._serving = 0, None

    @property
    def origin(self):
        return f"{'ws' if self.transport == 'ws' else 'http'}://127.0.0.1:{self._port}"

    def settings(self, **keys):
        return {"type": self.transport, "url": f"{self.origin}/mcp", **keys}

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        with anyio.CancelScope(shield=True):
            await self.stop()

    async def start(self):
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self._server = server = mcp_server.build(self.calls, self.tools, self._answer)
        server.instructions = self.instructions
        server.middleware.append(self._watch)
        self._options = server.create_initialization_options(experimental_capabilities=self.experimental)
        self._sse = SseServerTransport("/messages")
        self._sessions = StreamableHTTPSessionManager(server, json_response=self._json_response)
        config = uvicorn.Config(self._app, interface="asgi3", lifespan="off", log_config=None, ws="websockets-sansio")
        self._uvicorn = _Uvicorn(config)
        self._serving = asyncio.create_task(self._serve(listener))
        await until(lambda: self._uvicorn.started)

    async def stop(self):
        """Abruptly, as if it were killed."""
        if serving := self._serving:
            for connection in list(self._uvicorn.server_state.connections):
                connection.transport.abort()
            for each in self._uvicorn.servers:
                each.close()
            tasks = [serving, *self._uvicorn.server_state.tasks]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._serving = self.session = None

    async def notify(self, method, params=None):
        await until(lambda: self.session)
        await self.session.send_notification(Notification[dict | None, str](method=method, params=params))

    async def _serve(self, listener):
        with listener:
            async with self._sessions.run():
                await self._uvicorn.serve([listener])

    async def _answer(self, name, arguments):
        changed()
        return await self.answer(name, arguments)

    async def _watch(self, context, call_next):
        if context.method == "notifications/initialized":
            self.session = context.session
        if context.request_id is None:
            self.notified.append((context.method, context.params))
        changed()
        return await call_next(context)

    async def _app(self, scope, receive, send):
        self.headers.append(HTTPConnection(scope).headers)
        changed()
        if self.intercept and (response := await self.intercept(scope, receive)):
            await response(scope, receive, send)
        elif scope["path"] == "/messages":
            await self._sse.handle_post_message(scope, receive, send)
        elif scope["path"] != "/mcp":
            await Response(status_code=404)(scope, receive, send)
        elif self.transport == "http":
            await self._sessions.handle_request(scope, receive, send)
        elif self.transport == "sse":
            async with self._sse.connect_sse(scope, receive, send) as streams:
                await self._server.run(*streams, self._options)
        else:
            await self._websocket(WebSocket(scope, receive, send))

    async def _websocket(self, websocket):
        assert websocket.scope["subprotocols"] == ["mcp"]
        await websocket.accept("mcp")
        arrive, incoming = anyio.create_memory_object_stream()
        outgoing, departures = anyio.create_memory_object_stream()

        async def write():
            with suppress(WebSocketDisconnect):
                async for each in departures:
                    await websocket.send_text(each.message.model_dump_json(by_alias=True, exclude_unset=True))

        with arrive, incoming, outgoing, departures:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._server.run, incoming, outgoing, self._options)
                tasks.start_soon(write)
                async for frame in websocket.iter_text():
                    await arrive.send(SessionMessage(jsonrpc_message_adapter.validate_json(frame)))
                tasks.cancel_scope.cancel()
