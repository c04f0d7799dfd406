"""The private threads in which alone a value was written. For earlier values that is not known."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("vault", sa.Column("private_threads", sa.Text()))
