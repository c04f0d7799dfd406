"""Events that have been acknowledged, and wait to be taken in because their chat floods. They are encrypted."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table

from gateway.store.schema.columns import metadata, moment, text

overflow = Table(
    "overflow",
    metadata,
    Column("id", Integer, primary_key=True),
    text("channel"),
    text("chat_id"),
    text("user_id"),
    moment("received_at"),
    Column("encrypted_event", LargeBinary, nullable=False),
    Index("overflow_by_chat", "channel", "chat_id", "id"),
    sqlite_autoincrement=True,
)
