"""Outbound messages get attachments, the key of their notice, and the person whom they name."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ASKS_TO_PAIR = " asks to be let in. See: gatehouse pair"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("notice_key", sa.Text(), nullable=False, server_default=""))
    op.add_column("outbox", sa.Column("about_user", sa.Text(), nullable=False, server_default=""))
    op.add_column("outbox", sa.Column("attachment_count", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "outbox_attachments",
        sa.Column("reply_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("encrypted_header", sa.LargeBinary(), nullable=False),
        sa.Column("encrypted_content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["reply_id"], ["outbox.id"], name=op.f("outbox_attachments_reply_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("reply_id", "position", name=op.f("outbox_attachments_pkey")),
    )
    outbox = sa.table("outbox", *map(sa.column, ("kind", "message_id", "about_user")), sa.column("text", sa.Text()))
    op.execute(
        outbox.update()
        .where(outbox.c.kind == "notice", outbox.c.message_id.is_(None), outbox.c.text.endswith(_ASKS_TO_PAIR))
        .values(about_user=sa.func.replace(outbox.c.text, _ASKS_TO_PAIR, ""))
    )
