"""Thumbs-down reactions on replies."""

from sqlalchemy import Column, ForeignKey, Table, Text

from gateway.store.schema.columns import metadata, text

thumbs_down = Table(
    "thumbs_down",
    metadata,
    Column("reply_id", ForeignKey("outbox.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    # Each part of a reply has reactions of its own.
    Column("posted_id", Text, primary_key=True),
    Column("user_id", Text, primary_key=True),
    text("channel"),
)
