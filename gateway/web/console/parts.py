"""What the daemon hands the console, beside the store and the configuration."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from gateway.agent.mcp.servers import McpServers
from gateway.agent.plugins.installed import Plugins
from gateway.agent.tools.pool import ToolPool
from gateway.knowledge.library import Library
from gateway.runtime.config_watcher import ConfigWatcher


@dataclass(frozen=True)
class Health:
    channel: str
    connected: bool
    note: str = ""


@dataclass(frozen=True)
class Parts:
    health: Callable[[], Awaitable[Sequence[Health]]]
    servers: McpServers
    plugins: Plugins
    config_watcher: ConfigWatcher
    tools: ToolPool
    library: Library

    async def channels(self) -> list[str]:
        return [each.channel for each in await self.health()]
