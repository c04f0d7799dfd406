"""`gatehouse mcp`."""

from typing import Annotated, Literal

import typer

from gateway.cli.audit import record_action
from gateway.cli.common import ConfigFile, configuration, say
from gateway.common.errors import ConfigError


def mcp(
    action: Annotated[Literal["login", "logout"], typer.Argument(case_sensitive=False)],
    server: Annotated[str, typer.Argument(help="Its name in [mcp.servers].")],
    config: ConfigFile = None,
) -> None:
    """Sign in to an MCP server that uses OAuth, or forget its tokens."""
    loaded = configuration(config)
    if (settings := loaded.mcp.servers.get(server)) is None:
        known = ", ".join(loaded.mcp.servers)
        raise ConfigError(f"There is no MCP server {server}. " + (f"Use one of {known}." if known else "Add it first."))

    import anyio

    from gateway.agent.mcp.oauth import Credentials
    from gateway.store.database import Store

    with Store(loaded.data_folder, loaded.database) as store:
        credentials = Credentials(server, settings, store)
        if action == "login":
            anyio.run(credentials.login)
            say(f"Signed in to {server}. A running Gatehouse connects to it within a minute.")
        else:
            revoked = anyio.run(credentials.logout)
            say(f"The tokens for {server} are {'revoked and ' if revoked else ''}forgotten.")
    record_action(loaded, f"Signed {'in to' if action == 'login' else 'out of'} the MCP server {server}")
