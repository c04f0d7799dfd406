"""Tables, long documents and pictures that a conversation keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    owners = {"conversation_id": "conversations", "message_id": "verdicts", "call_id": "calls"}
    op.create_table(
        "kept_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("conversation_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("call_id", sa.Integer()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("columns", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("encrypted_content", sa.LargeBinary()),
        *(
            sa.ForeignKeyConstraint([key], [f"{table}.id"], name=op.f(f"kept_files_{key}_fkey"), ondelete="CASCADE")
            for key, table in owners.items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kept_files_pkey")),
        sqlite_autoincrement=True,
    )
    for key in owners:
        op.create_index(f"kept_files_by_{key.removesuffix('_id')}", "kept_files", [key])
