"""Going back to a backup cannot take back what the chats have seen. This keeps the `past` from doing it again."""

from sqlalchemy import Connection, select

from gateway.common.keys import Keys
from gateway.domain.events import Events
from gateway.runtime.cancel import stop_messages
from gateway.store.copying import copy_rows
from gateway.store.database import Transaction
from gateway.store.schema.console import actions
from gateway.store.schema.messages import conversations, cursors, inbox, seen, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.rules import rule_versions

LOST = "I have been restored from a backup, and lost a request that was still open here. Please send it again."
_PROGRESS = outbox.c[
    "state", "text", "draft_id", "posted_id", "posted_ids", "parts_sent", "unsure", "repeats", "ended_at"
]


def catch_up(past: Connection, present: Connection, keys: Keys) -> int:
    """`past` is a SQLite copy of the backup. Returns how many chats will be told that they have lost something."""
    copy_rows(present, past, (seen, cursors), overwrite=True)  # or a backfill would bring all of it again
    # Shared rules would go back with the data, and what admins did is still what they did.
    copy_rows(present, past, (rule_versions, actions), overwrite=True)
    losers = _losers(past, present)
    for reply_id in past.scalars(select(outbox.c.id).where(outbox.c.state.in_(("draft", "waiting")))).all():
        written = select(*_PROGRESS).where(outbox.c.id == reply_id, outbox.c.state != "draft")
        if since := present.execute(written).first():
            past.execute(outbox.update().where(outbox.c.id == reply_id), since._asdict())
    then, now = Transaction(past, keys, Events()), Transaction(present, keys, Events())
    for message_id in past.scalars(select(inbox.c.id)).all():
        if present.scalar(select(verdicts.c.outcome).where(verdicts.c.id == message_id)):
            stop_messages(then, [message_id])
    for conversation_id in losers:
        address = now.conversations.address(conversation_id)
        owner_id = present.scalar(select(conversations.c.owner_id).where(conversations.c.id == conversation_id))
        then.outbox.tell(then.conversations.open(address, owner_id or ""), address, LOST)
    return len(losers)


def _losers(past: Connection, present: Connection) -> set[int]:
    """The conversations where a person waits for something that the past has never heard of."""
    asked = select(*inbox.c["id", "conversation_id"]).where(inbox.c.brief.is_(None))
    answered = select(*outbox.c["id", "conversation_id"]).where(outbox.c.state == "waiting", outbox.c.kind == "answer")
    return {
        row.conversation_id
        for query, table in ((asked, verdicts), (answered, outbox))
        for row in present.execute(query).all()
        if past.scalar(select(table.c.id).where(table.c.id == row.id)) is None
    }
