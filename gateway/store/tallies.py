"""Messages by verdict, and how long answers took, rolled up by the hour away from the way of a message."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select

from gateway.common.clock import now
from gateway.store.monthly_counts import MonthlyCounts
from gateway.store.repository import Repository
from gateway.store.schema.console import tallies
from gateway.store.schema.messages import verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.verdicts import REPLY_ORIGIN, TOOL_RESULT_ORIGIN

KEPT = timedelta(days=32)
SETTLING = timedelta(minutes=1)
"""Within it a verdict may still be uncommitted, or be revised when a voice note has been heard."""
BATCH = 2000
_IS_MESSAGE = verdicts.c.origin.not_in((REPLY_ORIGIN, TOOL_RESULT_ORIGIN))
_STEP = 1.1
_SHORTEST = 0.01


@dataclass
class Tally:
    verdicts: Counter[str] = field(default_factory=Counter)
    waits: Counter[str] = field(default_factory=Counter)
    """Answers by the step of a logarithmic scale, so that percentiles can be taken over any run of hours."""

    def add(self, other: "Tally") -> None:
        self.verdicts.update(other.verdicts)
        self.waits.update(other.waits)

    def seconds(self, share: float) -> float | None:
        """The wait that this share of the answers stayed within, to 5%."""
        left = share * self.waits.total()
        for step in sorted(self.waits, key=int):
            if (left := left - self.waits[step]) <= 0:
                return _STEP ** int(step)
        return None


class Tallies(Repository):
    def roll_up(self) -> bool:
        """Counts one batch, for the monthly counts too. True if there is more."""
        return MonthlyCounts(self.db, self.keys).roll_up() | self._roll_up_hours()

    def _roll_up_hours(self) -> bool:
        settled = now() - SETTLING
        fresh, until = self._uncounted(settled)
        if not fresh:
            return False
        stored = self._stored(min(fresh))
        self.db.execute(tallies.delete().where(tallies.c.hour.in_(fresh)))
        for hour, tally in fresh.items():
            tally.add(stored[hour])
            row = {"hour": hour, "counted_until": until, "verdicts": tally.verdicts, "waits": tally.waits}
            self.db.execute(tallies.insert(), row)
        return until < settled

    def expire(self, present: datetime) -> None:
        self.db.execute(tallies.delete().where(tallies.c.hour < present - KEPT))

    def since(self, moment: datetime) -> tuple[dict[datetime, Tally], bool]:
        """By the hour, and whether it is all: in a flood, or just after an upgrade, the counting runs behind."""
        hours = self._stored(moment)
        fresh, until = self._uncounted(present := now())
        for hour, tally in fresh.items():
            hours[hour].add(tally)
        self._move_failures(hours, moment, until)
        return {hour: tally for hour, tally in hours.items() if hour >= moment}, until == present

    def _move_failures(self, hours: dict[datetime, Tally], since: datetime, until: datetime) -> None:
        """A message may fail an hour after it was counted as passed, so the latest failures are looked up."""
        failed = select(verdicts.c.received_at, verdicts.c.action).where(verdicts.c.outcome == "failed")
        for at, action in self.db.execute(failed.order_by(verdicts.c.id.desc()).limit(BATCH)):
            if since <= at <= until and (counts := hours[_hour(at)].verdicts)[action] > 0:
                counts[action] -= 1
                counts["failed"] += 1

    def _stored(self, since: datetime) -> defaultdict[datetime, Tally]:
        rows = self.db.execute(select(tallies).where(tallies.c.hour >= since))
        return defaultdict(Tally, {row.hour: Tally(Counter(row.verdicts), Counter(row.waits)) for row in rows})

    def _uncounted(self, until: datetime) -> tuple[dict[datetime, Tally], datetime]:
        """At most a batch, and the moment at which it ends."""
        last = self.db.scalar(select(tallies.c.counted_until).order_by(tallies.c.hour.desc()).limit(1))
        since = last or now() - KEPT
        received_at = verdicts.c.received_at
        queued_at = outbox.c.queued_at
        end = select(received_at).where(received_at > since).order_by(received_at).offset(BATCH).limit(1)
        until = min(until, self.db.scalar(end) or until)
        hours: dict[datetime, Tally] = defaultdict(Tally)
        arrivals = select(received_at, verdicts.c.action).where(received_at > since, received_at <= until, _IS_MESSAGE)
        for at, action in self.db.execute(arrivals):
            hours[_hour(at)].verdicts[action] += 1
        answers = (
            select(queued_at, received_at)
            .join_from(outbox, verdicts, verdicts.c.id == outbox.c.message_id)
            .where(queued_at > since, queued_at <= until, outbox.c.kind == "answer", outbox.c.state != "draft")
        )
        for at, asked_at in self.db.execute(answers):
            seconds = max((at - asked_at).total_seconds(), _SHORTEST)
            hours[_hour(at)].waits[str(round(math.log(seconds, _STEP)))] += 1
        return hours, until


def _hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)
