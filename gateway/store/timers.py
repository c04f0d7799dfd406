"""Corrects timers after a step of the clock, which would otherwise end them early or leave them running for too long.

Retry times need no correcting, since `clock.seconds_until` bounds them. Timestamps that only retention reads are left
alone: keeping a row too long is the lesser harm.
"""

from datetime import datetime, timedelta

from sqlalchemy import select

from gateway.common.clock import TOLERANCE, now
from gateway.store.repository import Repository
from gateway.store.schema.access import pairings
from gateway.store.schema.console import tallies
from gateway.store.schema.turns import calls


class Timers(Repository):
    def postpone_approvals(self, jump: timedelta, *, asked_before: datetime) -> None:
        """Gives back the time that a forward step of the clock has taken from the open requests."""
        asking = select(*calls.c["id", "asked_at", "expires_at"]).where(calls.c.state == "asking")
        for call in self.db.execute(asking.where(calls.c.asked_at < asked_before)).all():
            later = {"asked_at": call.asked_at + jump, "expires_at": call.expires_at + jump}
            self.db.execute(calls.update().where(calls.c.id == call.id).values(later))

    def pull_back(self) -> None:
        """Restarts, from now, each timer that says it began in the future."""
        present = now()
        future = present + TOLERANCE
        approvals = select(*calls.c["id", "asked_at", "expires_at"])
        for call in self.db.execute(approvals.where(calls.c.state == "asking", calls.c.asked_at > future)).all():
            expires_at = present + (call.expires_at - call.asked_at)
            self.db.execute(calls.update().where(calls.c.id == call.id).values(asked_at=present, expires_at=expires_at))
        self.db.execute(pairings.update().where(pairings.c.requested_at > future).values(requested_at=present))
        self._delete(tallies, tallies.c.hour > future)
        self.db.execute(tallies.update().where(tallies.c.counted_until > future).values(counted_until=present))
