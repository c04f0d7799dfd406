"""What model requests have used, and what they cost. Costs are in nano-dollars."""

from sqlalchemy import BigInteger, Column, Date, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gateway.store.schema.columns import count, flag, metadata, moment, text

# One row for each model request. It is deleted with its message.
usage = Table(
    "usage",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    moment("started_at"),
    text("model"),
    count("input_tokens"),
    count("output_tokens"),
    count("cache_read_tokens"),
    count("cache_write_tokens"),
    text("agent"),
    text("purpose"),
    count("milliseconds"),
    text("failure"),
    flag("estimated"),
    Column("cost", BigInteger),
    Index("usage_by_message", "message_id"),
)

SUMS = (
    *("requests", "failed", "unpriced", "estimated"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost"),
)

# The sums that reports read, and the budgets of users and chats.
# They are kept for good, and erasure only takes the names off them.
spending = Table(
    "spending",
    metadata,
    Column("day", Date, primary_key=True),
    *(Column(name, Text, primary_key=True) for name in ("channel", "chat_id", "user_id", "agent", "model")),
    flag("direct"),
    *(Column(name, BigInteger, nullable=False) for name in SUMS),
    Index("spending_by_user", "channel", "user_id", "day"),
    Index("spending_by_chat", "channel", "chat_id", "day"),
)

# The money again, without people, so that checking an agent's or the team's budget does not read a row for each.
# A daemon adds to the rows of its own shard, so that daemons do not queue for one row.
agent_spending = Table(
    "agent_spending",
    metadata,
    Column("day", Date, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("shard", Integer, primary_key=True, autoincrement=False),
    Column("cost", BigInteger, nullable=False),
)

# What the admins have been told, so that they are told once.
budget_warnings = Table(
    "budget_warnings",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("day", Date, nullable=False),
)
