"""What MCP servers have said of their tools. It holds nobody's words, only keyed hashes."""

from sqlalchemy import Column, LargeBinary, Table, Text

from gateway.store.schema.columns import metadata

tool_descriptions = Table(
    "tool_descriptions",
    metadata,
    Column("server", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False),
)
