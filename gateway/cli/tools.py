"""`gatehouse tools`."""

import json as json_format
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, say, say_json, say_table

if TYPE_CHECKING:
    from gateway.config.model import Config
    from gateway.tools.tool import Tool

CHARACTERS_A_TOKEN = 4


def tools(
    channel: Annotated[str, typer.Option(help="Show the permissions on this channel.")] = "web",
    user: Annotated[str, typer.Option(help="And for this sender's id. Default: a member.")] = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List each tool with its source, its permission and what it adds to a request. It starts the MCP servers."""
    settings = configuration(config)
    import anyio

    from gates.sample import Sample
    from gateway.tools.offer import offer, shortened
    from gateway.tools.permissions import Permissions
    from gateway.tools.settings import named_by

    pool, problems = anyio.run(_gather, settings)
    permissions = Permissions(settings, [Sample(text="", channel=channel, user_id=user).message()])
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
    elif rows:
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
        say(f"\nA first request shows the model {len(shown)}, in about {sum(map(_tokens, shown)):,} tokens.")
    else:
        say("There are no tools. Add an MCP server under [mcp.servers], or a plugin with `gatehouse plugin add`.")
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
        wanted = McpSettings(servers={name: each for name, each in config.mcp.servers.items() if not each.channel})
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
