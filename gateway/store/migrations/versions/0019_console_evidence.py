"""Alerts, monthly counts, examples for redaction, and a history for each part of the file that the console edits."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("raised_at", sa.DateTime(), nullable=False),
        sa.Column("notice_key", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("alerts_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "monthly_counts",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("month", sa.Date(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("chat_id", sa.Text(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint(
            "kind", "month", "name", "source", "channel", "chat_id", name=op.f("monthly_counts_pkey")
        ),
    )
    op.create_table(
        "counting",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("verdict_id", sa.Integer(), nullable=False),
        sa.Column("calls_ended_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name=op.f("counting_pkey")),
    )
    op.create_table(
        "releases",
        sa.Column("call_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["call_id"], ["calls.id"], name=op.f("releases_call_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("call_id", name=op.f("releases_pkey")),
    )
    op.create_table(
        "redaction_examples",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("chat_id", sa.Text(), nullable=False),
        sa.Column("user_ids", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("redaction_examples_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("calls_by_end", "calls", ["ended_at"])
    op.create_index("actions_by_message", "actions", ["message_id"])
    # On SQLite this rebuilds the table, which is safe because no other refers to it.
    with op.batch_alter_table("rule_versions") as table:
        table.add_column(sa.Column("section", sa.Text(), nullable=False, server_default="rules"))
        table.drop_constraint("rule_versions_pkey", type_="primary")
        table.create_primary_key("rule_versions_pkey", ["number", "section"])
