"""What erasure and retention keep for themselves. None of it holds anybody's words or id."""

from typing import Literal

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table

from gateway.store.schema.columns import Moment, metadata, moment, text

ErasureKind = Literal["user", "chat", "message", "pairing", "preference", "account", "memory", "schedule"]

# Each thing that somebody had erased, as a keyed hash, so that restoring an older backup can erase it again.
erasures = Table(
    "erasures",
    metadata,
    Column("id", Integer, primary_key=True),
    text("kind"),
    Column("digest", LargeBinary, nullable=False),
    moment("erased_at"),
    sqlite_autoincrement=True,
)

# When messages that have since been erased were sent, so that deleting one does not free its place in the rate limit.
erased_sends = Table(
    "erased_sends",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sender", LargeBinary, nullable=False),  # the keyed hash of the channel and the user's id
    moment("sent_at"),
    Index("erased_sends_by_sender", "sender", "sent_at"),
    sqlite_autoincrement=True,
)

# The history can outlive a message's verdict. This finds the turn if the message is deleted or edited after that.
expired_messages = Table(
    "expired_messages",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("digest", LargeBinary),
    Column("lead_id", Integer),
    Column("chain_id", Integer),
    Column("turn_id", ForeignKey("history.id", ondelete="CASCADE"), nullable=False),
    Index("expired_messages_by_digest", "digest"),
    Index("expired_messages_by_chain", "chain_id"),
    Index("expired_messages_by_turn", "turn_id"),
)

# One row: the time by which retention goes, and the reading of the clock that it does not believe yet.
retention_clock = Table(
    "retention_clock",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    moment("believed"),
    Column("doubted", Moment),
)
