"""The keys, the hidden values, and who has been let in."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table, Text

from gateway.store.schema.columns import Moment, conversation, metadata, moment, text

keyring = Table("keyring", metadata, Column("id", Integer, primary_key=True), Column("sealed", LargeBinary))

vault = Table(
    "vault",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("chat_id", Text, primary_key=True),
    Column("type", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("digest", LargeBinary),
    Column("sealed", LargeBinary),
    text("user_ids"),
    moment("used_at"),
    Column("fingerprint", LargeBinary),
    Column("shape", Text),
    # For a value that was written only in private threads: their ids. It is restored nowhere else in the chat.
    Column("private_threads", Text),
    Index("vault_by_digest", "digest", unique=True),
    Index("vault_by_fingerprint", "fingerprint"),
    Index("vault_by_shape", "channel", "chat_id", "shape"),
)

pairings = Table(
    "pairings",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("user_id", Text, primary_key=True),
    conversation(),
    text("code"),
    moment("requested_at"),
    Column("approved_at", Moment),
)
