"""`gatehouse forget` and `gatehouse key`."""

import os
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import ConfigFile, existing_store, say, split_channel_id
from gateway.common.errors import ConfigError, GatehouseError

NEW_KEY = "GATEHOUSE_NEW_KEY"


def forget(
    user: Annotated[str, typer.Option(help="Such as slack:U0123: their DMs, and their part in groups.")] = "",
    chat: Annotated[str, typer.Option(help="Such as slack:C0123, with its threads.")] = "",
    config: ConfigFile = None,
) -> None:
    """Erase what is stored of a user or a chat, down to the bytes. It cannot be undone."""
    from gateway.admin.erasure import forget_chat, forget_user
    from gateway.store.backups import backups_folder

    if bool(user) == bool(chat):
        raise ConfigError("Give one of --user and --chat, as in: gatehouse forget --user slack:U0123")
    channel, name = split_channel_id(user or chat, "slack:U0123")
    with existing_store(config) as store:
        counts = asdict((forget_user if user else forget_chat)(store, channel, name, this_admin()))
    if not any(counts.values()):
        raise GatehouseError("Nothing is stored under that id. `gatehouse log --json` shows ids as they are spelled.")
    say("Erased: " + ", ".join(f"{what} {count:,}" for what, count in counts.items()) + ".")
    if counts["accounts"]:
        say("The daemon has their accounts' tokens revoked and deletes them: now, or else when it next starts.")
    if any((backups := backups_folder(store.path.parent)).glob("*")):
        say(f"Backups are not changed. Delete those in {backups} that should not outlast this.")


def key(action: Annotated[Literal["rotate"], typer.Argument()], config: ConfigFile = None) -> None:
    """Rotate the vault's key: to the one in GATEHOUSE_NEW_KEY, or else to a new key file."""
    from gateway.admin.erasure import rotate_key
    from gateway.common.keys import VARIABLE, long_enough

    with existing_store(config) as store:
        replacement = os.environ.get(NEW_KEY, "").strip()
        if store.user_key.from_environment and not replacement:
            raise ConfigError(f"The key comes from {VARIABLE}, so put the new one in {NEW_KEY} and run this again.")
        rotate_key(store, long_enough(replacement, NEW_KEY) if replacement else None)
        with store.transaction() as tx:
            tx.actions.record(this_admin(), "Rotated the key")
    then = (
        f"Set {VARIABLE} to it before the next start." if replacement else f"The new one is in {store.user_key.file}."
    )
    say(f"The key is rotated, and the old one no longer opens this database. {then}")
    say("A backup made before now needs the old key, if this database is lost. Make a new one: gatehouse backup")
