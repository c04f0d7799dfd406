"""Conversations, and the messages that have come in."""

from sqlalchemy import JSON, Boolean, Column, Date, Float, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gateway.store.schema.columns import Moment, conversation, count, flag, metadata, moment, text

cursors = Table("cursors", metadata, Column("channel", Text, primary_key=True), moment("caught_up_at"))

seen = Table(
    "seen",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    text("channel"),
    moment("seen_at"),
)

unaddressed = Table(
    "unaddressed",
    metadata,
    Column("day", Date, primary_key=True),
    Column("channel", Text, primary_key=True),
    count("messages"),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Integer, primary_key=True),
    text("channel"),
    text("chat_id"),
    text("thread_id"),
    text("aside"),
    Column("direct", Boolean, nullable=False),
    text("owner_id"),
    Column("route", LargeBinary),
    Column("joined_at", Moment),
    moment("active_at"),
    Index("conversations_by_address", "channel", "chat_id", "thread_id", "aside", unique=True),
    sqlite_autoincrement=True,
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary),
    text("channel"),
    text("chat_id"),
    text("thread_id"),
    text("user_id"),
    text("user_ids"),
    text("origin"),
    flag("direct"),
    flag("external"),
    Column("groups", JSON, nullable=False, default=list),
    moment("sent_at"),
    moment("received_at"),
    text("action"),
    text("gate"),
    text("reason"),
    Column("steps", JSON, nullable=False, default=list),
    Column("findings", JSON, nullable=False, default=list),
    flag("shadowed"),
    Column("envelope", Text),
    text("outcome"),
    Column("lead_id", Integer),
    Column("turn_id", Integer),
    Column("chain_id", Integer),
    Column("gate_seconds", Float),
    Column("readings", JSON(none_as_null=True)),
    Column("agent", Text),
    Column("started_at", Moment),
    Column("ended_at", Moment),
    Column("reply_id", Integer),  # for a verdict on a reply: its row in the outbox
    Index("verdicts_by_chain", "chain_id"),
    Index("verdicts_by_digest", "digest"),
    Index("verdicts_by_sender", "channel", "user_id", "sent_at"),
    Index("verdicts_by_chat", "channel", "chat_id", "id"),
    Index("verdicts_by_age", "received_at"),
    sqlite_autoincrement=True,
)

inbox = Table(
    "inbox",
    metadata,
    Column("id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    conversation(),
    text("state"),
    Column("progress_id", ForeignKey("progress.id", ondelete="SET NULL")),
    Column("waived", JSON, nullable=False, default=list),
    count("starts"),
    moment("since"),
    Column("brief", LargeBinary),
    Column("sealed", LargeBinary, nullable=False),
    Index("inbox_by_conversation", "conversation_id", "id"),
)
