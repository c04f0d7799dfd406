"""The four transports: stdio, WebSocket, streamable HTTP and SSE. Each limits the size of a message.

Each also raises as soon as the server is gone.
"""

import json
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.sse import sse_client
from mcp.client.stdio import get_default_environment
from mcp.client.streamable_http import streamable_http_client
from mcp.os.posix.utilities import terminate_posix_process_tree
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import SecretStr

from adapters.processes import end_process, start_process
from gateway.agent.mcp.faults import MAX_MESSAGE_BYTES, TOO_LARGE, ServerError, status_error
from gateway.agent.mcp.http import Auth, http_client
from gateway.agent.mcp.settings import ServerSettings

GRACE_SECONDS = 1
CLOSED = "it closed the connection"
Streams = tuple[Any, Any]
Incoming = SessionMessage | Exception


def transport(server: ServerSettings, folder: Path, auth: Auth) -> AbstractAsyncContextManager[Streams]:
    if server.type == "stdio":
        return _stdio(server, folder)
    headers = _secret_values(server.headers)
    if server.type == "ws":
        return _websocket(server.url, headers)
    return (_sse if server.type == "sse" else _streamable_http)(server.url, headers, auth)


@asynccontextmanager
async def _stdio(server: ServerSettings, folder: Path) -> AsyncIterator[Streams]:
    """Not the SDK's, which holds a line of any length and does not say when the child has exited."""
    process = await _start(server, folder)
    assert process.stdin
    assert process.stdout
    stdin = process.stdin
    lines = BufferedByteReceiveStream(process.stdout)

    async def gone() -> ServerError:
        with anyio.move_on_after(GRACE_SECONDS):
            return ServerError(f"it exited with status {await process.wait()}: run its command by hand to see why")
        return ServerError(CLOSED)

    async def read() -> Incoming:
        try:
            return _decoded(await lines.receive_until(b"\n", MAX_MESSAGE_BYTES))
        except anyio.DelimiterNotFound:
            raise ServerError(TOO_LARGE) from None
        except anyio.IncompleteRead:
            raise await gone() from None

    async def write(message: SessionMessage) -> None:
        try:
            await stdin.send(f"{_encoded(message)}\n".encode())
        except (anyio.BrokenResourceError, ConnectionError):
            raise await gone() from None

    try:
        async with _pumped(read, write) as streams:
            yield streams
    finally:
        with anyio.CancelScope(shield=True):
            with anyio.move_on_after(GRACE_SECONDS), suppress(anyio.BrokenResourceError, OSError):
                await stdin.aclose()
                await process.wait()
            await terminate_posix_process_tree(process, GRACE_SECONDS)  # npx and the like have children of their own
            await end_process(process)


async def _start(server: ServerSettings, folder: Path) -> Process:
    try:
        return await start_process(
            [_expand_home(server.command), *server.args],
            folder=folder / _expand_home(server.cwd),
            environment=get_default_environment() | _secret_values(server.env),
            stderr=subprocess.DEVNULL,
            own_group=True,
        )
    except OSError as error:
        raise ServerError(
            f"it could not be started ({error.strerror}): check cwd, and that command is one program, without its args"
        ) from None


@asynccontextmanager
async def _websocket(url: str, headers: dict[str, str]) -> AsyncIterator[Streams]:
    async def no_redirects(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        if 300 <= (response := await send(request)).status < 400:  # the headers would go along to another host
            response.close()
            raise status_error(response.status)
        return response

    timeout = aiohttp.ClientWSTimeout(ws_close=GRACE_SECONDS)
    async with (
        aiohttp.ClientSession(headers=headers, middlewares=[no_redirects], trust_env=True) as session,
        session.ws_connect(url, protocols=["mcp"], max_msg_size=MAX_MESSAGE_BYTES, timeout=timeout) as socket,
    ):

        async def read() -> Incoming:
            frame = await socket.receive()
            if frame.type in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                return _decoded(frame.data.encode() if isinstance(frame.data, str) else frame.data)
            raise ServerError(TOO_LARGE if socket.close_code == aiohttp.WSCloseCode.MESSAGE_TOO_BIG else CLOSED)

        async with _pumped(read, lambda message: socket.send_str(_encoded(message))) as streams:
            yield streams


@asynccontextmanager
async def _streamable_http(url: str, headers: dict[str, str], auth: Auth) -> AsyncIterator[Streams]:
    async with await anyio.to_thread.run_sync(http_client, headers, auth) as client:
        connect = partial(streamable_http_client, max_sse_event_size=MAX_MESSAGE_BYTES, keep_open_on_network_error=True)
        async with connect(url, http_client=client) as streams:
            yield streams


@asynccontextmanager
async def _sse(url: str, headers: dict[str, str], auth: Auth) -> AsyncIterator[Streams]:
    client = await anyio.to_thread.run_sync(http_client, headers, auth)
    connect = partial(sse_client, max_sse_event_size=MAX_MESSAGE_BYTES)
    async with (
        connect(url, httpx_client_factory=lambda *_, **__: client) as (incoming, outgoing),
        _pumped(incoming.receive, outgoing.send) as streams,
    ):
        yield streams


@asynccontextmanager
async def _pumped(
    read: Callable[[], Awaitable[Incoming]], write: Callable[[SessionMessage], Awaitable[None]]
) -> AsyncIterator[Streams]:
    """The pair of streams that the SDK's client wants."""
    arrive, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, departures = anyio.create_memory_object_stream[SessionMessage]()

    async def pump(take: Callable[[], Awaitable[Any]], give: Callable[[Any], Awaitable[None]]) -> None:
        try:
            while True:
                await give(await take())
        except (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError):
            if not leaving():
                raise ServerError(CLOSED) from None

    def leaving() -> bool:
        """The client closes its streams before it leaves the transport, whatever the reason."""
        return not (arrive.statistics().open_receive_streams and departures.statistics().open_send_streams)

    with arrive, incoming, outgoing, departures:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(pump, read, arrive.send)
            tasks.start_soon(pump, departures.receive, write)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


def encodable(value: Any) -> Any:
    """Replaces the half of an emoji that a cut leaves in a text. Pydantic would refuse the whole message for it."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _decoded(frame: bytes) -> Incoming:
    """What is not a message, such as an installer's output, goes to the client as an error that it skips."""
    try:
        message = encodable(json.loads(frame.decode("utf-8-sig", "replace")))
        return SessionMessage(jsonrpc_message_adapter.validate_python(message, by_name=False))
    except (ValueError, RecursionError):
        return ValueError("not a message")


def _encoded(message: SessionMessage) -> str:
    return message.message.model_dump_json(by_alias=True, exclude_unset=True)


def _secret_values(values: dict[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in values.items()}


def _expand_home(path: str) -> str:
    return str(Path(path).expanduser()) if path.startswith("~/") else path
