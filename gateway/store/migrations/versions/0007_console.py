"""The record of admins' actions, the hourly tallies, and an index for each filter on messages."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "actions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("done_at", sa.DateTime(), nullable=False),
        sa.Column("admin", sa.Text(), nullable=False),
        sa.Column("via", sa.Text(), nullable=False),
        sa.Column("what", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("actions_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("actions_by_admin", "actions", ["admin", "id"])
    op.create_table(
        "tallies",
        sa.Column("hour", sa.DateTime(), nullable=False),
        sa.Column("counted_until", sa.DateTime(), nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.Column("waits", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("hour", name=op.f("tallies_pkey")),
    )
    for name in ("channel", "user_id", "action", "gate", "outcome", "shadowed", "lead_id"):
        op.create_index(f"verdicts_of_{name}", "verdicts", [name, "id"])
    op.create_index("outbox_by_age", "outbox", ["queued_at"])
