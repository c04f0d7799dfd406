"""What the console shows beyond the messages themselves: alerts, monthly counts, and cases that admins have marked."""

from sqlalchemy import Column, Date, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gateway.store.schema.columns import Moment, count, metadata, moment, text
from gateway.store.schema.turns import calls

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    moment("raised_at"),
    text("notice_key"),
    text("text"),
    sqlite_autoincrement=True,
)

# `kind` is `hidden`, by type and source; `released`, by type and tool; or `rule`, by name.
monthly_counts = Table(
    "monthly_counts",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("month", Date, primary_key=True),
    *(Column(name, Text, primary_key=True) for name in ("name", "source", "channel", "chat_id")),
    count("count"),
)

# One row: the last verdict, and the end of the last tool call, that the monthly counts include.
counting = Table(
    "counting",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    count("verdict_id"),
    Column("calls_ended_at", Moment),
)

# The calls that were given real values, which would otherwise have to be searched for among all.
releases = Table(
    "releases",
    metadata,
    Column("call_id", ForeignKey("calls.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
)

redaction_examples = Table(
    "redaction_examples",
    metadata,
    Column("id", Integer, primary_key=True),
    moment("made_at"),
    text("channel"),
    text("chat_id"),
    text("user_ids"),
    Column("sealed", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

Index("calls_by_end", calls.c.ended_at)
