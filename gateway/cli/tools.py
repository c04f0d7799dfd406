"""`gatehouse tools`."""

import json as json_format
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, known_channel, say, say_json, say_table
from gateway.errors import ConfigError

if TYPE_CHECKING:
    from gateway.config.model import Config
    from gateway.tools.tool import Tool

CHARACTERS_A_TOKEN = 4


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

    from gates.decision import Decision
    from gates.sample import Sample
    from gateway.envelope import Envelope
    from gateway.store.inbox import Entry
    from gateway.team.seat import Seat
    from gateway.tools.offer import offer, shortened
    from gateway.tools.permissions import Permissions
    from gateway.tools.pool import every_tool
    from gateway.tools.settings import named_by

    if agent and agent.lower() not in settings.roster:
        raise ConfigError(f"There is no agent named {agent}. Use one of {', '.join(settings.roster)}.")
    message = Sample(text="", channel=known_channel(settings, channel), user_id=user).message()
    from_outside, problems = anyio.run(_gather, settings)
    entry = Entry(
        id=0,
        conversation_id=0,
        state="ready",
        decision=Decision(action="pass"),
        original=message,
        envelope=Envelope(message=message, agent=agent.lower()),
    )
    # Listed even for an agent that has none, so that servers can be tried before there is a model for them.
    seat = Seat(settings, [entry])
    pool, permissions = every_tool(seat, from_outside), Permissions(settings, seat.senders, seat.agents)
    rulings = {tool.name: permissions.at_best(tool) for tool in pool}
    shown = offer([tool for tool in pool if rulings[tool.name].permission != "deny"], settings.tools, ()).shown
    rows: list[dict[str, Any]] = [
        {
            "name": tool.name,
            "source": tool.source,
            "permission": rulings[tool.name].permission,
            "reason": rulings[tool.name].reason,
            "real_values": named_by(settings.tools.real_values, tool.name),
            "tokens": _tokens(shortened(tool, settings.tools.description_characters)),
        }
        for tool in pool
    ]
    if json:
        for row in rows:
            say_json(row)
    else:
        cells = (
            (
                r["name"],
                r["source"],
                r["tokens"],
                r["permission"],
                r["reason"] + "; gets real values" * r["real_values"],
            )
            for r in rows
        )
        say_table(("TOOL", "SOURCE", "TOKENS", "PERMISSION", "BECAUSE"), cells)
        first = f"A first request shows the model {len(shown)}, in about {sum(map(_tokens, shown)):,} tokens."
        say(f"\n{first}" if seat.has_tools else "\nThis agent's model is offered none of them.")
    for server, problem in problems.items():
        print(f"gatehouse: the MCP server {server}: {problem}", file=sys.stderr)
    raise typer.Exit(bool(problems))


async def _gather(config: "Config") -> tuple[Sequence["Tool"], Mapping[str, str]]:
    import anyio

    from gateway.mcp.servers import McpServers
    from gateway.mcp.settings import McpSettings
    from gateway.plugins.installed import load_plugins
    from gateway.store.database import Store

    with Store(config.data_folder) as store:
        # A second copy of a channel server could take messages that are meant for the daemon.
        wanted = McpSettings(
            servers={name: each for name, each in config.mcp.servers.items() if not (each.channel or each.allow)}
        )
        servers, plugins = McpServers(wanted, folder=config.folder, store=store), load_plugins(config)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(servers.run)
            await servers.settled()
            found = [*plugins.tools, *servers.tools()], servers.problems()
            tasks.cancel_scope.cancel()
    return found


def _tokens(tool: "Tool") -> int:
    """An estimate, since each provider counts in its own way."""
    return len(json_format.dumps([tool.name, tool.description, tool.parameters])) // CHARACTERS_A_TOKEN
