from contextlib import asynccontextmanager

import anyio
import pytest

from gateway.agent.mcp.servers import McpServers
from gateway.agent.mcp.settings import McpSettings


@pytest.fixture
def calls(tmp_path):
    return tmp_path / "calls.jsonl"


class Pool(McpServers):
    def named(self):
        return {tool.name: tool for tool in self.tools()}

    async def call(self, name, /, **arguments):
        return await self.named()[f"mcp__{name}"].call(arguments)


@pytest.fixture
def pool(tmp_path, store):
    @asynccontextmanager
    async def running(**servers):
        pool = Pool(McpSettings(servers=servers), folder=tmp_path, store=store)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(pool.run)
            await pool.settled()
            yield pool
            tasks.cancel_scope.cancel()

    return running


@pytest.fixture
def eventually():
    async def wait(condition):
        """The pool has no event for its changes: its users take a snapshot when they need one."""
        with anyio.fail_after(30):
            while not condition():  # noqa: ASYNC110
                await anyio.sleep(0.01)

    return wait
