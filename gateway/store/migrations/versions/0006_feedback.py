"""Thumbs-down marks."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("posted_ids", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "thumbs_down",
        sa.Column("reply_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("posted_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["reply_id"], ["outbox.id"], name=op.f("thumbs_down_reply_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("reply_id", "posted_id", "user_id", name=op.f("thumbs_down_pkey")),
    )
