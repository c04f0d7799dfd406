"""Long recordings that are being transcribed, and answers that are to be spoken."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "recordings",
        sa.Column("message_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("state", "problem")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("starts", "samples", "samples_done")),
        sa.Column("reply_id", sa.Integer()),
        sa.Column("encrypted_segments", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["message_id"], ["inbox.id"], name=op.f("recordings_message_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", "digest", name=op.f("recordings_pkey")),
    )
    op.create_table(
        "spoken_answers",
        sa.Column("message_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["verdicts.id"], name=op.f("spoken_answers_message_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("spoken_answers_pkey")),
    )
