"""The queries behind the console's lists. None of them reads more rows as the database grows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, get_args

from sqlalchemy import ColumnElement, Select, bindparam, false, func, literal_column, select

from gateway.common.clock import now
from gateway.store.inbox import EDIT_ORIGIN, State
from gateway.store.pairings import LIFETIME
from gateway.store.repository import Repository
from gateway.store.schema.access import pairings
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.spending import usage
from gateway.store.schema.turns import calls, delays
from gateway.store.verdicts import RECORDS, Filter, MessageRecord, record_of

WINDOW = 1000
"""How many messages that meet one filter are tried against the others, for one page."""
WORDS_WINDOW = 10_000
"""The same for a search of the text, which has no index, so that no message pays for one."""
IN_PROGRESS = ("unread", "ready", "command", "taken", "parked")
"""The filter's state `open`."""
MOST_COUNTED = 100
_CANDIDATES = 300
_REQUESTS = 30
_AWAITING = {
    "pairings": (pairings.c.approved_at.is_(None), pairings.c.requested_at > bindparam("oldest")),
    "held": (inbox.c.state == "held",),
    "approvals": (calls.c.state == "asking",),
    "failed": (outbox.c.state == "failed", outbox.c.kind != "notice"),
}
_FOR_ADMINS = select(
    *(
        select(func.count())
        .select_from(select(literal_column("1")).where(*each).limit(MOST_COUNTED).subquery())
        .label(name)
        for name, each in _AWAITING.items()
    )
)


@dataclass(frozen=True, kw_only=True)
class Search(Filter):
    until: datetime | None = None
    words: str = ""
    """Each must stand in the redacted text, in any letter case."""

    @property
    def window(self) -> int:
        return WORDS_WINDOW if self.words else WINDOW


@dataclass(frozen=True)
class ModelTrouble:
    model: str
    failure: str
    """Of its latest request, such as `status 401`."""
    since: datetime


@dataclass(frozen=True)
class Page:
    records: Sequence[MessageRecord]
    """Newest first."""
    older: int | None
    """Where the next page begins, if there may be one."""


