"""`gatehouse pair`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import AsJson, ConfigFile, local_time, say, say_json, say_table, split_channel_id, transaction
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gateway.store.pairings import Pairing


def pair(
    action: Annotated[Literal["list", "approve", "revoke"], typer.Argument(case_sensitive=False)] = "list",
    which: Annotated[str, typer.Argument(help="The code to approve, or the channel:id to revoke.")] = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List who asks to be let in and who has been, approve a code, or revoke a pairing."""
    from gateway.admin.actions import approve_pairing, revoke_pairing

    if action != "list" and not which:
        raise ConfigError("Say whom, as in `gatehouse pair approve CODE` or `gatehouse pair revoke telegram:12345`.")
    with transaction(config, writing=action != "list") as tx:
        pairings = tx.pairings.all()
        done = ""
        if action == "approve":
            done = approve_pairing(tx, this_admin(), which)
        elif action == "revoke":
            done = revoke_pairing(tx, this_admin(), *split_channel_id(which, "telegram:12345"))
    if done:
        say(done)
    else:
        _list(pairings, json)


def _list(pairings: list["Pairing"], json: bool) -> None:
    if json:
        for each in pairings:
            say_json({key: getattr(each, key) for key in ("channel", "user_id", "code", "requested_at", "approved_at")})
    elif pairings:
        rows = (
            (
                f"{each.channel}:{each.user_id}",
                "paired" if each.approved_at else "waiting",
                each.code,
                local_time(each.approved_at or each.requested_at),
            )
            for each in pairings
        )
        say_table(("SENDER", "STATE", "CODE", "SINCE"), rows)
    else:
        say("Nobody is paired or waiting. A stranger who writes a DM to the bot is given a code.")
