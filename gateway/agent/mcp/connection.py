"""Keeps one server connected, and makes calls on it."""

import logging
import math
import random
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal, TypeVar

import anyio
import mcp_types as types
from mcp import Client, MCPError
from mcp.client import NotificationFilter
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from adapters.upload import OutboundFile
from gateway.agent.mcp.answers import files_of, repair
from gateway.agent.mcp.elicitation import OpenCalls
from gateway.agent.mcp.faults import MAX_MESSAGE_BYTES, ServerError, needs_sign_in, never_arrived, root_of, worded
from gateway.agent.mcp.transports import Streams, encodable

SHORTEST_WAIT = 0.25
LONGEST_WAIT = 60
STEADY_SECONDS = 60
START_SECONDS = 60
CHECK_SECONDS = 60
LIST_SECONDS = 10
MAX_TOOLS = 2000
_CLIENT = types.Implementation(name="gatehouse", version=version("gatehouse-gateway"))
_FORMS_ONLY = types.ElicitationCapability(form=types.FormElicitationCapability())
Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Offer:
    """The tools, capabilities and instructions that a server had when it was last reached."""

    tools: tuple[types.Tool, ...] = ()
    experimental: frozenset[str] = frozenset()
    instructions: str = ""


@dataclass(frozen=True)
class Answer:
    outcome: Literal["done", "failed", "unsent", "unknown"]
    text: str
    """The server's own text if it is done or failed. Otherwise our reason, which is safe to log."""
    files: tuple[OutboundFile, ...] = ()
    needs_sign_in: bool = False


class Connection:
    def __init__(
        self,
        name: str,
        connect: Callable[[], AbstractAsyncContextManager[Streams]],
        *,
        timeout: float,
        on_change: Callable[[], None],
        on_notification: Callable[[str, Mapping[str, Any]], None],
    ) -> None:
        self.name = name
        self._connect = connect
        self._timeout = timeout
        self._on_change = on_change
        self._on_notification = on_notification
        self.offer = Offer()
        self.problem: str | None = None
        self._client: Client | None = None
        self._calls = OpenCalls(name, timeout)
        # The newest revision carries no channel messages, so it is for servers that refuse the handshake.
        self._mode = "legacy"
        self._is_in_handshake = False
        self._changed = anyio.Event()
        self._retry_wanted = anyio.Event()
        self._check_wanted = anyio.Event()

    @property
    def connected(self) -> bool:
        return self._client is not None

    async def run(self) -> None:
        wait: float = SHORTEST_WAIT
        while True:
            began = anyio.current_time()
            self._retry_wanted = anyio.Event()
            try:
                await self._stay_connected()
            except Exception as error:
                if self._mode == "legacy" and self._is_in_handshake and _is_refusal(error):
                    self._mode = "auto"
                    continue
                self._mode = "legacy"  # the refusal may have been temporary
                self._announce(worded(error, self.name))
            wait = SHORTEST_WAIT if anyio.current_time() - began > STEADY_SECONDS else min(wait * 2, LONGEST_WAIT)
            await anyio.sleep(SHORTEST_WAIT)
            with anyio.move_on_after(wait * random.uniform(0.75, 1) - SHORTEST_WAIT):
                await self._retry_wanted.wait()

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        """A call is sent a second time only if the server turned it away unread, having forgotten our session."""
        answer = Answer("unsent", "it is not connected")
        with anyio.move_on_after(self._timeout) as time_limit:
            for _ in range(2):
                if (client := await self._connected_client()) is None:
                    return Answer("unsent", self.problem or answer.text)
                answer = Answer("unknown", f"it did not answer within {self._timeout:g} seconds")
                changed = self._changed
                try:
                    return await self._send(client, tool, arguments, time_limit)
                except Exception as error:
                    answer = _answer_to(error, self.name)
                    if not isinstance(error, SessionNotFoundError):
                        if answer.outcome == "unknown" and self._client is not client:
                            await changed.wait()  # the transport knows best why it ended
                            answer = Answer("unknown", self.problem or answer.text)
                        break
                    if self._client is client:
                        self._client = None
        self._check_wanted.set()
        return answer

    async def list_once(self) -> Offer:
        """Instead of `run`: connects only for this. Raises if it fails."""
        with anyio.fail_after(LIST_SECONDS):
            return await self._once(_offer_of)

    async def call_once(self, tool: str, arguments: dict[str, Any]) -> Answer:
        """Instead of `run` and `call`: connects only for this call."""
        answer = Answer("unsent", "it did not answer in time")

        async def call(client: Client) -> None:
            nonlocal answer
            answer = Answer("unknown", f"it did not answer within {self._timeout:g} seconds")
            try:
                answer = await self._send(client, tool, arguments, time_limit)
            except Exception as error:
                answer = _answer_to(error, self.name)

        with anyio.move_on_after(self._timeout) as time_limit:
            try:
                await self._once(call)
            except Exception as error:  # once the server has answered, it no longer matters how the connection ends
                if answer.outcome in ("unsent", "unknown") and not answer.needs_sign_in:
                    answer = Answer(answer.outcome, worded(error, self.name), needs_sign_in=needs_sign_in(error))
        return answer

    async def _once(self, work: Callable[[Client], Awaitable[Result]]) -> Result:
        self._is_in_handshake = True
        try:
            async with self._new_client() as client:
                self._is_in_handshake = False
                return await work(client)
        except Exception as error:
            if not (self._mode == "legacy" and self._is_in_handshake and _is_refusal(error)):
                raise
        self._mode = "auto"
        return await self._once(work)

    def _new_client(self) -> Client:
        return Client(
            self._connect(),
            mode=self._mode,
            client_info=_CLIENT,
            middleware=[repair, NotificationFilter(self._notified)],
            validate_tool_results=False,
            elicitation_callback=self._calls.elicit,
            elicitation_capabilities=_FORMS_ONLY,
        )

    async def notify(self, method: str, params: dict[str, Any]) -> bool:
        """False if it is not connected. Nothing tells whether a notification arrived."""
        if client := self._client:
            notification: Any = types.Notification[dict[str, Any], str](method=method, params=encodable(params))
            await client.session.send_notification(notification)
        return client is not None

    async def _send(
        self, client: Client, tool: str, arguments: dict[str, Any], time_limit: anyio.CancelScope
    ) -> Answer:
        with self._calls.one_more(time_limit):
            result = await client.call_tool(tool, encodable(arguments))
        text = "".join(block.text for block in result.content if isinstance(block, types.TextContent))
        return Answer("failed" if result.is_error else "done", text, files_of(result))

    async def _connected_client(self) -> Client | None:
        """Cuts the back-off short. Twice, since the attempt under way may date from before the server was back."""
        for _ in range(2):
            if self._client is None:
                self._retry_wanted.set()
                self._check_wanted.set()
                await self._changed.wait()
        return self._client

    async def _stay_connected(self) -> None:
        self._is_in_handshake = True
        with anyio.fail_after(max(START_SECONDS, self._timeout)) as start:
            async with self._new_client() as client:
                self._is_in_handshake = False
                self._check_wanted = anyio.Event()
                self.offer = await _offer_of(client)
                start.deadline = math.inf
                self._client = client
                try:
                    self._announce(None)
                    await self._watch(client)
                finally:
                    self._client = None

    async def _watch(self, client: Client) -> None:
        """Listing the tools again both follows their changes and shows that the server still answers."""
        while True:
            with anyio.move_on_after(CHECK_SECONDS):
                await self._check_wanted.wait()
            await anyio.sleep(SHORTEST_WAIT)  # for the rest of a burst of changes, or of answers
            if self._client is None:
                raise ServerError("it has ended the session")
            self._check_wanted = anyio.Event()
            try:
                with anyio.fail_after(max(LIST_SECONDS, min(self._timeout, START_SECONDS))):
                    offer = await _offer_of(client)
            except (MCPError, TimeoutError):
                if self._calls:  # it may do one thing at a time; a call that fails brings another check
                    continue
                raise
            if offer != self.offer:
                self.offer = offer
                self._on_change()

    def _notified(self, message: Any) -> Any:
        if message.method == "notifications/tools/list_changed":
            self._check_wanted.set()
        self._on_notification(message.method, message.params or {})
        return message

    def _announce(self, problem: str | None) -> None:
        if problem is None:
            log.info("MCP server %s is connected, with %d tools", self.name, len(self.offer.tools))
        elif problem != self.problem:
            log.warning("MCP server %s: %s", self.name, problem)
        self.problem = problem
        self._on_change()
        self._changed.set()
        self._changed = anyio.Event()


