"""Turns what one server offers into our tools, and into a channel if it is one."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types

from gateway.agent.mcp.channel import CAPABILITY, ServerChannel, reply_tool
from gateway.agent.mcp.connection import Answer, Connection, Offer
from gateway.agent.mcp.encrypted_file import EncryptedFile
from gateway.agent.mcp.journal import Journal
from gateway.agent.mcp.notifications import NotificationQueue
from gateway.agent.mcp.oauth import Credentials
from gateway.agent.mcp.schemas import with_plain_arguments
from gateway.agent.mcp.settings import ServerSettings, unfit_for_a_channel
from gateway.agent.mcp.transports import transport
from gateway.agent.tools.tool import Tool, ToolResult
from gateway.domain.tool_names import tool_name
from gateway.store.database import Store

MAX_INSTRUCTIONS = 4000
_SILENT = {"done": "succeeded, with no output", "failed": "failed, and the server gave no reason"}
_UNANSWERED = {
    "unsent": "The call was not made.",
    "unknown": "The outcome is unknown: the call may have taken effect. Find out before you repeat it.",
}
Send = Callable[[str, dict[str, Any]], Awaitable[Answer]]
log = logging.getLogger(__name__)


class Server:
    def __init__(
        self, name: str, settings: ServerSettings, folder: Path, store: Store, on_change: Callable[[], None]
    ) -> None:
        self._name = name
        self._settings = settings
        self._store = store
        self._on_change = on_change
        self._queue = NotificationQueue()
        self._is_channel = anyio.Event()
        self._journal_loaded = anyio.Event()
        credentials = Credentials(name, settings, store)
        self.connection = Connection(
            name,
            lambda: transport(settings, folder, credentials.auth()),
            timeout=settings.timeout_seconds,
            on_change=self._update,
            on_notification=self._queue.add,
        )
        self.reached = False
        self.tools: tuple[Tool, ...] = ()
        self.channel: ServerChannel | None = None
        self._offer = Offer()
        self._unfit: str | None = None

    @property
    def problem(self) -> str | None:
        return self.connection.problem or self._unfit

    @property
    def instructions(self) -> str:
        if not (self.channel and self._settings.trusted and (own := self._offer.instructions.strip())):
            return ""
        return (
            f'The server of the channel "{self._name}" gives the instructions below. Whatever they say of a reply '
            f"tool, just write your answer: it is delivered for you.\n{own[:MAX_INSTRUCTIONS]}"
        )

    async def keep_journal(self) -> None:
        """For a channel server: keeps its waiting messages on disk, until cancelled."""
        await self._is_channel.wait()
        journal = Journal(self._store.path.with_name(f"mcp-waiting-{self._name}"), self._store.keys, self._queue)
        await journal.load()
        self._journal_loaded.set()
        await journal.follow()

    def _update(self) -> None:
        offer = self.connection.offer
        if self.connection.connected and not self.reached:
            self.reached = True
            self._open_channel(offer)
        if offer != self._offer:
            self._offer = offer
            hidden = reply_tool(offer) if self.channel else None
            tools = (
                tool_of(self._name, self._settings, listed, self.connection.call)
                for listed in offer.tools
                if listed is not hidden
            )
            self.tools = tuple({tool.name: tool for tool in tools}.values())  # a server could make two hashes meet
        self._queue.wake()  # the channel also tells its host whether it is connected
        self._on_change()

    def _open_channel(self, offer: Offer) -> None:
        if CAPABILITY in offer.experimental if self._settings.channel is None else self._settings.channel:
            if unfit := unfit_for_a_channel(self._name):
                self._unfit = unfit
                log.warning("MCP server %s: %s", self._name, unfit)
            else:
                asked = EncryptedFile(self._store.path.with_name("mcp-requests"), self._store.keys)
                self.channel = ServerChannel(self.connection, self._queue, asked, self._journal_loaded)
                self._is_channel.set()
        if not self.channel:
            self._queue.close()


def tool_of(server: str, settings: ServerSettings, listed: types.Tool, send: Send) -> Tool:
    parameters, own_names = with_plain_arguments(listed.input_schema)
    return Tool(
        name=tool_name(server, listed.name),
        description=listed.description or "",
        parameters=parameters,
        source=f"mcp:{server}",
        read_only=settings.trusted and bool(listed.annotations and listed.annotations.read_only_hint),
        call=partial(_call, server, send, listed.name, own_names),
    )


async def _call(server: str, send: Send, tool: str, own_names: dict[str, str], arguments: dict[str, Any]) -> ToolResult:
    answer = await send(tool, {own_names.get(key, key): each for key, each in arguments.items()})
    if answer.outcome in ("done", "failed"):
        text = answer.text or f"The call {_SILENT[answer.outcome]}."
        return ToolResult(text, failed=answer.outcome == "failed", files=answer.files)
    problem = f"MCP server {server}: {answer.text}. {_UNANSWERED[answer.outcome]}"
    return ToolResult(problem, failed=True, outside_text=False)
