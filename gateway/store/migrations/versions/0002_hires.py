"""Work that other systems ask for over A2A."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("chain_id", sa.Integer(), nullable=True))
    op.create_index("verdicts_by_chain", "verdicts", ["chain_id"])
    op.create_table(
        "hires",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("hire_id", sa.Integer(), nullable=False),
        sa.Column("canceled_at", sa.DateTime(), nullable=True),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["verdicts.id"], name=op.f("hires_id_fkey"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["hire_id"], ["verdicts.id"], name=op.f("hires_hire_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("hires_pkey")),
    )
    op.create_index("hires_by_hire", "hires", ["hire_id"])
    op.create_table(
        "pushes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("hire_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("told", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.DateTime(), nullable=True),
        sa.Column("target", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["hire_id"], ["hires.id"], name=op.f("pushes_hire_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pushes_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_index("pushes_by_hire", "pushes", ["hire_id"])
    op.create_index("pushes_by_time", "pushes", ["not_before"])
