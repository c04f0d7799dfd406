import asyncio

import pytest

from tests.gateway.world import table
from tests.platforms import mcp_server
from tests.platforms.mcp_remote import RemoteServer


class Demo:
    """The fake MCP server, as `[mcp.servers.demo]`. It is in this process: a child takes seconds to start."""

    def __init__(self, folder):
        self.server = RemoteServer("ws", folder / "calls.jsonl")

    def toml(self, *, extra=0, **keys):
        self.server.tools[:] = [*mcp_server.TOOLS, *mcp_server.extra_tools(extra)]
        return table("mcp.servers.demo", self.server.settings(**keys))

    @property
    def calls(self):
        return [(each["name"], each["arguments"]) for each in mcp_server.logged(self.server.calls)]

    def stall(self):
        """Calls are answered once the event that this returns is set."""

        async def answer(name, arguments):
            await go_on.wait()
            return await mcp_server.answer(name, arguments)

        go_on, self.server.answer = asyncio.Event(), answer
        return go_on


@pytest.fixture
async def demo(tmp_path):
    async with (demo := Demo(tmp_path)).server:
        yield demo
