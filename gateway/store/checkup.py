"""Looks at the database without making, migrating or locking it."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import Connection, select

from gateway.common.errors import ConfigError
from gateway.common.keys import UserKey
from gateway.store.database import FILE_NAME, backend
from gateway.store.keyring import unlock
from gateway.store.migrations import REVISIONS, revision_of
from gateway.store.schema.access import keyring
from gateway.store.sqlite import damaged


@dataclass(frozen=True)
class Checkup:
    exists: bool = False
    current: bool = False
    """It needs no migration."""
    locked_because: str | None = None


def check_up(data_dir: Path, url: SecretStr | None, *, every_page: bool = False) -> Checkup:
    """Call it from a worker thread. Raises if the database is out of reach, damaged or newer than this version."""
    path = data_dir / FILE_NAME
    if not (url or (path.exists() and path.stat().st_size)):
        return Checkup()
    database = backend(path, url)
    try:
        with database.connect() as db:
            if every_page and not url and db.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise damaged(path)
            # Without this, `unlock` would make keys.
            if (revision := revision_of(db)) is None or db.scalar(select(keyring.c.id).limit(1)) is None:
                return Checkup()
            return Checkup(True, revision == REVISIONS[-1], _locked_because(db, UserKey(data_dir / "key")))
    finally:
        database.engine.dispose()


def _locked_because(db: Connection, user_key: UserKey) -> str | None:
    try:
        unlock(db, user_key)
    except ConfigError as error:
        return str(error).removesuffix(" Nothing was changed.")
    return None
