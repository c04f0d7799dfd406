"""`gatehouse backup`, `gatehouse restore` and `gatehouse db copy`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gateway.cli.audit import record_action, this_admin
from gateway.cli.common import ConfigFile, configuration, local_time, say
from gateway.common.errors import ConfigError


def backup(
    place: Annotated[str, typer.Argument(help="A new file, or a folder. Default: backups in data_dir.")] = "",
    config: ConfigFile = None,
) -> None:
    """Copy the database into one file. The daemon may go on running."""
    settings = configuration(config)
    from gateway.admin.backup import back_up, is_current, user_key_of

    if place.endswith("/") and not Path(place).is_dir():
        raise ConfigError(f"There is no folder {place}. Make it first.")
    file = back_up(settings, Path(place) if place else None)
    say(f"Backed up to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    say(f"The key is not in it. Keep a copy of {user_key_of(settings).source} elsewhere: the backup needs it.")
    if is_current(settings):  # or else recording it would migrate the database
        record_action(settings, "Made a backup")


def restore(
    file: Annotated[Path, typer.Argument(help="What `gatehouse backup` made.", exists=True, dir_okay=False)],
    key_file: Annotated[
        Path | None,
        typer.Option(help="The backup's key, if it is another installation's.", exists=True, dir_okay=False),
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Go back to a backup. What is there now is kept aside, and running daemons start again by themselves."""
    settings = configuration(config)
    from gateway.admin import backup as backups
    from gateway.common.saved_text import read_text

    done = backups.restore(settings, file, read_text(key_file).strip() if key_file else None)
    say(f"Restored the backup of {local_time(done.made_at)}.")
    if done.kept:
        say(f"What was there is kept in {done.kept}")
    if done.told is None:
        say("What has happened since is not known here, so some messages may be answered a second time.")
        say("Whoever was forgotten or unpaired since then is back: repeat those commands.")
    else:
        say("Whoever was forgotten or unpaired since then stays so, and deleted messages stay deleted.")
        if done.told:
            say(f"Chats that lost an open request or a schedule, and will be asked to send it again: {done.told:,}.")
    record_action(settings, f"Restored the backup of {done.made_at:%Y-%m-%d %H:%M} UTC")


def db(action: Annotated[Literal["copy"], typer.Argument()], config: ConfigFile = None) -> None:
    """Copy the SQLite database in data_dir into the empty PostgreSQL one that `database` names."""
    settings = configuration(config)
    from gateway.admin.backup import move_to_postgres, user_key_of
    from gateway.runtime.rules.file import SectionFile
    from gateway.runtime.rules.sections import SECTIONS
    from gateway.runtime.rules.versions import is_worth_a_version, record
    from gateway.store.database import FILE_NAME, Store

    texts = {section: SectionFile(settings.file, section).text for section in SECTIONS}
    say(f"Copied {move_to_postgres(settings):,} rows to PostgreSQL.")
    with Store(settings.data_folder, settings.database) as store, store.transaction() as tx:
        # From now on the history counts and not the file, which may have been edited since the daemon stopped.
        for section, text in texts.items():
            if is_worth_a_version(tx, section, text):
                record(tx, section, text)
        tx.actions.record(this_admin(), "Copied the database to PostgreSQL")
    say(f"Its key is the one in {user_key_of(settings).source}. Give it to every other daemon as GATEHOUSE_KEY.")
    say(f"Delete {settings.data_folder / FILE_NAME} once you are sure: `gatehouse forget` no longer reaches it.")
