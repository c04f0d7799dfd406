"""Backs an installation up, takes it back to a backup, or moves it to PostgreSQL."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gateway.admin.restore_lock import FileLocks, Locks, locks_of
from gateway.admin.rewinding import catch_up
from gateway.common.errors import ConfigError, GatehouseError
from gateway.common.keys import VARIABLE, Keys, UserKey, long_enough
from gateway.common.private_files import sync_folder
from gateway.config.model import Config
from gateway.store import backups
from gateway.store.backend import Backend, StoreError
from gateway.store.copying import TABLES, advance_ids, has_data, long_transaction, replace_rows, snapshot
from gateway.store.database import FILE_NAME, Store, backend
from gateway.store.keyring import Keyring, unlock
from gateway.store.migrations import REVISIONS, NewerDatabaseError, revision_of
from gateway.store.rewinding import Rewinding
from gateway.store.sqlite import Sqlite

STEP_ASIDE_SECONDS = 60


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    kept: Path | None
    """Where the replaced database is kept."""
    told: int | None
    """How many chats hear that they lost a request or a schedule. None if the replaced database could not be read."""


def user_key_of(config: Config) -> UserKey:
    return UserKey(config.data_folder / "key")


def back_up(config: Config, place: Path | None) -> Path:
    """`place` is a new file or a folder. The database is not migrated: an older daemon may still be running on it."""
    file = place or backups.backups_folder(config.data_folder)
    if not place or place.is_dir():
        file /= f"{backups.dated('gatehouse')}.db"
    elif os.path.lexists(place):
        raise ConfigError(f"{place} is there already. Name a new file, or a folder.")
    elif not place.parent.is_dir():
        raise ConfigError(f"There is no folder {place.parent}. Make it first.")
    if file.absolute().is_relative_to(config.data_folder):
        _check_owner(config)
    nothing = GatehouseError("There is no database to back up. Run `gatehouse run` first, or give its --config.")
    if (present := _present(config)) is None:
        raise nothing
    with closing(present):
        with snapshot(present) as db:
            if not revision_of(db):
                raise nothing
            keys = unlock(db, user_key_of(config))  # fails here if the backup could never be opened
        backups.write_backup(present, keys, file)
    return file


def is_current(config: Config) -> bool:
    with closing(backend(config.data_folder / FILE_NAME, config.database)) as present, snapshot(present) as db:
        return revision_of(db) == REVISIONS[-1]


def restore(config: Config, file: Path, its_key: str | None) -> Restored:
    """The backup is checked in full before any daemon is asked to stop."""
    _check_owner(config)
    config.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    user_key = user_key_of(config)
    with backups.scratch_in(backups.backups_folder(config.data_folder)) as scratch:
        made_at, fingerprint = backups.stage(file, staged := scratch / FILE_NAME)
        present_keys = _present_keys(config)
        ours = present_keys if present_keys and backups.fingerprint(present_keys) == fingerprint else None
        with closing(Sqlite(staged)) as past, past.begin() as db:
            if not (keys := ours or backups.keys_in(db, its_key) or backups.keys_in(db, user_key.read())):
                raise ConfigError(
                    f"{file} was made under another key. Give --key-file a file that holds it: the `key` of that "
                    f"data folder, or the text of its {VARIABLE}. Nothing was changed."
                )
            ring = Keyring(db, keys)
            ring.keep_only(ring.add(long_enough(user_key.read() or user_key.generate(), user_key.source)))
        busy = f"A Gatehouse did not step aside within {STEP_ASIDE_SECONDS} s. Stop it, and any `gatehouse chat`"
        with _exclusively(locks_of(config), STEP_ASIDE_SECONDS, busy):
            if (present := _usable(config)) is None:
                return Restored(made_at, _swap_files(config, staged), None)
            with closing(present):
                kept = _back_up_present(config, present, present_keys)
                return Restored(made_at, kept, _replace(present, staged, ours))


def _back_up_present(config: Config, present: Backend, keys: Keys | None) -> Path | None:
    with snapshot(present) as db:
        if not revision_of(db):
            return None
    return backups.automatic_backup(present, keys, config.data_folder, backups.dated("before-restore"))


def _replace(present: Backend, staged: Path, same_keys: Keys | None) -> int | None:
    present.prepare()
    with long_transaction(present) as target, closing(Sqlite(staged)) as past, past.begin() as source:
        advance_ids(target, source, TABLES)
        told = catch_up(Rewinding(source, target, same_keys)) if same_keys else None
        replace_rows(source, target)
    return told


def _swap_files(config: Config, staged: Path) -> Path | None:
    """For a SQLite database that is missing, damaged or newer. Its journal must not be left to meet another file."""
    kept = backups.backups_folder(config.data_folder) / backups.dated("unreadable")
    for name in (f"{FILE_NAME}-shm", f"{FILE_NAME}-wal", FILE_NAME):
        if (file := config.data_folder / name).exists():
            kept.mkdir(mode=0o700, exist_ok=True)
            shutil.move(file, kept / name)
    shutil.move(staged, config.data_folder / FILE_NAME)
    sync_folder(config.data_folder)
    return kept if kept.exists() else None


def move_to_postgres(config: Config) -> int:
    """Returns how many rows were copied. The SQLite file is left where it is."""
    if not config.database:
        raise ConfigError('Say where to in the configuration first: database = "postgresql://user:password@host/name"')
    if not (config.data_folder / FILE_NAME).exists():
        raise GatehouseError(f"There is no SQLite database in {config.data_folder}. Give the --config that has one.")
    _check_owner(config)
    with (
        _exclusively(FileLocks(config.data_folder), 0, f"A Gatehouse is running on {config.data_folder}. Stop it"),
        _exclusively(locks_of(config), 0, "A Gatehouse is running on the PostgreSQL database. Stop it"),
        closing(backend(config.data_folder / FILE_NAME, config.database)) as target,
    ):
        with snapshot(target) as db:
            if has_data(db):
                raise GatehouseError("The PostgreSQL database is not empty. Name a new one. Nothing was changed.")
        with Store(config.data_folder) as store:
            target.prepare()
            with long_transaction(store.backend) as source, long_transaction(target) as db:
                return replace_rows(source, db)


@contextmanager
def _exclusively(locks: Locks, seconds: float, busy: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.exclusive(seconds))
        except TimeoutError:
            raise GatehouseError(f"{busy}, and run this again. Nothing was changed.") from None
        yield


def _present(config: Config) -> Backend | None:
    path = config.data_folder / FILE_NAME
    return backend(path, config.database) if config.database or path.exists() else None


def _usable(config: Config) -> Backend | None:
    if not isinstance(present := _present(config), Sqlite):
        return present
    if backups.passes_integrity_check(present):
        with suppress(NewerDatabaseError), snapshot(present) as db:
            revision_of(db)
            return present
    present.close()
    return None


def _present_keys(config: Config) -> Keys | None:
    """A SQLite file may be beyond reading, which is what a restore is for. An unreadable PostgreSQL is an error."""
    if (present := _present(config)) is None:
        return None
    excused = () if config.database else (StoreError, NewerDatabaseError)
    with closing(present), suppress(*excused), snapshot(present) as db:
        return backups.keys_in(db, user_key_of(config).read())
    return None


def _check_owner(config: Config) -> None:
    """Root would leave files there that the daemon cannot open."""
    if (folder := config.data_folder).exists() and (owner := folder.stat().st_uid) != os.geteuid():
        raise ConfigError(f"{folder} is another user's. Run this as that user: sudo -u '#{owner}' gatehouse ...")
