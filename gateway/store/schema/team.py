"""Work that agents pass on, or that the clock starts."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table

from gateway.store.schema.columns import Moment, conversation, count, flag, metadata, moment, text

tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    count("chain_id"),
    conversation(),
    Column("cause_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    Column("message_id", Integer),
    Column("call_id", Integer),
    text("kind"),
    text("from_agent"),
    text("to_agent"),
    count("depth"),
    flag("owed"),
    flag("forced"),
    flag("settled"),
    moment("made_at"),
    Column("reply_with", LargeBinary),
    text("artifact_type"),
    text("summary"),
    text("result"),
    flag("outside_text"),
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
    conversation(),
    text("agent"),
    text("caller"),
    text("state"),
    count("asked_after"),
    moment("expires_at"),
    Column("sealed", LargeBinary, nullable=False),
    Index("remote_tasks_by_conversation", "conversation_id"),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", Integer, primary_key=True),
    text("name"),
    Column("conversation_id", ForeignKey("conversations.id", ondelete="CASCADE")),
    text("owner_id"),
    text("cron"),
    Column("at", Moment),
    text("timezone"),
    Column("next_at", Moment),
    Column("last_run_id", Integer),
    Column("brief", LargeBinary),
    text("prompt"),
    Index("schedules_by_time", "next_at"),
    Index("schedules_by_owner", "owner_id"),
    sqlite_autoincrement=True,
)
