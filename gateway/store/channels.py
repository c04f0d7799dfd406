"""What is kept for each channel: which messages have been seen, how far it has caught up, and how much talk passed."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime, timedelta

from sqlalchemy import func, select

from adapters.message import ChatMove
from gateway.common.clock import TOLERANCE, now
from gateway.store.repository import Repository, given
from gateway.store.schema.chat_moves import chat_moves
from gateway.store.schema.messages import cursors, seen, unaddressed, verdicts

_OVERLAP = timedelta(minutes=5)
"""A socket can be dead for minutes before that shows."""
_SEEN = select(seen.c.channel).where(*given(seen.c.digest))
_MARK_SEEN = seen.insert()


class Channels(Repository):
    def has_seen(self, channel: str, key: str) -> bool:
        return bool(self._run(_SEEN, {"_digest": self.keys.digest(channel, key)}).rows)

    def mark_seen(self, channel: str, key: str) -> None:
        """Apart from the verdicts, so that an erased message is not fetched and answered again."""
        self._run(_MARK_SEEN, {"digest": self.keys.digest(channel, key), "channel": channel})

    def cursor(self, channel: str, present: datetime) -> datetime:
        """All that was sent before it has been offered. A new channel starts from the present, not from its whole past.

        Both are by the platform's clock, if its adapter can read that.
        """
        stored: datetime | None = self.db.scalar(select(cursors.c.caught_up_at).where(cursors.c.channel == channel))
        if stored is None:
            stored = present
            self.db.execute(cursors.insert(), {"channel": channel, "caught_up_at": stored})
        if stored > present + TOLERANCE:  # written by a fast clock, and the backfill would skip messages
            stored = self._last_sure_moment(channel, present) - _OVERLAP
            # Or it would follow the newest message, past those that other chats have missed.
            self.db.execute(cursors.update().where(cursors.c.channel == channel).values(caught_up_at=stored))
        return stored

    def advance(self, channel: str, moment: datetime) -> None:
        """Never backwards, since the duplicate check has forgotten what lies far behind the cursor."""
        behind = cursors.update().where(cursors.c.channel == channel, cursors.c.caught_up_at < moment)
        self.db.execute(behind.values(caught_up_at=moment))

    def _last_sure_moment(self, channel: str, present: datetime) -> datetime:
        """By the platform's own clock: when ours began to be fast, or else when the latest message was sent."""
        sent = (verdicts.c.channel == channel, verdicts.c.sent_at <= present)
        while_fast = select(func.min(verdicts.c.sent_at)).where(*sent, verdicts.c.received_at > present + TOLERANCE)
        latest = select(func.max(verdicts.c.sent_at)).where(*sent)
        return self.db.scalar(while_fast) or self.db.scalar(latest) or present

    def moves(self, channel: str) -> dict[str, str]:
        """The first id of each chat that has been given a new one, by that new id."""
        rows = self.db.execute(select(chat_moves).where(chat_moves.c.channel == channel))
        return {row.new_id: row.old_id for row in rows}

    def record_move(self, move: ChatMove) -> None:
        if move.new_id not in self.moves(move.channel):
            self.db.execute(chat_moves.insert(), asdict(move))

    def count_unaddressed(self, counts: Mapping[str, int]) -> None:
        day = now().date()
        for channel, count in counts.items():
            today = unaddressed.update().where(unaddressed.c.day == day, unaddressed.c.channel == channel)
            if not self.db.execute(today.values(messages=unaddressed.c.messages + count)).rowcount:
                self.db.execute(unaddressed.insert(), {"day": day, "channel": channel, "messages": count})

    def unaddressed_today(self) -> int:
        return self.db.scalar(select(func.sum(unaddressed.c.messages)).where(unaddressed.c.day == now().date())) or 0