async def _offer_of(client: Client) -> Offer:
    capabilities = client.server_capabilities
    cursor = None
    size = 0
    tools: dict[str, types.Tool] = {}
    for _ in range(MAX_TOOLS):
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if capabilities.tools is not None or error.code != types.METHOD_NOT_FOUND:
                raise
            page = types.ListToolsResult(tools=[])
        tools |= {tool.name: tool for tool in page.tools}
        if len(tools) > MAX_TOOLS or (size := size + len(page.model_dump_json())) > MAX_MESSAGE_BYTES:
            break
        if not (cursor := page.next_cursor):
            listed = tuple(tools[name] for name in sorted(tools))
            return Offer(listed, frozenset(capabilities.experimental or ()), client.instructions or "")
    raise ServerError(f"its list of tools is past the limit of {MAX_TOOLS:,} tools or {MAX_MESSAGE_BYTES // 10**6} MB")


def _is_refusal(error: Exception) -> bool:
    """A server of only the newest revision may refuse `initialize` with any code."""
    return isinstance(cause := root_of(error), MCPError) and not isinstance(cause, ConnectionClosedError)


def _answer_to(error: Exception, server: str) -> Answer:
    if never_arrived(error):
        return Answer("unsent", worded(error, server), needs_sign_in=needs_sign_in(error))
    # The SDK makes up errors with these codes when a response is not the answer that it expects.
    if isinstance(error, MCPError) and error.code in (types.PARSE_ERROR, types.INVALID_REQUEST):
        return Answer("unknown", "its answer could not be read")
    # The SDK gives a lost connection the code that servers use for errors of their own.
    if type(error) is MCPError and not error.message.startswith("SSE stream"):
        return Answer("failed", error.message)
    return Answer("unknown", worded(error, server))
