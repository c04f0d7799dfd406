"""What admins have done, and what keeps the console's pages as quick on a large database as on a small one."""

from sqlalchemy import JSON, Column, Index, Integer, Table

from gateway.store.schema.columns import Moment, metadata, moment, text
from gateway.store.schema.messages import verdicts
from gateway.store.schema.outbox import outbox

actions = Table(
    "actions",
    metadata,
    Column("id", Integer, primary_key=True),
    moment("done_at"),
    text("admin"),
    text("via"),
    text("what"),
    Column("message_id", Integer),
    text("channel"),
    text("user_id"),
    text("kind"),
    Index("actions_by_admin", "admin", "id"),
    Index("actions_by_message", "message_id"),
    sqlite_autoincrement=True,
)

# Counts only, so nothing here is anybody's to have erased.
tallies = Table(
    "tallies",
    metadata,
    Column("hour", Moment, primary_key=True),
    moment("counted_until"),
    Column("verdicts", JSON, nullable=False),
    Column("waits", JSON, nullable=False),
)

for _name in ("channel", "user_id", "action", "gate", "outcome", "shadowed", "lead_id"):
    Index(f"verdicts_of_{_name}", verdicts.c[_name], verdicts.c.id)
Index("outbox_by_age", outbox.c.queued_at)
