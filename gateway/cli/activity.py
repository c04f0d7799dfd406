"""`gatehouse activity`."""

from dataclasses import asdict
from typing import Annotated

import typer

from gateway.cli.common import AsJson, ConfigFile, local_time, say, say_json, say_table, transaction


def activity(
    admin: Annotated[str, typer.Option(help="Only this admin's.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=100_000, help="How many of the latest.")] = 50,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List what admins have done, in the console and on the command line."""
    with transaction(config) as tx:
        actions = tx.actions.latest(limit, admin=admin.strip())[::-1]
    if json:
        for each in actions:
            say_json(asdict(each))
    elif actions:
        rows = ((local_time(e.done_at), e.admin, e.via, e.what, e.message_id or e.whom) for e in actions)
        say_table(("WHEN", "ADMIN", "FROM", "ACTION", "MESSAGE OR SENDER"), rows)
    else:
        say("Nothing is on record.")
