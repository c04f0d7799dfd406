"""A verdict on a reply names its outbox row, and a chat's name in a rule stays bound to one id."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("reply_id", sa.Integer(), nullable=True))
    op.create_table(
        "chat_bindings",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("chat", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("chat_bindings_pkey")),
    )
