"""Groups to which their platform has given a new id. A row outlives `forget`, as the configuration names the old id."""

from sqlalchemy import Column, Table, Text

from gateway.store.schema.columns import metadata, text

chat_moves = Table(
    "chat_moves",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("new_id", Text, primary_key=True),
    text("old_id"),
)
