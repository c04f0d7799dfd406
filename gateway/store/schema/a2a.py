"""The tasks that A2A callers have given, and their push notifications."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table

from gateway.store.schema.columns import Moment, count, metadata, text

# Each message of an A2A caller. `hire_id` names its task, by the id of the task's first message.
hires = Table(
    "hires",
    metadata,
    Column("id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("hire_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    Column("canceled_at", Moment),
    Column("sealed", LargeBinary, nullable=False),
    Index("hires_by_hire", "hire_id"),
)

pushes = Table(
    "pushes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("hire_id", ForeignKey("hires.id", ondelete="CASCADE"), nullable=False),
    text("version"),
    text("told"),
    count("failures"),
    Column("not_before", Moment),
    Column("target", LargeBinary, nullable=False),
    Index("pushes_by_hire", "hire_id"),
    Index("pushes_by_time", "not_before"),
    sqlite_autoincrement=True,
)
