"""Counts by the month, in UTC: what was hidden, what tools were given, and how often each rule matched.

They are rolled up in the background, so that neither a message nor a page pays for them.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import Row, Text, cast, func, or_, select

from gates.decision import Step
from gates.redaction.placeholders import placeholders_in
from gateway.common.clock import now
from gateway.store.repository import Repository
from gateway.store.schema.evidence import counting, monthly_counts, releases
from gateway.store.schema.messages import conversations, inbox, verdicts
from gateway.store.schema.turns import calls
from gateway.store.verdicts import ENVELOPE

Kind = Literal["hidden", "released", "rule"]
BATCH = 1000
UNCOMMITTED = timedelta(seconds=10)
"""On PostgreSQL a row may appear this long after one that was written later."""
_ENCLOSURES = {"quoted": "quotes", "attachment": "files"}
_HAS_SOMETHING = or_(cast(verdicts.c.findings, Text) != "[]", cast(verdicts.c.steps, Text).contains('"rule:'))


class Key(NamedTuple):
    kind: Kind
    month: date
    name: str
    source: str = ""
    channel: str = ""
    chat_id: str = ""


class MonthlyCounts(Repository):
    def roll_up(self) -> bool:
        """Counts one batch. True if there is more."""
        cursor = self.db.execute(select(counting)).first()
        began = (cursor.verdict_id, cursor.calls_ended_at) if cursor else (0, None)
        settled = now() - UNCOMMITTED if self.db.dialect.name == "postgresql" else now()
        fresh = Counter[Key]()
        verdict_id, more_verdicts = self._count_verdicts(fresh, began[0], settled)
        ended_at, more_calls = self._count_calls(fresh, began[1], settled)
        for key, count in fresh.items():
            same = monthly_counts.update().where(
                *(monthly_counts.c[name] == each for name, each in key._asdict().items())
            )
            if not self.db.execute(same.values(count=monthly_counts.c["count"] + count)).rowcount:
                self.db.execute(monthly_counts.insert(), {**key._asdict(), "count": count})
        if (verdict_id, ended_at) != began:
            self.db.execute(counting.delete())
            self.db.execute(counting.insert(), {"id": 1, "verdict_id": verdict_id, "calls_ended_at": ended_at})
        return more_verdicts or more_calls

    def sums(
        self, kind: Kind, *by: str, month: date | None = None, limit: int | None = None
    ) -> dict[tuple[str, ...], int]:
        """By the named columns, the largest first."""
        columns = [monthly_counts.c[name] for name in by]
        total = func.sum(monthly_counts.c["count"])
        query = select(*columns, total).where(monthly_counts.c.kind == kind).group_by(*columns)
        query = query.where(monthly_counts.c.month == month) if month else query
        return {
            tuple(row[:-1]): int(row[-1])
            for row in self.db.execute(query.order_by(total.desc(), *columns).limit(limit))
        }

    def first_month(self) -> date | None:
        first: date | None = self.db.scalar(
            select(func.min(monthly_counts.c.month)).where(monthly_counts.c.kind == "hidden")
        )
        return first

    def releases(self, limit: int, before: int | None = None) -> list[int]:
        """The ids of the calls that were given real values, the newest first."""
        query = select(releases.c.call_id).order_by(releases.c.call_id.desc()).limit(limit)
        return list(self.db.scalars(query.where(releases.c.call_id < before) if before else query))

    def forget_chat(self, channel: str, chat_id: str) -> None:
        self._delete(monthly_counts, monthly_counts.c.channel == channel, monthly_counts.c.chat_id == chat_id)

    def expire(self, before: datetime) -> None:
        self._delete(monthly_counts, monthly_counts.c.month < month_of(before))

    def _count_verdicts(self, counts: Counter[Key], after: int, settled: datetime) -> tuple[int, bool]:
        """It stops before a message that has yet to be screened. Returns the last id, and whether there is more."""
        unread = self.db.scalar(select(func.min(inbox.c.id)).where(inbox.c.id > after, inbox.c.state == "unread"))
        later = select(verdicts.c.id, verdicts.c.received_at).where(verdicts.c.id > after).order_by(verdicts.c.id)
        last = after
        taken = 0
        for message_id, received_at in self.db.execute(later.limit(BATCH)).all():
            if message_id == unread or settled < received_at <= now():
                break
            last = message_id
            taken += 1
        columns = verdicts.c["received_at", "channel", "chat_id", "origin", "steps", "findings", "envelope"]
        for row in self.db.execute(select(*columns).where(verdicts.c.id.between(after + 1, last), _HAS_SOMETHING)):
            month = month_of(row.received_at)
            matched = {step["gate"] for step in row.steps if is_match(Step(**step))}
            counts.update(Key("rule", month, gate.removeprefix("rule:")) for gate in matched)
            counts.update(Key("hidden", month, *each, row.channel, row.chat_id) for each in _hidden_in(row))
        return last, taken == BATCH

    def _count_calls(
        self, counts: Counter[Key], after: datetime | None, settled: datetime
    ) -> tuple[datetime | None, bool]:
        ended = [calls.c.ended_at <= settled, *([calls.c.ended_at > after] if after else [])]
        edge = self.db.scalar(select(calls.c.ended_at).where(*ended).order_by(calls.c.ended_at).offset(BATCH).limit(1))
        columns = calls.c["id", "tool", "state", "real_values", "result", "ended_at"]
        query = select(*columns, *conversations.c["channel", "chat_id"]).join_from(calls, conversations)
        rows = self.db.execute(query.where(*ended, calls.c.ended_at <= (edge or settled))).all()
        for row in rows:
            month = month_of(row.ended_at)
            hidden = set(placeholders_in(row.result))
            counts.update(Key("hidden", month, kind, "tools' results", row.channel, row.chat_id) for kind, _ in hidden)
            if row.real_values and row.state in ("done", "failed", "unknown"):
                self.db.execute(releases.insert(), {"call_id": row.id})
                counts.update(
                    Key("released", month, kind, row.tool) for kind, _ in placeholders_in(" ".join(row.real_values))
                )
        return max((row.ended_at for row in rows), default=after), edge is not None


def month_of(moment: datetime) -> date:
    return moment.date().replace(day=1)


def is_match(step: Step) -> bool:
    """Whether the step is that of a rule which applied, or in shadow would have."""
    acted = step.action != "pass" or bool(step.shadow) or step.released or step.reason.startswith("matched")
    return step.gate.startswith("rule:") and acted


def _hidden_in(verdict: Row[Any]) -> Iterator[tuple[str, str]]:
    """The type and source of each value, once for each text that holds it. Work that is passed on only repeats them."""
    if not verdict.findings or verdict.origin:
        return
    if not verdict.envelope:
        yield from ((kind, "messages") for kind in verdict.findings)
        return
    envelope = ENVELOPE.validate_json(verdict.envelope)
    texts = [("voice notes" if envelope.message.voice else "messages", envelope.message.text)]
    texts += [(_ENCLOSURES[each.tag], each.text) for each in envelope.enclosures if each.tag in _ENCLOSURES]
    for source, text in texts:
        yield from ((kind, source) for kind, _ in set(placeholders_in(text)))
