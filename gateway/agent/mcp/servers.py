"""The MCP servers that everyone shares, as one toolset. The SDK is imported only if there are any."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from adapters.adapter import Adapter
from adapters.threads import import_in_thread
from gateway.agent.context import TurnContext
from gateway.agent.mcp.descriptions import DescriptionReview, Descriptions
from gateway.agent.mcp.settings import McpSettings
from gateway.agent.tools.tool import Tool, Toolset
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError

if TYPE_CHECKING:
    from gateway.agent.mcp.server import Server

SETTLE_SECONDS = 30
RETRY_SECONDS = 1


class McpServers(Toolset):
    def __init__(
        self,
        settings: McpSettings,
        *,
        folder: Path,
        store: Store,
        live: LiveConfig | None = None,
        takes_messages: bool = True,
    ) -> None:
        """Relative commands start in `folder`.

        The gates of `live` screen what the servers say of their tools: leave it out only if no model will read that.
        A command that runs beside the daemon must not take the daemon's waiting messages.
        """
        shared = ((name, server) for name, server in sorted(settings.servers.items()) if not server.is_personal)
        self._wanted = {name: server for name, server in shared if server.enabled}
        self._folder = folder
        self._store = store
        self._live = live
        self._takes_messages = takes_messages
        self._servers: dict[str, Server] = {}
        self._descriptions: dict[str, Descriptions] = {}
        self._tools: tuple[Tool, ...] = ()
        self._changed: anyio.Event | None = None

    @property
    def names(self) -> Sequence[str]:
        return list(self._wanted)

    async def load(self) -> None:
        """Imports the SDK, if there are any servers."""
        if self._wanted:
            await import_in_thread(import_module, "gateway.agent.mcp.server")

    async def run(self) -> None:
        """Holds the connections until cancelled, and then ends the children. No server's fault makes it raise."""
        if self._wanted:
            await self.load()
            from gateway.agent.mcp.server import Server

            async with anyio.create_task_group() as tasks:
                for name, settings in self._wanted.items():
                    server = Server(name, settings, self._folder, self._store, self._announce_change)
                    self._servers[name] = server
                    tasks.start_soon(server.connection.run)
                    tasks.start_soon(self._publish, name, server)
                    if self._takes_messages:
                        tasks.start_soon(server.keep_journal)
        await anyio.sleep_forever()

    async def settled(self) -> None:
        """Returns when each server has connected or failed once. After `SETTLE_SECONDS` the rest may join later."""
        with anyio.move_on_after(SETTLE_SECONDS):
            while self._starting():
                await self._next_change()

    def tools_for(self, context: TurnContext) -> Sequence[Tool]:
        return self._tools

    def instructions_for(self, context: TurnContext, permitted: Collection[str]) -> str:
        return self.instructions()

    def tools(self) -> Sequence[Tool]:
        """In order of server and name, and the same tuple until they change. Those of a server that is down stay."""
        return self._tools

    def instructions(self) -> str:
        """What the channel servers want in the system prompt."""
        return "\n\n".join(each.instructions for _, each in sorted(self._descriptions.items()) if each.instructions)

    def problems(self) -> Mapping[str, str]:
        """A line for each server that needs attention, safe to show and to log."""
        found = {name: problem for name, server in self._servers.items() if (problem := server.problem)}
        return dict.fromkeys(self._starting(), "it is still starting") | found

    def channel(self, name: str) -> Adapter | None:
        return server.channel if (server := self._servers.get(name)) else None

    async def channels(self) -> AsyncIterator[tuple[str, Adapter]]:
        """Each channel server once, as soon as it shows itself. It ends when every server has been reached."""
        undecided = [name for name, settings in self._wanted.items() if settings.channel is not False]
        while undecided:
            name = next((each for each in undecided if each in self._servers and self._servers[each].reached), None)
            if name is None:
                await self._next_change()
                continue
            undecided.remove(name)
            if adapter := self.channel(name):
                yield name, adapter

    async def _publish(self, name: str, server: "Server") -> None:
        """Passes on what the server offers, each time that it changes, once it has been screened."""
        review = DescriptionReview(name, self._store, self._live) if self._live else None
        published = None
        while True:
            while not server.reached or (given := Descriptions(server.tools, server.instructions)) == published:
                await self._next_change()
            try:
                self._descriptions[name] = await review.of(given) if review else given
            except StoreError:  # the store has logged why
                await anyio.sleep(RETRY_SECONDS)
                continue
            published = given
            self._tools = tuple(tool for _, each in sorted(self._descriptions.items()) for tool in each.tools)
            self._announce_change()

    def _starting(self) -> list[str]:
        failed = {name for name, server in self._servers.items() if server.connection.problem}
        return [name for name in self._wanted if name not in failed and name not in self._descriptions]

    async def _next_change(self) -> None:
        self._changed = self._changed or anyio.Event()
        await self._changed.wait()

    def _announce_change(self) -> None:
        if self._changed:
            self._changed.set()
            self._changed = None
