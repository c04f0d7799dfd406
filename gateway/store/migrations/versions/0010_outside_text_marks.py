"""Calls, subtasks and memories say whether they hold outside text, and a call what its approver should know."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for table in ("calls", "tasks", "memories"):
        op.add_column(table, sa.Column("outside_text", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("calls", sa.Column("disclosure", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("memories", sa.Column("message_id", sa.Integer(), nullable=True))
    calls = sa.table("calls", sa.column("tool", sa.Text()), sa.column("outside_text", sa.Boolean()))
    op.execute(calls.update().where(calls.c.tool.startswith("mcp__", autoescape=True)).values(outside_text=True))