class Browsing(Repository):
    def page(self, wanted: Filter, *, limit: int, before: int | None = None) -> Page:
        """The narrowest filter leads, by its index. The page comes short if its window holds too few of the rest."""
        search = wanted if isinstance(wanted, Search) else Search(**vars(wanted))
        lead, *others = _filters(search)
        key = lead.selected_columns.id
        lead = lead.where(*self._bounds(key, search), *([key < before] if before else [])).order_by(key.desc())
        words = search.words.casefold().split()
        conditions = [each.whereclause for each in others if each.whereclause is not None] + _might_hold(words)
        narrows = bool(conditions or words)
        window = lead.limit(search.window if narrows else limit + 1).subquery()
        query = RECORDS.join(window, window.c.id == verdicts.c.id).where(*conditions)
        rows = self.db.execute(query.order_by(window.c.id.desc()).limit(_CANDIDATES if words else limit + 1)).all()
        records = list(islice((each for each in map(record_of, rows) if _holds(each, words)), limit + 1))
        if len(records) > limit:
            return Page(records[:limit], records[limit - 1].id)
        if len(rows) == _CANDIDATES:
            return Page(records, rows[-1].id)
        edge = self.db.scalars(lead.offset(search.window - 1).limit(2)).all() if narrows else ()
        return Page(records, edge[0] if len(edge) == 2 else None)

    def held(self, limit: int) -> list[MessageRecord]:
        """Oldest first, since those expire first."""
        query = RECORDS.where(inbox.c.state == "held").order_by(inbox.c.id).limit(limit)
        return [record_of(row) for row in self.db.execute(query)]

    def open_work_of(self, channel: str, user_id: str) -> list[MessageRecord]:
        theirs = (verdicts.c.channel == channel, verdicts.c.user_id == user_id, verdicts.c.origin != EDIT_ORIGIN)
        query = RECORDS.where(verdicts.c.id.in_(select(inbox.c.id).correlate(None)), *theirs).order_by(verdicts.c.id)
        return [record_of(row) for row in self.db.execute(query)]

    def failed_notices(self, notice_key: str, conversation_ids: Sequence[int], since: datetime) -> dict[int, str]:
        """Why a notice could not be sent, by conversation."""
        there = (outbox.c.conversation_id.in_(conversation_ids), outbox.c.queued_at >= since)
        query = select(outbox.c.conversation_id, outbox.c.error, outbox.c.state).order_by(outbox.c.id)
        latest = {row[0]: row for row in self.db.execute(query.where(*there, outbox.c.notice_key == notice_key))}
        return {place: row.error for place, row in latest.items() if row.error and row.state != "sent"}

    def failing_models(self) -> list[ModelTrouble]:
        """Among the latest requests, each model whose last one failed. One that was stopped says nothing."""
        recent = select(*usage.c["model", "failure", "started_at"]).order_by(usage.c.id.desc()).limit(_REQUESTS)
        latest = {row.model: row for row in reversed(self.db.execute(recent).all()) if row.failure != "stopped"}
        return [ModelTrouble(*row) for row in latest.values() if row.failure]

    def delayed(self) -> int:
        """How many messages wait for a model that is slow or down."""
        return self.db.scalar(select(func.count()).select_from(delays)) or 0

    def _bounds(self, key: ColumnElement[Any], search: Search) -> list[ColumnElement[bool]]:
        """Times become ids, which rise with them, so that any index can keep to the span."""
        ids = select(verdicts.c.id).limit(1)
        at = verdicts.c.received_at
        bounds = []
        if search.since:
            first = self.db.scalar(ids.where(at >= search.since).order_by(at))
            bounds.append(key >= first if first else false())
        if search.until:
            last = self.db.scalar(ids.where(at < search.until).order_by(at.desc()))
            bounds.append(key <= last if last else false())
        return bounds

    def queues(self) -> Counter[str]:
        """The inbox's messages by state, and as `unsent` the replies that wait to go."""
        states = Counter(dict(self.db.execute(select(inbox.c.state, func.count()).group_by(inbox.c.state)).all()))
        states["unsent"] = self.db.scalar(select(func.count()).where(outbox.c.state == "waiting")) or 0
        return states

    def for_admins(self) -> Counter[str]:
        """How much of each kind waits for an admin, up to `MOST_COUNTED`."""
        return Counter(self.db.execute(_FOR_ADMINS, {"oldest": now() - LIFETIME}).one()._asdict())


def _filters(wanted: Filter) -> list[Select[Any]]:
    """Each as a query of its own, narrowest first."""

    def equal(name: str) -> list[ColumnElement[bool]]:
        return [verdicts.c[name] == value] if (value := getattr(wanted, name)) else []

    states = IN_PROGRESS if wanted.state == "open" else {wanted.state} & {*get_args(State)}
    in_inbox = [select(inbox.c.id).where(inbox.c.state.in_(states))] if states else []
    outcome = [verdicts.c.outcome == wanted.state] if wanted.state and not states else []
    # A chat's index begins with its channel, and without one the chat cannot lead.
    chat = equal("channel") + equal("chat_id") if wanted.chat_id and wanted.channel else []
    leading = [equal("user_id"), chat, equal("gate"), equal("shadowed"), outcome, equal("action"), equal("channel")]
    ids = select(verdicts.c.id)
    found = in_inbox + [ids.where(*each) for each in leading if each] or [ids]
    if wanted.chat_id and not chat:
        found.append(ids.where(*equal("chat_id")))
    return found


def _might_hold(words: Sequence[str]) -> list[ColumnElement[bool]]:
    """A quick test of the stored JSON. SQLite folds the case of ASCII only, so it uses what has no other case."""
    conditions = []
    for word in words:
        # An `ss` may have been a `ß`, and JSON escapes the other two.
        plain = "".join(each if each.isascii() or each == each.upper() else " " for each in word)
        if longest := max(re.split(r'ss|[ "\\]', plain), key=len):
            conditions.append(func.lower(verdicts.c.envelope).contains(longest, autoescape=True))
    return conditions


def _holds(record: MessageRecord, words: Sequence[str]) -> bool:
    if not (words and record.envelope):
        return not words
    parts = [record.envelope.message.text, *(f"{each.name} {each.text}" for each in record.envelope.enclosures)]
    text = "\n".join(parts).casefold()
    return all(word in text for word in words)
