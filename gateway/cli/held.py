"""`gatehouse held`."""

from typing import Annotated, Literal

import typer

from gateway.cli.common import AsJson, ConfigFile, existing_store, say, say_json
from gateway.cli.views import as_json, say_records
from gateway.errors import ConfigError

MOST = 1000


def held(
    action: Annotated[Literal["list", "release", "discard"], typer.Argument(case_sensitive=False)] = "list",
    ids: Annotated[list[int] | None, typer.Argument(help="The messages' ids.", min=0, max=2**62)] = None,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List held messages, or release or discard some. A released message goes through the remaining gates."""
    from gateway.held import dismiss, release
    from gateway.store.verdicts import Filter

    if action != "list" and not ids:
        raise ConfigError(f"Say which, as in: gatehouse held {action} 12")
    with existing_store(config) as store, store.transaction() as tx:
        records = tx.verdicts.find(Filter(state="held"), limit=MOST, after=0)
        for message_id in dict.fromkeys(ids or ()):
            if action == "release":
                release(tx, message_id)
            elif action == "discard":
                dismiss(tx, message_id, "discarded")
    if action != "list":
        say(f"{'Released' if action == 'release' else 'Discarded'}: {', '.join(map(str, ids or ()))}")
    elif json:
        for record in records:
            say_json(as_json(record))
    elif records:
        say_records(records)
        say("\nRead one with `gatehouse explain ID`; then `gatehouse held release ID` or `gatehouse held discard ID`.")
    else:
        say("No message is held.")
