"""Notices that hold a secret, and the places that erased messages keep in the rate limit."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("encrypted_text", sa.LargeBinary()))
    op.create_table(
        "erased_sends",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("sender", sa.LargeBinary(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("erased_sends_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("erased_sends_by_sender", "erased_sends", ["sender", "sent_at"])
