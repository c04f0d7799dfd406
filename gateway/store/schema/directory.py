"""The names of the people and chats that Gatehouse has met."""

from sqlalchemy import Column, Index, LargeBinary, Table, Text

from gateway.store.schema.columns import Moment, count, metadata, moment

directory = Table(
    "directory",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("digest", LargeBinary),
    Column("sealed", LargeBinary),
    moment("seen_at"),
    count("unaddressed"),
    Column("unaddressed_at", Moment),
    Index("directory_by_digest", "digest"),
)
