"""Deletes what has grown old, by a time that does not follow a sudden jump of the clock."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, Table, exists, select

from gateway.store.copies import Copies
from gateway.store.erasure import blank_contexts, blank_values
from gateway.store.repository import Repository
from gateway.store.schema.access import pairings, vault
from gateway.store.schema.erasure import erased_sends, expired_messages, retention_clock
from gateway.store.schema.messages import conversations, cursors, inbox, seen, unaddressed, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.overflow import overflow
from gateway.store.schema.team import schedules
from gateway.store.schema.turns import contexts, history

LONGEST_STEP = timedelta(minutes=90)
"""Retention runs every hour. A longer gap is a stop or a wrong clock, and the two cannot be told apart at first."""
LONGEST_DOUBT = timedelta(days=1)
_REDELIVERY = timedelta(days=7)  # longer than any platform offers a message again


class Retention(Repository):
    def believed_time(self, reading: datetime) -> datetime:
        """The time to measure ages from, given what the clock reads.

        After a gap it stays where it was, until the clock has gone on for as long again, or for a day, without being
        set back.
        """
        row = self.db.execute(select(retention_clock)).first()
        believed: datetime = row.believed if row else reading
        doubted: datetime | None = row.doubted if row else None
        if doubted and reading >= (confirmed := doubted + min(doubted - believed, LONGEST_DOUBT)):
            believed = confirmed
            doubted = None
        if reading - believed <= LONGEST_STEP:
            believed = reading
            doubted = None
        else:
            doubted = min(doubted or reading, reading)
        self.db.execute(retention_clock.delete())
        self.db.execute(retention_clock.insert(), {"id": 1, "believed": believed, "doubted": doubted})
        return believed

    def delete_messages(self, before: datetime, limit: int) -> int:
        """Up to `limit` rows of a table: returns how many. What still waits for its answer or its delivery stays."""
        self._delete(unaddressed, unaddressed.c.day < before.date())
        # Only a channel that has been removed leaves any for so long.
        self._delete(overflow, overflow.c.received_at < before - _REDELIVERY)
        still_held = select(verdicts.c.reply_id).join(inbox).where(verdicts.c.reply_id.is_not(None))
        self._delete(outbox, outbox.c.state == "held", outbox.c.id.not_in(still_held))  # its task was cancelled
        ended = outbox.c.state.in_(("sent", "failed", "dismissed"))
        replies = self._delete(outbox, outbox.c.id.in_(_some_ids(outbox, limit, outbox.c.queued_at < before, ended)))
        old = self.db.scalars(_some_ids(verdicts, limit, verdicts.c.received_at < before, verdicts.c.outcome != ""))
        is_old = verdicts.c.id.in_(old.all())
        columns = expired_messages.c.keys()
        in_history = select(*(verdicts.c[name] for name in columns)).join(history, history.c.id == verdicts.c.turn_id)
        self.db.execute(expired_messages.insert().from_select(columns, in_history.where(is_old)))
        return max(replies, self._delete(verdicts, is_old))

    def delete_history(self, before: datetime, limit: int) -> int:
        self.db.execute(blank_contexts(contexts.c.written_at < before))
        return self._delete(history, history.c.id.in_(_some_ids(history, limit, history.c.ended_at < before)))

    def delete_values(self, before: datetime) -> None:
        self.db.execute(blank_values(vault.c.used_at < before))

    def delete_seen_keys(self, present: datetime) -> None:
        """The keys of the duplicate check, once no platform can offer their messages again."""
        for channel, caught_up_at in self.db.execute(select(cursors)).all():
            self._delete(seen, seen.c.channel == channel, seen.c.seen_at < min(caught_up_at, present) - _REDELIVERY)

    def delete_erased_sends(self, present: datetime) -> None:
        self._delete(erased_sends, erased_sends.c.sent_at < present - timedelta(hours=1))

    def delete_empty_conversations(self, before: datetime) -> None:
        Copies(self.db, self.keys).drop_expired()
        holders = (inbox, history, outbox, pairings, schedules)
        unused = (~exists().where(each.c.conversation_id == conversations.c.id) for each in holders)
        summarised = exists().where(contexts.c.conversation_id == conversations.c.id, contexts.c.summary != "")
        self._delete(conversations, conversations.c.active_at < before, ~summarised, *unused)


def _some_ids(table: Table, limit: int, *conditions: Any) -> Select[Any]:
    return select(table.c.id).where(*conditions).limit(limit).correlate(None)
