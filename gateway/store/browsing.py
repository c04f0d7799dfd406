"""The queries behind the console's lists. None of them reads more rows as the database grows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from sqlalchemy import ColumnElement, Select, bindparam, func, literal_column, select

from gateway.common.clock import now
from gateway.store.inbox import State
from gateway.store.pairings import LIFETIME
from gateway.store.repository import Repository
from gateway.store.schema.access import pairings
from gateway.store.schema.messages import inbox, verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.schema.turns import calls
from gateway.store.verdicts import RECORDS, Filter, MessageRecord, record_of

WINDOW = 1000
"""How many messages that meet one filter are tried against the others, for one page."""
IN_PROGRESS = ("unread", "ready", "command", "taken", "parked")
"""The filter's state `open`."""
MOST_COUNTED = 100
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


@dataclass(frozen=True)
class Page:
    records: Sequence[MessageRecord]
    """Newest first."""
    older: int | None
    """Where the next page begins, if there may be one."""


class Browsing(Repository):
    def page(self, wanted: Filter, *, limit: int, before: int | None = None) -> Page:
        """The narrowest filter leads, by its index. The page comes short if its window holds too few of the rest."""
        lead, *others = _filters(wanted)
        key = lead.selected_columns.id
        lead = (lead.where(key < before) if before else lead).order_by(key.desc())
        conditions = [each.whereclause for each in others if each.whereclause is not None]
        window = lead.limit(WINDOW if conditions else limit + 1).subquery()
        query = RECORDS.join(window, window.c.id == verdicts.c.id).where(*conditions)
        rows = self.db.execute(query.order_by(window.c.id.desc()).limit(limit + 1)).all()
        if len(rows) > limit:
            return Page([record_of(row) for row in rows[:limit]], rows[limit - 1].id)
        edge = self.db.scalars(lead.offset(WINDOW - 1).limit(2)).all() if conditions else ()
        return Page([record_of(row) for row in rows], edge[0] if len(edge) == 2 else None)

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
