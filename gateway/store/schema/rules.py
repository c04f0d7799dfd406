"""Each version of the rules, and of the other sections of the configuration that the console edits."""

from sqlalchemy import Column, Integer, LargeBinary, Table, Text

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
    Column("section", Text, primary_key=True, server_default="rules"),
)
