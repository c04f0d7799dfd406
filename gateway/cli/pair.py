"""`gatehouse pair`."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.common import AsJson, ConfigFile, existing_store, local_time, qualified, say, say_json, say_table
from gateway.errors import ConfigError, GatehouseError

if TYPE_CHECKING:
    from gateway.store.database import Transaction
    from gateway.store.pairings import Pairing

WELCOME = "You have been let in. What you wrote before was not kept, so please send it again."


def pair(
    action: Annotated[Literal["list", "approve", "revoke"], typer.Argument(case_sensitive=False)] = "list",
    which: Annotated[str, typer.Argument(help="The code to approve, or the channel:id to revoke.")] = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List who asks to be let in and who has been, approve a code, or revoke a pairing."""
    if action != "list" and not which:
        raise ConfigError("Say whom, as in `gatehouse pair approve CODE` or `gatehouse pair revoke telegram:12345`.")
    with existing_store(config) as store, store.transaction() as tx:
        pairings = tx.pairings.all()
        done = _approve(tx, which) if action == "approve" else _revoke(tx, which) if action == "revoke" else None
    if done:
        say(done)
    else:
        _list(pairings, json)


def _approve(tx: "Transaction", code: str) -> str:
    if (pairing := tx.pairings.approve(re.sub(r"[\W_]", "", code).upper())) is None:
        raise GatehouseError("No such code is waiting. A code lasts an hour; after that, a new DM brings a new one.")
    tx.outbox.tell(pairing.conversation_id, tx.conversations.address(pairing.conversation_id), WELCOME)
    return f"{pairing.channel}:{pairing.user_id} is let in."


def _revoke(tx: "Transaction", who: str) -> str:
    if not tx.pairings.revoke(*qualified(who, "telegram:12345")):
        raise GatehouseError(f"{who} is not paired. To shut out someone whom `allow` covers, use `deny`.")
    return f"{who} is no longer paired."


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
