"""The kind of each admin's action. Earlier rows have only their sentence to show it."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"

_SENTENCES = {
    "sign_in": ("Signed in%", "Signed out", "Was refused%"),
    "configuration": ("Changed %",),
    "release": ("Released a held %", "Edited and released a held %"),
}


def upgrade() -> None:
    op.add_column("actions", sa.Column("kind", sa.Text(), nullable=False, server_default="other"))
    actions = sa.table("actions", *(sa.column(name, sa.Text()) for name in ("kind", "via", "what")))
    for kind, sentences in _SENTENCES.items():
        rows = actions.update().where(sa.or_(*map(actions.c.what.like, sentences)))
        if kind == "sign_in":  # on the command line, one signs in to an MCP server
            rows = rows.where(actions.c.via == "console")
        op.execute(rows.values(kind=kind))
