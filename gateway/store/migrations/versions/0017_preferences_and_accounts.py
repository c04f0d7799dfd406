"""People's preferences, their own accounts on MCP servers, and the questions that those servers ask."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "preferences",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name=op.f("preferences_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("preferences_by_user", "preferences", ["channel", "user_id"])
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("secret", sa.LargeBinary()),
        sa.Column("wrong_codes", sa.Integer(), nullable=False),
        sa.Column("call_id", sa.Integer()),
        sa.Column("expires_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["call_id"], ["calls.id"], name=op.f("accounts_call_id_fkey"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("accounts_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("accounts_by_user", "accounts", ["channel", "user_id"])
    op.create_index("accounts_by_call", "accounts", ["call_id"])
    op.create_index("accounts_by_expiry", "accounts", ["expires_at"])
    op.create_table(
        "account_secrets",
        sa.Column("account_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("encrypted", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.DateTime()),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name=op.f("account_secrets_account_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("account_id", "key", name=op.f("account_secrets_pkey")),
    )
    op.create_table(
        "questions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("call_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("encrypted_answer", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["call_id"], ["calls.id"], name=op.f("questions_call_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("questions_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("questions_by_call", "questions", ["call_id"])
