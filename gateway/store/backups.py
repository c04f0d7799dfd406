"""A backup is one SQLite file, whichever database it is of. The user's key is never in it.

Its header names it as ours and holds a checksum of the rest, since SQLite does not notice a changed byte in a value.
"""

import logging
import os
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from gateway.common.clock import now
from gateway.common.errors import GatehouseError
from gateway.common.keys import Keys, UserKey
from gateway.common.private_files import sync_folder
from gateway.store.backend import Backend, StoreError
from gateway.store.copying import advance_ids, copy_rows, snapshot, tables_of
from gateway.store.keyring import unlock
from gateway.store.migrations import REVISIONS, NewerDatabaseError, migrate, revision_of
from gateway.store.schema.access import keyring
from gateway.store.sqlite import Sqlite

KEPT = 3
"""How many automatic backups of each kind are kept."""
_HEADER_BYTES = 100
_CHECKSUM_AT = 60  # SQLite's user_version
_MARK_AT = 68  # SQLite's application_id
_MARK = b"GhBk"
log = logging.getLogger(__name__)


def backups_folder(data_folder: Path) -> Path:
    return data_folder / "backups"


def dated(kind: str) -> str:
    return f"{kind}-{now():%Y%m%d-%H%M%S-%f}"[:-3]


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Private, and on the same disk, so that what is made there can take its place in one step."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="unfinished-") as scratch:
        yield Path(scratch)


def write_backup(backend: Backend, keys: Keys | None, file: Path) -> None:
    """Copies a database of any revision without migrating it. The file appears whole or not at all."""
    with scratch_in(file.parent) as scratch:
        (draft := scratch / "backup.db").touch(mode=0o600)
        made_at = now()
        _fill(backend, draft)
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as db:
                db.execute("PRAGMA journal_mode = DELETE")
                db.execute("CREATE TABLE backup (made_at TEXT, keys BLOB)")
                db.execute("INSERT INTO backup VALUES (?, ?)", (made_at.isoformat(), keys and fingerprint(keys)))
        except sqlite3.Error as error:
            raise StoreError(f"{file} could not be written: {error}. Check the disk's free space.") from None
        with draft.open("r+b") as opened:
            os.pwrite(opened.fileno(), _checksum(draft), _CHECKSUM_AT)
            os.pwrite(opened.fileno(), _MARK, _MARK_AT)
            os.fsync(opened.fileno())
        draft.replace(file)
    sync_folder(file.parent)


def _fill(backend: Backend, draft: Path) -> None:
    if isinstance(backend, Sqlite):
        # Far quicker than row by row, and for as long as anyone reads, the daemon cannot empty its journal.
        with backend.connect() as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        return
    with snapshot(backend) as source, closing(Sqlite(draft)) as copy, copy.begin() as target:
        migrate(target, revision_of(source) or REVISIONS[-1])
        copy_rows(source, target, tables := tables_of(target))
        advance_ids(source, target, tables)


def automatic_backup(backend: Backend, keys: Keys | None, data_folder: Path, name: str) -> Path:
    """An automatic backup. `name` is like "before-upgrade-0003". The oldest of its kind are deleted."""
    write_backup(backend, keys, file := backups_folder(data_folder) / f"{name}.db")
    others = set(file.parent.glob(f"{'-'.join(name.split('-')[:2])}-*.db")) - {file}
    for old in sorted(others, reverse=True)[KEPT - 1 :]:
        old.unlink(missing_ok=True)
    return file


def back_up_if_behind(backend: Backend, user_key: UserKey, data_folder: Path, db: Connection) -> None:
    """Named by its revision, so that a start that fails again and again replaces only its own."""
    if (revision := revision_of(db)) in (None, REVISIONS[-1]):
        return
    try:
        file = automatic_backup(backend, unlock(db, user_key), data_folder, f"before-upgrade-{revision}")
    except (StoreError, OSError) as error:
        raise StoreError(f"The database was not upgraded, since it could not be backed up first. {error}") from None
    log.info("Upgrading the database. It is backed up in %s", file)


class BackupInfo(NamedTuple):
    made_at: datetime
    key_fingerprint: bytes | None


def stage(file: Path, copy: Path) -> BackupInfo:
    """Checks a backup, and makes `copy` a database of the current revision from it."""
    with file.open("rb") as opened:
        header = opened.read(_HEADER_BYTES)
    if header[_MARK_AT : _MARK_AT + 4] != _MARK:
        raise GatehouseError(f"{file} is not a file that `gatehouse backup` made. Nothing was changed.")
    copy.touch(mode=0o600)
    shutil.copyfile(file, copy)
    damaged = GatehouseError(f"{file} is damaged or cut short. Use another backup. Nothing was changed.")
    with closing(Sqlite(copy)) as staged:
        if _checksum(copy) != header[_CHECKSUM_AT : _CHECKSUM_AT + 4] or not passes_integrity_check(staged):
            raise damaged
        with staged.begin() as db:
            made_at, keys = db.execute(text("SELECT made_at, keys FROM backup")).one()
            for statement in ("DROP TABLE backup", "PRAGMA application_id = 0", "PRAGMA user_version = 0"):
                db.exec_driver_sql(statement)
            try:
                migrate(db)
            except NewerDatabaseError:
                raise GatehouseError(f"{file} is from a newer Gatehouse. Upgrade first. Nothing was changed.") from None
    return BackupInfo(datetime.fromisoformat(made_at), keys)


def passes_integrity_check(backend: Sqlite) -> bool:
    with suppress(StoreError), backend.connect() as db:
        return bool(db.scalar(text("PRAGMA integrity_check(1)")) == "ok")
    return False


def keys_in(db: Connection, secret: str | None) -> Keys | None:
    """Unlike `unlock`, it never makes keys, and returns None for a wrong secret."""
    wrappings = db.scalars(select(keyring.c.sealed)).all() if revision_of(db) and secret else ()
    return next(filter(None, (Keys.unwrap(each, secret or "") for each in wrappings)), None)


def fingerprint(keys: Keys) -> bytes:
    """Shows that a backup is of this installation, even though the key that wraps its keys has been rotated since."""
    return keys.digest("backup")


def _checksum(file: Path) -> bytes:
    checksum = 0
    with file.open("rb") as opened:
        opened.seek(_HEADER_BYTES)
        while chunk := opened.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum.to_bytes(4)
