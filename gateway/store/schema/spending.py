"""What model requests have used."""

from sqlalchemy import Column, ForeignKey, Index, Integer, Table

from gateway.store.schema.columns import count, metadata, moment, text

usage = Table(
    "usage",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    moment("used_at"),
    text("model"),
    count("input_tokens"),
    count("output_tokens"),
    count("cache_read_tokens"),
    count("cache_write_tokens"),
    Index("usage_by_message", "message_id"),
)
