"""Voice work that outlasts a step of its conversation."""

from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Table

from gateway.store.schema.columns import count, metadata, text

# A long recording that is being transcribed. The row goes when its message leaves the inbox.
recordings = Table(
    "recordings",
    metadata,
    Column("message_id", ForeignKey("inbox.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("digest", LargeBinary, primary_key=True),
    text("state"),
    text("problem"),
    count("starts"),
    count("samples"),
    count("samples_done"),
    Column("reply_id", Integer),
    Column("encrypted_segments", LargeBinary),
)

# A voice note whose answer is to be spoken too.
spoken_answers = Table(
    "spoken_answers",
    metadata,
    Column("message_id", ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    text("language"),
)
