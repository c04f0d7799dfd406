"""Who is signed in to the console and the chat page."""

from sqlalchemy import Column, LargeBinary, Table

from gateway.store.schema.columns import metadata, moment

sessions = Table(
    "sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
    moment("expires_at"),
)
