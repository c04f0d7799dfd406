"""Files that a conversation keeps, so that later turns can query, read or see them."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, LargeBinary, Table

from gateway.store.schema.columns import conversation, metadata, text

kept_files = Table(
    "kept_files",
    metadata,
    Column("id", Integer, primary_key=True),
    conversation(),
    # A file goes with the message or the call that brought it, whether that is erased or grows old.
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    Column("call_id", ForeignKey("calls.id", ondelete="CASCADE")),
    text("kind"),
    text("name"),
    Column("columns", JSON, nullable=False, default=list),
    text("text"),
    Column("encrypted_content", LargeBinary),
    Index("kept_files_by_conversation", "conversation_id"),
    Index("kept_files_by_message", "message_id"),
    Index("kept_files_by_call", "call_id"),
    sqlite_autoincrement=True,
)
