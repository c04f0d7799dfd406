"""What belongs to one person: their preferences, their own accounts on MCP servers, and the questions put to them."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gateway.store.schema.columns import Moment, count, metadata, moment, text

preferences = Table(
    "preferences",
    metadata,
    Column("id", Integer, primary_key=True),
    text("channel"),
    text("user_id"),
    text("kind"),
    text("value"),
    Column("message_id", Integer),  # no foreign key, since preferences outlive verdicts
    Index("preferences_by_user", "channel", "user_id"),
    sqlite_autoincrement=True,
)

# A sign-in, from its link to the connected account. `secret` is the keyed hash of what its next step must show.
accounts = Table(
    "accounts",
    metadata,
    Column("id", Integer, primary_key=True),
    text("channel"),
    text("user_id"),
    text("server"),
    text("state"),
    Column("secret", LargeBinary),
    count("wrong_codes"),
    Column("call_id", ForeignKey("calls.id", ondelete="SET NULL")),
    Column("expires_at", Moment),
    Index("accounts_by_user", "channel", "user_id"),
    Index("accounts_by_call", "call_id"),
    Index("accounts_by_expiry", "expires_at"),
    sqlite_autoincrement=True,
)

# What the MCP SDK stores for an account: its tokens, its client's registration, and an authorization under way.
account_secrets = Table(
    "account_secrets",
    metadata,
    Column("account_id", ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("key", Text, primary_key=True),
    Column("encrypted", LargeBinary, nullable=False),
    Column("expires_at", Moment),
)

# A question that an MCP server has asked during a call. The row lasts only while the call waits for the answer.
questions = Table(
    "questions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("call_id", ForeignKey("calls.id", ondelete="CASCADE"), nullable=False),
    text("user_id"),
    moment("expires_at"),
    Column("encrypted_answer", LargeBinary),
    Index("questions_by_call", "call_id"),
    sqlite_autoincrement=True,
)
