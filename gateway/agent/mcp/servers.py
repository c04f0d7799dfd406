"""All the configured servers, as the rest of the gateway sees them. The SDK is imported only if there are any."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from adapters.adapter import Adapter
from adapters.threads import in_thread
from gateway.agent.context import TurnContext
from gateway.agent.mcp.settings import McpSettings
from gateway.agent.tools.tool import Tool, Toolset
from gateway.store.database import Store

if TYPE_CHECKING:
    from gateway.agent.mcp.server import Server

SETTLE_SECONDS = 30


class McpServers(Toolset):
    def __init__(self, settings: McpSettings, *, folder: Path, store: Store) -> None:
        """Relative commands start in `folder`."""
        self._wanted = {name: server for name, server in sorted(settings.servers.items()) if server.enabled}
        self._folder, self._store = folder, store
        self._servers: dict[str, Server] = {}
        self._tools: tuple[Tool, ...] = ()
        self._changed: anyio.Event | None = None

    @property
    def names(self) -> Sequence[str]:
        return list(self._wanted)

    async def run(self) -> None:
        """Holds the connections until cancelled, and then ends the children. No server's fault makes it raise."""
        if self._wanted:
            await in_thread(import_module, "gateway.agent.mcp.server")
            from gateway.agent.mcp.server import Server

            async with anyio.create_task_group() as tasks:
                for name, settings in self._wanted.items():
                    self._servers[name] = server = Server(name, settings, self._folder, self._store, self._update)
                    tasks.start_soon(server.connection.run)
        await anyio.sleep_forever()

    async def settled(self) -> None:
        """Returns when each server has connected or failed once. After `SETTLE_SECONDS` the rest may join later."""
        with anyio.move_on_after(SETTLE_SECONDS):
            while self._starting():
                await self._next_change()

    def tools_for(self, context: TurnContext) -> Sequence[Tool]:
        return self.tools()

    def instructions_for(self, context: TurnContext, permitted: Collection[str]) -> str:
        return self.instructions()

    def tools(self) -> Sequence[Tool]:
        """In order of server and name, and the same tuple until they change. Those of a server that is down stay."""
        return self._tools

    def problems(self) -> Mapping[str, str]:
        """A line for each server that needs attention, safe to show and to log."""
        found = {name: problem for name, server in self._servers.items() if (problem := server.problem)}
        return dict.fromkeys(self._starting(), "it is still starting") | found

    def instructions(self) -> str:
        """What the channel servers want in the system prompt."""
        return "\n\n".join(filter(None, (server.instructions for server in self._servers.values())))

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

    def _starting(self) -> list[str]:
        heard = {name for name, server in self._servers.items() if server.reached or server.problem}
        return [name for name in self._wanted if name not in heard]

    async def _next_change(self) -> None:
        self._changed = self._changed or anyio.Event()
        await self._changed.wait()

    def _update(self) -> None:
        if (tools := tuple(tool for server in self._servers.values() for tool in server.tools)) != self._tools:
            self._tools = tools
        if self._changed:
            self._changed.set()
            self._changed = None
