"""What a trace needs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("gate_seconds", sa.Float(), nullable=True))
    op.add_column("verdicts", sa.Column("readings", sa.JSON(), nullable=True))
    op.add_column("verdicts", sa.Column("agent", sa.Text(), nullable=True))
    for table, names in {
        "verdicts": ("started_at", "ended_at"),
        "calls": ("asked_at", "started_at", "ended_at"),
        "outbox": ("ended_at",),
    }.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.DateTime(), nullable=True))
