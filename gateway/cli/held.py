"""`gatehouse held`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import AsJson, ConfigFile, configuration, say, say_json, transaction
from gateway.cli.views import as_json, say_records
from gateway.common.errors import ConfigError

MAX_LISTED = 1000


def held(
    action: Annotated[Literal["list", "release", "discard"], typer.Argument(case_sensitive=False)] = "list",
    ids: Annotated[list[int] | None, typer.Argument(help="The messages' ids.", min=0, max=2**62)] = None,
    text: Annotated[str | None, typer.Option(help="With release: send this in the place of a held reply.")] = None,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List held messages and replies, or release or discard some. A message then meets the remaining gates."""
    from gateway.admin.actions import discard_message, release_message
    from gateway.store.verdicts import Filter

    if action != "list" and not ids:
        raise ConfigError(f"Say which, as in: gatehouse held {action} 12")
    if text is not None:
        if action != "release" or not ids or len(ids) > 1:
            raise ConfigError('--text goes with one held reply, as in: gatehouse held release 12 --text "Ask HR."')
        _release_edited(ids[0], text, config)
        return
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


def _release_edited(message_id: int, text: str, config: Path | None) -> None:
    from gateway.admin.held_replies import release_edited
    from gateway.runtime.gates import build_pipeline

    pipeline = build_pipeline(configuration(config))
    with transaction(config, writing=True) as tx:
        done = release_edited(tx, this_admin(), message_id, text, pipeline)
    say(done)
