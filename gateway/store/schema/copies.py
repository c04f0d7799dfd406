"""Which turns hold a copy of a message that was not sent to the bot: a quote, or what `read_chat` read."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table

from gateway.store.schema.columns import conversation, flag, metadata

copies = Table(
    "copies",
    metadata,
    Column("id", Integer, primary_key=True),
    conversation(),
    Column("message_id", Integer, nullable=False),  # no foreign key, since the history outlives verdicts
    # Of the channel with the copied message's key, or with the id of its author, its chat or its thread.
    Column("digest", LargeBinary, nullable=False),
    flag("is_quote"),
    Index("copies_by_digest", "digest"),
    Index("copies_by_message", "message_id"),
    Index("copies_by_conversation", "conversation_id"),
    sqlite_autoincrement=True,
)

# A thread that the bot is part of, in which something was said that it did not take in.
thread_gaps = Table(
    "thread_gaps",
    metadata,
    Column(
        "conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
)
