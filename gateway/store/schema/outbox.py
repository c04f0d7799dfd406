"""What is to be sent."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gateway.store.schema.columns import Moment, conversation, count, flag, metadata, moment, text

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    conversation(),
    Column("message_id", Integer),
    Column("turn_id", Integer),
    Column("call_id", ForeignKey("calls.id", ondelete="CASCADE")),
    text("key"),
    text("kind"),
    text("state"),
    Column("route", LargeBinary),
    Column("draft_id", Text),
    Column("replaces", Integer),
    Column("posted_id", Text),
    text("posted_ids"),
    count("parts_sent"),
    flag("unsure"),
    count("repeats"),
    count("refusals"),
    count("unknowns"),
    moment("not_before"),
    text("error"),
    moment("queued_at"),
    Column("ended_at", Moment),
    text("text"),
    Column("encrypted_text", LargeBinary),  # what is sent in place of `text`, for a notice that holds a secret
    text("notice_key"),
    text("about_user"),
    count("attachment_count"),
    Index("outbox_by_state", "state", "conversation_id"),
    Index("outbox_by_conversation", "conversation_id", "id"),
    Index("outbox_by_message", "message_id"),
    Index("outbox_by_turn", "turn_id"),
    Index("outbox_by_call", "call_id"),
    sqlite_autoincrement=True,
)

outbox_attachments = Table(
    "outbox_attachments",
    metadata,
    Column("reply_id", ForeignKey("outbox.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("encrypted_header", LargeBinary, nullable=False),  # JSON: the name and the media type
    Column("encrypted_content", LargeBinary, nullable=False),
)

leftover_drafts = Table(
    "leftover_drafts",
    metadata,
    Column(
        "conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    Column("draft_id", Text, primary_key=True),
    count("failures"),
)
