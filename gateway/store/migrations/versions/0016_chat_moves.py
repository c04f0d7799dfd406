"""Groups to which their platform has given a new id."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "chat_moves",
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("new_id", sa.Text(), nullable=False),
        sa.Column("old_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "new_id", name=op.f("chat_moves_pkey")),
    )
