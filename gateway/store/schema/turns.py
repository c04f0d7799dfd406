"""The tables of turns: their progress, tool calls and delays, and what an agent remembers of them."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text

from gateway.store.schema.columns import Moment, conversation, count, flag, metadata, moment, text

# A turn that has come as far as calling tools. It is named by its first message, as are its calls and its usage.
progress = Table(
    "progress",
    metadata,
    Column("id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    count("said"),
    text("messages"),
)

calls = Table(
    "calls",
    metadata,
    Column("id", Integer, primary_key=True),
    conversation(),
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), nullable=False),
    count("step"),
    text("tool"),
    Column("arguments", JSON, nullable=False),
    Column("real_values", JSON, nullable=False, default=list),
    text("state"),
    text("reason"),
    flag("untold"),
    Column("code", Text),
    Column("expires_at", Moment),
    text("decided_by"),
    Column("decided_at", Moment),
    text("result"),
    Column("asked_at", Moment),
    Column("started_at", Moment),
    Column("ended_at", Moment),
    flag("outside_text"),
    Column("disclosure", JSON(none_as_null=True)),
    Index("calls_by_message", "message_id", "step"),
    Index("calls_by_conversation", "conversation_id", "untold"),
    Index("calls_by_code", "code", unique=True),
    Index("calls_by_state", "state"),
    sqlite_autoincrement=True,
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    conversation(),
    text("user_ids"),
    moment("ended_at"),
    count("size"),
    text("messages"),
    text("agent"),
    count("revision"),  # raised by each edit, so that no daemon goes on with a cached copy
    Index("history_by_conversation", "conversation_id", "id", "revision"),
    sqlite_autoincrement=True,
)

# What a conversation carries across compactions. The row with an empty `reader` holds the plan, the mark of outside
# text and the summary that most agents share. An agent that may read other turns than they do has a row of its own.
contexts = Table(
    "contexts",
    metadata,
    Column(
        "conversation_id", ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    Column("reader", Text, primary_key=True, default=""),
    count("started_after"),
    count("history_after"),
    Column("plan_reply_id", Integer),
    moment("written_at"),
    text("user_ids"),
    text("plan"),
    text("summary"),
    text("agents"),
    flag("outside_text"),
)

# A message whose sender has been told that the model is slow or down.
delays = Table(
    "delays",
    metadata,
    Column("message_id", ForeignKey("inbox.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    moment("since"),
    moment("retry_at"),
    count("failures"),
    text("model"),
)

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    text("channel"),
    text("chat_id"),
    text("user_ids"),
    moment("kept_at"),
    text("text"),
    text("words"),
    flag("outside_text"),
    Column("message_id", Integer),  # no foreign key, since memories outlive verdicts
    Index("memories_by_chat", "channel", "chat_id"),
    sqlite_autoincrement=True,
)
