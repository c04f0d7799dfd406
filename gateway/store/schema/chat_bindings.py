"""The chat that each name in the rules stands for."""

from sqlalchemy import Column, LargeBinary, Table

from gateway.store.schema.columns import metadata, text

chat_bindings = Table(
    "chat_bindings",
    metadata,
    Column("digest", LargeBinary, primary_key=True),  # a keyed hash of the name
    text("chat"),
)
