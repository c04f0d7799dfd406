"""Socket Mode: one live socket, which hands over to the next when Slack recycles it."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp
import anyio
from anyio.abc import TaskGroup, TaskStatus
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from adapters.adapter import ConnectionLostError, SetupError
from adapters.slack.api import Api, Json

PING_SECONDS = 10.0
CONNECT_SECONDS = 15
CLOSE_SECONDS = 1
POLL_SECONDS = 0.2
MAX_UNACKNOWLEDGED = 10_000
"""With this many events waiting, the socket is no longer read. It then misses its pongs and is replaced."""

Dispatch = Callable[[Json], Awaitable[None]]


async def listen(api: Api, app_token: str, dispatch: Dispatch, *, task_status: TaskStatus[None]) -> None:
    """Starts once events flow. Raises whenever some could have been missed, so that the next run backfills."""
    async with anyio.create_task_group() as tasks:
        socket = Socket(api, app_token, dispatch, tasks)
        await tasks.start(socket.serve)
        task_status.started()
        while True:
            await socket.expiring.wait()
            successor = Socket(api, app_token, dispatch, tasks)
            await tasks.start(successor.serve)
            if not await socket.is_connected():
                raise ConnectionLostError("Slack closed its socket before the next one was open")
            socket.replaced = True
            socket = successor


class Socket(SocketModeClient):
    """The SDK's client without its reconnecting, which retries for ever and does not report the gaps."""

    def __init__(self, api: Api, app_token: str, dispatch: Dispatch, tasks: TaskGroup) -> None:
        super().__init__(app_token, web_client=api.client, auto_reconnect_enabled=False, ping_interval=PING_SECONDS)
        self.proxy = api.client.proxy
        self._api = api
        self._dispatch = dispatch
        self._tasks = tasks
        self._slots = anyio.Semaphore(MAX_UNACKNOWLEDGED)
        self._greeted = anyio.Event()
        self.expiring = anyio.Event()
        self.replaced = False

    async def serve(self, *, task_status: TaskStatus[None]) -> None:
        try:
            self.wss_uri = (await self._api.call("apps.connections.open", token=self.app_token))["url"]
            with anyio.move_on_after(CONNECT_SECONDS):
                await self.connect()  # type: ignore[no-untyped-call]
                await self._greeted.wait()
            if not self._greeted.is_set():
                raise ConnectionLostError("Slack's socket could not be opened")
            task_status.started()
            while await self.is_connected():  # noqa: ASYNC110 - the SDK has no event for a lost pong
                await anyio.sleep(POLL_SECONDS)
            if not self.replaced:
                raise ConnectionLostError("Slack's socket closed or stopped answering pings")
        finally:
            with anyio.CancelScope(shield=True):
                with anyio.move_on_after(CLOSE_SECONDS):  # a dead socket never answers the goodbye
                    await self.disconnect()  # type: ignore[no-untyped-call]
                await self.close()  # type: ignore[no-untyped-call]

    async def enqueue_message(self, message: str) -> None:
        """Takes each frame in order, in place of the SDK's queue, which has no bound."""
        await self._slots.acquire()
        self._tasks.start_soon(self._handle, message)

    async def _handle(self, message: str) -> None:
        try:
            match _parse(message):
                case {"type": "hello"}:
                    self._greeted.set()
                case {"type": "disconnect", "reason": "link_disabled"}:
                    raise SetupError("Socket Mode was switched off: switch it on again in the Slack app's settings")
                case {"type": "disconnect"}:
                    self.expiring.set()
                case {"envelope_id": str(envelope), **rest}:
                    await self._dispatch(rest.get("payload") or {})
                    if self.current_session:
                        # Slack repeats an event whose acknowledgement is lost.
                        with suppress(ConnectionError, aiohttp.ClientError):
                            await self.current_session.send_json({"envelope_id": envelope})
        finally:
            self._slots.release()


def _parse(message: str) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(frame := json.loads(message), dict):
            return frame
    return {}
