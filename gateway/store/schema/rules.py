"""Each version of the rules."""

from sqlalchemy import Column, Integer, LargeBinary, Table

from gateway.store.schema.columns import flag, metadata, moment, text

rule_versions = Table(
    "rule_versions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    moment("made_at"),
    text("author"),
    flag("aside"),
    Column("undo_to", Integer),
    Column("digest", LargeBinary, nullable=False),
    Column("sealed", LargeBinary),
)
