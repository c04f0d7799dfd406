"""Starts the MCP servers for a command, which may run beside the daemon."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from gateway.agent.mcp.servers import McpServers
from gateway.agent.mcp.settings import McpSettings
from gateway.config.model import Config
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store


@asynccontextmanager
async def tool_servers(config: Config, store: Store, live: LiveConfig | None = None) -> AsyncIterator[McpServers]:
    """Yields them once each has connected or failed. Give `live` if a model will read their descriptions.

    No channel server is among them: a second copy could take messages meant for the daemon.
    """
    wanted = {name: each for name, each in config.mcp.servers.items() if not (each.channel or each.allow)}
    servers = McpServers(
        McpSettings(servers=wanted), folder=config.folder, store=store, live=live, takes_messages=False
    )
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(servers.run)
        await servers.settled()
        yield servers
        tasks.cancel_scope.cancel()
