"""Brings a database to the current schema, with Alembic."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from gateway.common.errors import GatehouseError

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
    if revision_of(db) == to:
        return
    # Imported here because it is slow to load and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, to)
