"""`gatehouse held`."""

from typing import Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import AsJson, ConfigFile, say, say_json, transaction
from gateway.cli.views import as_json, say_records
from gateway.common.errors import ConfigError

MAX_LISTED = 1000


def held(
    action: Annotated[Literal["list", "release", "discard"], typer.Argument(case_sensitive=False)] = "list",
    ids: Annotated[list[int] | None, typer.Argument(help="The messages' ids.", min=0, max=2**62)] = None,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List held messages, or release or discard some. A released message goes through the remaining gates."""
    from gateway.admin.actions import discard_message, release_message
    from gateway.store.verdicts import Filter

    if action != "list" and not ids:
        raise ConfigError(f"Say which, as in: gatehouse held {action} 12")
    act = release_message if action == "release" else discard_message
    with transaction(config, writing=action != "list") as tx:
        done = [act(tx, this_admin(), each) for each in dict.fromkeys(ids or ()) if action != "list"]
        records = tx.browsing.page(Filter(state="held"), limit=MAX_LISTED).records[::-1]
    if done:
        say("\n".join(done))
    elif json:
        for record in records:
            say_json(as_json(record))
    elif records:
        say_records(records)
        say("\nRead one with `gatehouse explain ID`; then `gatehouse held release ID` or `gatehouse held discard ID`.")
    else:
        say("No message is held.")
