"""Brings a database to the current schema, with Alembic."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from gateway.common.errors import GatehouseError
from gateway.store.schema import metadata

FOLDER = Path(__file__).parent
REVISIONS = sorted(file.name.partition("_")[0] for file in FOLDER.glob("versions/[0-9]*.py"))


class NewerDatabaseError(GatehouseError):
    pass


def revision_of(db: Connection) -> str | None:
    """None for an empty database. It only reads, and raises for one that this version does not know."""
    versioned = inspect(db).has_table("alembic_version")
    revision: str | None = db.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
    if revision not in (None, *REVISIONS):
        raise NewerDatabaseError("The database was written by a newer Gatehouse. Upgrade; it has been left untouched.")
    return revision


def migrate(db: Connection, to: str = REVISIONS[-1]) -> None:
    revision = revision_of(db)
    if revision == to:
        return
    # On PostgreSQL, migrations also install triggers and the job queue.
    if revision is None and to == REVISIONS[-1] and db.dialect.name == "sqlite":
        _create_as_declared(db)
    else:
        upgrade(db, to)


def upgrade(db: Connection, to: str) -> None:
    """Runs each migration up to the revision `to`."""
    # Imported here because it is slow to load and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, to)


def _create_as_declared(db: Connection) -> None:
    """Spares a first start from loading Alembic and replaying every migration. A test compares the two results."""
    metadata.create_all(db, checkfirst=False)
    db.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    db.execute(text("INSERT INTO alembic_version VALUES (:revision)"), {"revision": REVISIONS[-1]})
