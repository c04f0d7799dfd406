"""Hidden values get a fingerprint and a shape, by which they are found again in any spelling."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("vault", sa.Column("fingerprint", sa.LargeBinary(), nullable=True))
    op.add_column("vault", sa.Column("shape", sa.Text(), nullable=True))
    # A migration has no keys, so the vault fills these rows in when their chat is next used.
    vault = sa.table("vault", sa.column("digest"), sa.column("shape"))
    op.execute(vault.update().where(vault.c.digest.is_not(None)).values(shape="unindexed"))
    op.create_index("vault_by_fingerprint", "vault", ["fingerprint"])
    op.create_index("vault_by_shape", "vault", ["channel", "chat_id", "shape"])
