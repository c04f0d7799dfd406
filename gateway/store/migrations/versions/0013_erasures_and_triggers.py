"""Adds the tables that erasure and retention keep, and on PostgreSQL the job queue with its triggers."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

# A job's queue is also its task's name, and its lock is the worker's key. As a trigger, it commits with the row,
# whoever wrote that: a daemon, a command or a copy. A released database may have them already.
_TRIGGERS = """
CREATE OR REPLACE FUNCTION defer_lane(queue text, lane text) RETURNS void LANGUAGE sql AS $$
    SELECT procrastinate_defer_jobs_v1(ARRAY[
        ROW(queue, queue, 0, queue || ':' || lane, NULL, jsonb_build_object('lane', lane), NULL)
    ]::procrastinate_job_to_defer_v1[])
$$;
CREATE OR REPLACE FUNCTION defer_turn() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM defer_lane('turns', NEW.conversation_id::text);
    RETURN NULL;
END $$;
CREATE OR REPLACE FUNCTION keep_job(job bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    SELECT id INTO STRICT job FROM procrastinate_jobs WHERE id = job FOR KEY SHARE;
END $$;
DROP TRIGGER IF EXISTS inbox_added ON inbox;
CREATE TRIGGER inbox_added AFTER INSERT ON inbox FOR EACH ROW WHEN (NEW.state <> 'held') EXECUTE FUNCTION defer_turn();
DROP TRIGGER IF EXISTS inbox_moved ON inbox;
CREATE TRIGGER inbox_moved AFTER UPDATE OF state ON inbox FOR EACH ROW
    WHEN (NEW.state <> OLD.state AND (NEW.state IN ('unread', 'ready') OR OLD.state = 'parked'))
    EXECUTE FUNCTION defer_turn();
"""


def upgrade() -> None:
    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("erased_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("erasures_pkey")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "expired_messages",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.LargeBinary()),
        sa.Column("lead_id", sa.Integer()),
        sa.Column("chain_id", sa.Integer()),
        sa.Column("turn_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["turn_id"], ["history.id"], name=op.f("expired_messages_turn_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("expired_messages_pkey")),
    )
    for name, column in (("digest", "digest"), ("chain", "chain_id"), ("turn", "turn_id")):
        op.create_index(f"expired_messages_by_{name}", "expired_messages", [column])
    op.create_table(
        "retention_clock",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("believed", sa.DateTime(), nullable=False),
        sa.Column("doubted", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name=op.f("retention_clock_pkey")),
    )
    # The last time that a daemon is known to have run, in case the first start after the upgrade has a wrong clock.
    op.execute(
        "INSERT INTO retention_clock (id, believed) "
        "SELECT 1, caught_up_at FROM cursors ORDER BY caught_up_at DESC LIMIT 1"
    )
    _link_memories()
    if (db := op.get_bind()).dialect.name == "postgresql":
        from gateway.store.jobs import install_job_queue

        install_job_queue(db)
        db.exec_driver_sql(_TRIGGERS, execution_options={"no_parameters": True})


def _link_memories() -> None:
    """Gives each memory the message whose turn kept it, where the call is still on record."""
    calls = sa.table(
        "calls", *map(sa.column, ("conversation_id", "message_id", "tool")), sa.column("arguments", sa.JSON())
    )
    conversations = sa.table("conversations", *map(sa.column, ("id", "channel", "chat_id")))
    memories = sa.table("memories", *map(sa.column, ("channel", "chat_id", "text", "message_id")))
    remembering = sa.select(calls.c.message_id, calls.c.arguments, conversations.c.channel, conversations.c.chat_id)
    remembering = remembering.where(calls.c.conversation_id == conversations.c.id, calls.c.tool == "remember")
    for call in op.get_bind().execute(remembering.order_by(calls.c.message_id)).all():
        text = str(call.arguments.get("text", "")).strip()
        same = (memories.c.channel == call.channel, memories.c.chat_id == call.chat_id, memories.c.text == text)
        op.execute(memories.update().where(*same, memories.c.message_id.is_(None)).values(message_id=call.message_id))
