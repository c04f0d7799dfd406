"""What has been spent: each request, for as long as its message is kept, and sums by the day, for good."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal

from sqlalchemy import Row, Select, Table, Update, bindparam, func, or_, select

from gateway.domain.usage import Total, Usage
from gateway.store.repository import Repository
from gateway.store.schema.messages import verdicts
from gateway.store.schema.spending import SUMS, agent_spending, budget_warnings, spending, usage

Dimension = Literal["day", "model", "user", "chat", "channel", "agent"]
FORGOTTEN = "(forgotten)"
_LONGEST_PERIOD = timedelta(days=32)
_SHARD = secrets.randbelow(64)
_COLUMNS = {"user": ("channel", "user_id"), "chat": ("channel", "chat_id")}
_TOTALS = [func.sum(spending.c[name]).label(name) for name in SUMS]
_ADD_USAGE = usage.insert()
_KEPT = select(verdicts.c.id).where(verdicts.c.id == bindparam("id"))
_OF_TURN = (
    select(*(usage.c[each.name] for each in fields(Usage)))
    .where(usage.c.message_id == bindparam("id"))
    .order_by(usage.c.id)
)


@dataclass(frozen=True, kw_only=True)
class Payer:
    channel: str
    chat_id: str
    user_id: str
    direct: bool


class Spending(Repository):
    def add(self, message_id: int, payer: Payer, day: date, requests: Sequence[Usage], *, kept: bool = False) -> None:
        """Money for a message that has been erased is counted under no name. `kept` says that it has not."""
        if kept or self._run(_KEPT, {"id": message_id}).rows:
            for each in requests:
                self._run(_ADD_USAGE, {"message_id": message_id, **vars(each)})
        else:
            payer = Payer(channel=payer.channel, chat_id="", user_id="", direct=False)
        for agent, model in dict.fromkeys((each.agent, each.model) for each in requests):
            total = Total.of(*(each for each in requests if (each.agent, each.model) == (agent, model)))
            self._add(spending, {"day": day, "agent": agent, "model": model, **vars(payer), **vars(total)})
            if total.cost:
                self._add(agent_spending, {"day": day, "agent": agent, "shard": _SHARD, "cost": total.cost})

    def of_turn(self, message_id: int) -> list[Usage]:
        """The requests of the turn that began with this message."""
        return [Usage(**row._asdict()) for row in self.db.execute(_OF_TURN, {"id": message_id})]

    def report(
        self, by: Sequence[Dimension], since: date | None = None, until: date | None = None, **only: str
    ) -> dict[tuple[str, ...], Total]:
        """In the order of its keys. Both days count. `only` takes channel, chat_id, user_id, agent and model."""
        columns = [spending.c[name] for name in dict.fromkeys(n for each in by for n in _COLUMNS.get(each, [each]))]
        query = select(*columns, *_TOTALS).where(*_within(spending, *only)).group_by(*columns)
        totals: dict[tuple[str, ...], Total] = defaultdict(Total)
        for row in self.db.execute(query, {"since": since or date.min, "until": until or date.max, **only}):
            totals[tuple(_label(row, each) for each in by)] += Total(**{n: int(getattr(row, n) or 0) for n in SUMS})
        return dict(sorted(totals.items()))

    def total(self, since: date | None = None, until: date | None = None, **only: str) -> Total:
        return self.report((), since, until, **only)[()]

    def cost(self, since: date, until: date, **only: str) -> int:
        """Just the money, for a budget: of everyone, of an agent, or of a user or chat with its channel."""
        return int(self.db.scalar(_cost(*only), {"since": since, "until": until, **only}) or 0)

    def first_warning(self, day: date, *about: str) -> bool:
        """True only once for the same `about`."""
        digest = self.keys.digest("budget", *about)
        if self.db.scalar(select(budget_warnings.c.day).where(budget_warnings.c.digest == digest)):
            return False
        self.db.execute(budget_warnings.insert(), {"digest": digest, "day": day})
        return True

    def forget_user(self, channel: str, user_id: str) -> int:
        return self._remove_names(["user_id"], spending.c.channel == channel, spending.c.user_id == user_id)

    def forget_chat(self, channel: str, chat_id: str) -> int:
        return self._remove_names(["chat_id"], spending.c.channel == channel, spending.c.chat_id == chat_id)

    def forget_before(self, day: date, *, today: date) -> None:
        """Takes the names off older sums, but not while a monthly budget may still need them."""
        needed = today - _LONGEST_PERIOD
        named = or_(spending.c.user_id != "", spending.c.chat_id != "")
        self._remove_names(["user_id", "chat_id"], spending.c.day < min(day, needed), named)
        self.db.execute(budget_warnings.delete().where(budget_warnings.c.day < needed))

    def _remove_names(self, names: Sequence[str], *conditions: Any) -> int:
        """A DM and its user stand for each other, so there both names go."""
        rows = self.db.execute(spending.delete().where(*conditions).returning(spending)).all()
        for row in rows:
            blanks = dict.fromkeys(("user_id", "chat_id") if row.direct else names, "")
            self._add(spending, row._asdict() | blanks | {"direct": False})
        return len(rows)

    def _add(self, table: Table, row: Mapping[str, Any]) -> None:
        if not self._run(_add_to_sums(table), {f"_{name}": value for name, value in row.items()}).changed:
            self.db.execute(table.insert(), row)


def _within(table: Table, *names: str) -> list[Any]:
    days = table.c.day.between(bindparam("since"), bindparam("until"))
    return [days, *(table.c[name] == bindparam(name) for name in names)]


@cache  # building a query takes longer than running it
def _cost(*names: str) -> Select[Any]:
    table = spending if "channel" in names else agent_spending
    return select(func.sum(table.c.cost)).where(*_within(table, *names))


@cache
def _add_to_sums(table: Table) -> Update:
    same_key = (column == bindparam(f"_{column.name}") for column in table.primary_key)
    sums = {name: table.c[name] + bindparam(f"_{name}") for name in SUMS if name in table.c}
    return table.update().where(*same_key).values(sums)


def _label(row: Row[Any], dimension: Dimension) -> str:
    parts = [str(getattr(row, name)) for name in _COLUMNS.get(dimension, [dimension])]
    return ":".join(parts) if all(parts) else FORGOTTEN
