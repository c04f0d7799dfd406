"""Prices and budgets."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.alter_column("usage", "used_at", new_column_name="started_at")
    for column in (
        sa.Column("agent", sa.Text(), nullable=False, server_default=""),
        sa.Column("purpose", sa.Text(), nullable=False, server_default="turn"),
        sa.Column("milliseconds", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("failure", sa.Text(), nullable=False, server_default=""),
        sa.Column("estimated", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("cost", sa.BigInteger()),
    ):
        op.add_column("usage", column)

    names = ("channel", "chat_id", "user_id", "agent", "model")
    tokens = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    sums = ("requests", "failed", "unpriced", "estimated", *tokens, "cost")
    op.create_table(
        "spending",
        sa.Column("day", sa.Date(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in names),
        sa.Column("direct", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in sums),
        sa.PrimaryKeyConstraint("day", *names, name=op.f("spending_pkey")),
    )
    op.create_index("spending_by_user", "spending", ["channel", "user_id", "day"])
    op.create_index("spending_by_chat", "spending", ["channel", "chat_id", "day"])
    op.create_table(
        "agent_spending",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("cost", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "agent", "shard", name=op.f("agent_spending_pkey")),
    )
    op.create_table(
        "budget_warnings",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("budget_warnings_pkey")),
    )
