"""`gatehouse tools`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, known_channel, say, say_json, say_table
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gateway.agent.tools.tool import Tool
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
    from_outside, problems = anyio.run(_gather, settings)
    listed, first = list_tools(settings, from_outside, channel=where, user_id=user, agent=agent.lower())
    if json:
        for each in listed:
            say_json(asdict(each))
    else:
        rows = (
            (e.name, e.source, e.tokens, e.permission, e.reason + "; gets real values" * e.real_values) for e in listed
        )
        say_table(("TOOL", "SOURCE", "TOKENS", "PERMISSION", "BECAUSE"), rows)
        say(f"\n{first}")
    for server, problem in problems.items():
        print(f"gatehouse: the MCP server {server}: {problem}", file=sys.stderr)
    raise typer.Exit(bool(problems))


async def _gather(config: "Config") -> tuple[Sequence["Tool"], Mapping[str, str]]:
    from gateway.agent.mcp.visiting import tool_servers
    from gateway.agent.plugins.installed import load_plugins
    from gateway.store.database import Store

    with Store(config.data_folder, config.database) as store:
        plugins = load_plugins(config)
        async with tool_servers(config, store) as servers:
            return [*plugins.tools, *servers.tools()], servers.problems()
