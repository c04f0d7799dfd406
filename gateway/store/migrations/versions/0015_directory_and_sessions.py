"""The names of people and chats, and sessions that can be ended."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "directory",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary()),
        sa.Column("sealed", sa.LargeBinary()),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("unaddressed", sa.Integer(), nullable=False),
        sa.Column("unaddressed_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("kind", "channel", "id", name=op.f("directory_pkey")),
    )
    op.create_index("directory_by_digest", "directory", ["digest"])
    op.create_table(
        "sessions",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("sessions_pkey")),
    )
