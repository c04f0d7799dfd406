"""`gatehouse tools`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, known_channel, say, say_aside, say_json, say_table
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gateway.agent.tools.pool import ToolPool
    from gateway.config.model import Config


def tools(
    channel: Annotated[str, typer.Option(help="Show the permissions on this channel.")] = "web",
    user: Annotated[str, typer.Option(help="And for this sender's id. Default: a member.")] = "",
    agent: Annotated[str, typer.Option(help="And for this agent. Default: the one that answers there.")] = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List each tool with its source, its permission and what it adds to a request. It starts the MCP servers."""
    settings = configuration(config)
    import anyio

    from gateway.agent.tools.listing import list_tools

    if agent and agent.lower() not in settings.roster:
        raise ConfigError(f"There is no agent named {agent}. Use one of {', '.join(settings.roster)}.")
    where = known_channel(settings, channel)
    pool, problems = anyio.run(_gather, settings)
    listed, first = list_tools(settings, pool, channel=where, user_id=user, agent=agent.lower())
    if json:
        for each in listed:
            say_json(asdict(each))
    else:
        rows = []
        for each in listed:
            reason = f"{each.reason}; gets real values" if each.real_values else each.reason
            rows.append((each.name, each.source, each.tokens, each.permission, reason))
        say_table(("TOOL", "SOURCE", "TOKENS", "PERMISSION", "BECAUSE"), rows)
        say(f"\n{first}")
    for server, problem in problems.items():
        say_aside(f"gatehouse: the MCP server {server}: {problem}")
    raise typer.Exit(bool(problems))


async def _gather(config: "Config") -> tuple["ToolPool", Mapping[str, str]]:
    """Returns the tools, and the problem of each MCP server that has one."""
    from gateway.agent.mcp.visiting import tool_servers
    from gateway.agent.plugins.installed import load_plugins
    from gateway.agent.tools.tool import FixedTools
    from gateway.app.toolsets import ToolServices, build_tool_pool, knowledge_tools
    from gateway.inbound.attachments import AttachmentReader
    from gateway.knowledge.library import Library
    from gateway.runtime.live_config import LiveConfig, Snapshot
    from gateway.store.database import Store

    with Store(config.data_folder, config.database) as store:
        plugins = load_plugins(config)
        live = LiveConfig(Snapshot.of(config))
        async with tool_servers(config, store) as servers:
            services = ToolServices(
                store=store,
                live=live,
                channels={},
                plugins=plugins,
                servers=FixedTools(servers.tools()),
                knowledge=knowledge_tools(Library(store, live), live, {}, AttachmentReader(store, live)),
            )
            return build_tool_pool(services), servers.problems()
