"""History records who answered and whether outside text was read, and messages can wait for the model."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_SIGNS_OF_OUTSIDE_TEXT = ('"part_kind":"tool-return"', "<quoted", "<attachment")
_verdicts = sa.table("verdicts", sa.column("turn_id"), sa.column("agent"))
_history = sa.table(
    "history", *map(sa.column, ("id", "conversation_id", "agent", "ended_at")), sa.column("messages", sa.Text())
)
_contexts = sa.table(
    "contexts",
    *map(sa.column, ("conversation_id", "history_after", "started_after", "written_at", "user_ids", "plan")),
    *map(sa.column, ("summary", "agents")),
    sa.column("outside_text", sa.Boolean()),
)


def upgrade() -> None:
    op.add_column("history", sa.Column("agent", sa.Text(), nullable=False, server_default=""))
    op.add_column("history", sa.Column("revision", sa.Integer(), nullable=False, server_default="0"))
    op.drop_index("history_by_conversation", "history")
    op.create_index("history_by_conversation", "history", ["conversation_id", "id", "revision"])
    with op.batch_alter_table("contexts") as contexts:
        contexts.add_column(sa.Column("reader", sa.Text(), nullable=False, server_default=""))
        contexts.add_column(sa.Column("started_after", sa.Integer(), nullable=False, server_default="0"))
        contexts.add_column(sa.Column("agents", sa.Text(), nullable=False, server_default=""))
        contexts.add_column(sa.Column("outside_text", sa.Boolean(), nullable=False, server_default=sa.false()))
        contexts.drop_constraint("contexts_pkey", type_="primary")
        contexts.create_primary_key("contexts_pkey", ["conversation_id", "reader"])
    op.create_table(
        "delays",
        sa.Column("message_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["inbox.id"], name=op.f("delays_message_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("message_id", name=op.f("delays_pkey")),
    )
    op.execute(_contexts.update().values(started_after=_contexts.c.history_after))
    _name_agents()
    _mark_outside_text()


def _name_agents() -> None:
    answered = sa.select(_verdicts.c.turn_id, _verdicts.c.agent).where(_verdicts.c.agent.is_not(None)).subquery()
    op.execute(_history.update().where(_history.c.id == answered.c.turn_id).values(agent=answered.c.agent))
    summarised = (
        sa.select(_history.c.conversation_id, _history.c.agent)
        .join(_contexts, _contexts.c.conversation_id == _history.c.conversation_id)
        .where(_contexts.c.summary != "", _history.c.id <= _contexts.c.history_after, _history.c.agent != "")
        .distinct()
    )
    agents: defaultdict[int, str] = defaultdict(str)
    for conversation_id, agent in op.get_bind().execute(summarised).all():
        agents[conversation_id] += f"<{agent}>"
    for conversation_id, names in agents.items():
        op.execute(_contexts.update().where(_contexts.c.conversation_id == conversation_id).values(agents=names))


def _mark_outside_text() -> None:
    """Nothing says what a summary was made from, so each counts as holding outside text."""
    is_outside = sa.or_(*(_history.c.messages.contains(sign, autoescape=True) for sign in _SIGNS_OF_OUTSIDE_TEXT))
    empty = sa.literal("")
    missing = (
        sa.select(_history.c.conversation_id, sa.literal(0), sa.func.max(_history.c.ended_at), empty, empty, empty)
        .where(is_outside, _history.c.conversation_id.not_in(sa.select(_contexts.c.conversation_id)))
        .group_by(_history.c.conversation_id)
    )
    columns = ["conversation_id", "history_after", "written_at", "user_ids", "plan", "summary"]
    op.execute(_contexts.insert().from_select(columns, missing))
    still_read = sa.exists().where(
        _history.c.conversation_id == _contexts.c.conversation_id, _history.c.id > _contexts.c.history_after, is_outside
    )
    op.execute(_contexts.update().where((_contexts.c.summary != "") | still_read).values(outside_text=True))
