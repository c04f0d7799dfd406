"""The schema. A change here needs a migration, and a test compares the two.

Text columns hold redacted text only. A `digest` is a keyed hash, and every other binary column is sealed.
"""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """Stored in UTC, since SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def _text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False, default="")


def _count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, default=0)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, default=False)


def _moment(name: str) -> Column[datetime]:
    return Column(name, Moment, nullable=False, default=now)


def _conversation() -> Column[int]:
    return Column("conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False)


metadata = MetaData(naming_convention={"fk": "%(table_name)s_%(column_0_name)s_fkey", "pk": "%(table_name)s_pkey"})

keyring = Table("keyring", metadata, Column("id", Integer, primary_key=True), Column("sealed", LargeBinary))

cursors = Table("cursors", metadata, Column("channel", Text, primary_key=True), _moment("caught_up_at"))

seen = Table(
    "seen",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    _text("channel"),
    _moment("seen_at"),
)

unaddressed = Table(
    "unaddressed",
    metadata,
    Column("day", Date, primary_key=True),
    Column("channel", Text, primary_key=True),
    _count("messages"),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("channel"),
    _text("chat_id"),
    _text("thread_id"),
    _text("aside"),
    Column("direct", Boolean, nullable=False),
    _text("owner_id"),
    Column("route", LargeBinary),
    Column("joined_at", Moment),
    _moment("active_at"),
    Index("conversations_by_address", "channel", "chat_id", "thread_id", "aside", unique=True),
    sqlite_autoincrement=True,
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary),
    _text("channel"),
    _text("chat_id"),
    _text("thread_id"),
    _text("user_id"),
    _text("user_ids"),
    _text("origin"),
    _flag("direct"),
    _flag("external"),
    Column("groups", JSON, nullable=False, default=list),
    _moment("sent_at"),
    _moment("received_at"),
    _text("action"),
    _text("gate"),
    _text("reason"),
    Column("steps", JSON, nullable=False, default=list),
    Column("findings", JSON, nullable=False, default=list),
    _flag("shadowed"),
    Column("envelope", Text),
    _text("outcome"),
    Column("lead_id", Integer),
    Column("turn_id", Integer),
    Column("chain_id", Integer),
    Index("verdicts_by_chain", "chain_id"),
    Index("verdicts_by_digest", "digest"),
    Index("verdicts_by_sender", "channel", "user_id", "sent_at"),
    Index("verdicts_by_chat", "channel", "chat_id", "id"),
    Index("verdicts_by_age", "received_at"),
    sqlite_autoincrement=True,
)

inbox = Table(
    "inbox",
    metadata,
    Column("id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    _conversation(),
    _text("state"),
    Column("progress_id", ForeignKey("progress.id", ondelete="SET NULL")),
    Column("waived", JSON, nullable=False, default=list),
    _count("starts"),
    _moment("since"),
    Column("brief", LargeBinary),
    Column("sealed", LargeBinary, nullable=False),
    Index("inbox_by_conversation", "conversation_id", "id"),
)

# A turn that has come as far as calling tools. It is named by its first message, as are its calls and its usage.
progress = Table(
    "progress",
    metadata,
    Column("id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    _count("said"),
    _text("messages"),
)

calls = Table(
    "calls",
    metadata,
    Column("id", Integer, primary_key=True),
    _conversation(),
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    _count("step"),
    _text("tool"),
    Column("arguments", JSON, nullable=False),
    Column("real_values", JSON, nullable=False, default=list),
    _text("state"),
    _text("reason"),
    _flag("untold"),
    Column("code", Text),
    Column("expires_at", Moment),
    _text("decided_by"),
    Column("decided_at", Moment),
    _text("result"),
    Index("calls_by_message", "message_id", "step"),
    Index("calls_by_conversation", "conversation_id", "untold"),
    Index("calls_by_code", "code", unique=True),
    Index("calls_by_state", "state"),
    sqlite_autoincrement=True,
)

usage = Table(
    "usage",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    _moment("used_at"),
    _text("model"),
    _count("input_tokens"),
    _count("output_tokens"),
    _count("cache_read_tokens"),
    _count("cache_write_tokens"),
    Index("usage_by_message", "message_id"),
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    _conversation(),
    _text("user_ids"),
    _moment("ended_at"),
    _count("size"),
    _text("messages"),
    Index("history_by_conversation", "conversation_id", "id", "size"),
    sqlite_autoincrement=True,
)

contexts = Table(
    "contexts",
    metadata,
    Column(
        "conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    _count("history_after"),
    Column("plan_reply_id", Integer),
    _moment("written_at"),
    _text("user_ids"),
    _text("plan"),
    _text("summary"),
)

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("channel"),
    _text("chat_id"),
    _text("user_ids"),
    _moment("kept_at"),
    _text("text"),
    _text("words"),
    Index("memories_by_chat", "channel", "chat_id"),
    sqlite_autoincrement=True,
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    _count("chain_id"),
    _conversation(),
    Column("cause_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    Column("message_id", Integer),
    Column("call_id", Integer),
    _text("kind"),
    _text("from_agent"),
    _text("to_agent"),
    _count("depth"),
    _flag("owed"),
    _flag("forced"),
    _flag("settled"),
    _moment("made_at"),
    Column("reply_with", LargeBinary),
    _text("artifact_type"),
    _text("summary"),
    _text("result"),
    Index("tasks_by_chain", "chain_id"),
    Index("tasks_by_cause", "cause_id"),
    Index("tasks_by_message", "message_id"),
    Index("tasks_by_settled", "settled"),
    sqlite_autoincrement=True,
)

# `message_id` is no foreign key: a task must still be cancelled when its message has been erased.
remote_tasks = Table(
    "remote_tasks",
    metadata,
    Column("message_id", Integer, primary_key=True, autoincrement=False),
    _conversation(),
    _text("agent"),
    _text("caller"),
    _text("state"),
    _count("asked_after"),
    _moment("expires_at"),
    Column("sealed", LargeBinary, nullable=False),
    Index("remote_tasks_by_conversation", "conversation_id"),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("name"),
    Column("conversation_id", ForeignKey("conversations.id", ondelete="CASCADE")),
    _text("owner_id"),
    _text("cron"),
    Column("at", Moment),
    _text("timezone"),
    Column("next_at", Moment),
    Column("last_run_id", Integer),
    Column("brief", LargeBinary),
    _text("prompt"),
    Index("schedules_by_time", "next_at"),
    Index("schedules_by_owner", "owner_id"),
    sqlite_autoincrement=True,
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    _conversation(),
    Column("message_id", Integer),
    Column("turn_id", Integer),
    Column("call_id", ForeignKey("calls.id", ondelete="CASCADE")),
    _text("key"),
    _text("kind"),
    _text("state"),
    Column("route", LargeBinary),
    Column("draft_id", Text),
    Column("replaces", Integer),
    Column("posted_id", Text),
    _count("parts_sent"),
    _flag("unsure"),
    _count("repeats"),
    _count("refusals"),
    _count("unknowns"),
    _moment("not_before"),
    _text("error"),
    _moment("queued_at"),
    _text("text"),
    Index("outbox_by_state", "state", "conversation_id"),
    Index("outbox_by_conversation", "conversation_id", "id"),
    Index("outbox_by_message", "message_id"),
    Index("outbox_by_turn", "turn_id"),
    Index("outbox_by_call", "call_id"),
    sqlite_autoincrement=True,
)

vault = Table(
    "vault",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("chat_id", Text, primary_key=True),
    Column("type", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("digest", LargeBinary),
    Column("sealed", LargeBinary),
    _text("user_ids"),
    _moment("used_at"),
    Index("vault_by_digest", "digest", unique=True),
)

pairings = Table(
    "pairings",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("user_id", Text, primary_key=True),
    _conversation(),
    _text("code"),
    _moment("requested_at"),
    Column("approved_at", Moment),
)

# Each message of an A2A caller. A hire, which the protocol calls a task, is named by its first message.
hires = Table(
    "hires",
    metadata,
    Column("id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("hire_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    Column("canceled_at", Moment),
    Column("sealed", LargeBinary, nullable=False),
    Index("hires_by_hire", "hire_id"),
)

pushes = Table(
    "pushes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("hire_id", ForeignKey("hires.id", ondelete="CASCADE"), nullable=False),
    _text("version"),
    _text("told"),
    _count("failures"),
    Column("not_before", Moment),
    Column("target", LargeBinary, nullable=False),
    Index("pushes_by_hire", "hire_id"),
    Index("pushes_by_time", "not_before"),
    sqlite_autoincrement=True,
)
