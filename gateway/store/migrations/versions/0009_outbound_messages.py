"""Outbound messages get attachments, the key of their notice, and the person whom they name."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ASKS_TO_PAIR = " asks to be let in. See: gatehouse pair"
_UNDELIVERED = "I had an answer for you, but it could not be delivered here. Please ask again."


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
    _add_keys()


def _add_keys() -> None:
    """For the notices that the gateway has to recognise. Any other that is already stored keeps an empty key."""
    names = ("kind", "notice_key", "about_user", "text")
    outbox = sa.table("outbox", sa.column("message_id"), *(sa.column(name, sa.Text()) for name in names))
    notices = outbox.update().where(outbox.c.kind == "notice")
    op.execute(
        notices.where(outbox.c.message_id.is_(None), outbox.c.text.endswith(_ASKS_TO_PAIR)).values(
            notice_key="admission.pairing_alert", about_user=sa.func.replace(outbox.c.text, _ASKS_TO_PAIR, "")
        )
    )
    op.execute(notices.where(outbox.c.text == _UNDELIVERED).values(notice_key="delivery.undelivered"))
