"""Which budgets a turn draws on, how much of them is spent, and what people are told about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from typing import Literal

from gateway.admins import tell_admins
from gateway.config.model import Config
from gateway.cost.settings import Budget
from gateway.cost.usage import NANO, Total, dollars, today
from gateway.errors import GatehouseError
from gateway.store.database import Transaction
from gateway.store.spending import Payer
from gateway.team.seat import Seat

WARN_PERCENT = 80
_DAY = timedelta(days=1)
Scope = Literal["turn", "user", "chat", "agent", "total"]
_OWNERS = {"user": "your", "chat": "this chat's", "agent": "this agent's", "total": "the team's"}


class OverBudgetError(GatehouseError):
    """Worded for the sender."""


@dataclass(frozen=True)
class Balance:
    scope: Scope
    period: Literal["turn", "day", "month"]
    spent: int
    limit: int
    since: date
    names: tuple[str, ...] = ()
    """Of the user, chat or agent."""

    @property
    def used_up(self) -> bool:
        return self.spent >= self.limit

    @property
    def how_often(self) -> str:
        return "daily" if self.period == "day" else "monthly"


@dataclass
class ClosedDays:
    """Remembers what a month came to before yesterday, which no longer changes, so that a check adds up two days."""

    _as_of: date = date.min
    _sums: dict[tuple[object, ...], int] = field(default_factory=dict)

    def cost(self, tx: Transaction, since: date, day: date, **only: str) -> int:
        if (yesterday := day - _DAY) <= since:
            return tx.spending.cost(since, day, **only)
        if day != self._as_of:
            self._as_of, self._sums = day, {}
        if (closed := self._sums.get(key := (since, day, *only.items()))) is None:
            self._sums[key] = closed = tx.spending.cost(since, yesterday - _DAY, **only)
        return closed + tx.spending.cost(yesterday, day, **only)


def payer_of(seat: Seat) -> Payer:
    """The first sender. Work that is passed on keeps the senders that began it, and a schedule its creator."""
    address = seat.address
    return Payer(
        channel=address.channel, chat_id=address.chat_id, user_id=seat.senders[0].sender.id, direct=address.direct
    )


def overall(tx: Transaction, config: Config) -> list[Balance]:
    return [*_balances(tx.spending.cost, config, "total", config.budgets.total)]


def of_user(tx: Transaction, config: Config, channel: str, user_id: str) -> list[Balance]:
    own = config.budgets.users.get(f"{channel}:{user_id}")
    return [*_balances(tx.spending.cost, config, "user", config.budgets.user, own, channel=channel, user_id=user_id)]


def of_turn(tx: Transaction, seat: Seat, closed: ClosedDays) -> list[Balance]:
    config, budgets, payer = seat.config, seat.config.budgets, payer_of(seat)
    here, of_chat = {"channel": payer.channel, "chat_id": payer.chat_id}, f"{payer.channel}:{payer.chat_id}"
    of_everyone = partial(closed.cost, tx)  # a user or a chat has few rows, and erasure can change those
    balances = [
        *of_user(tx, config, payer.channel, payer.user_id),
        *_balances(tx.spending.cost, config, "chat", budgets.chat, budgets.chats.get(of_chat), **here),
        *_balances(of_everyone, config, "agent", budgets.agent, budgets.agents.get(seat.name), agent=seat.name),
        *_balances(of_everyone, config, "total", budgets.total),
    ]
    if budgets.turn is not None:
        spent = Total.of(*tx.spending.of_turn(seat.first.id)).cost
        balances.append(Balance("turn", "turn", spent, _nano(budgets.turn), today(config.timezone)))
    return balances


def refuse_if_used_up(balances: Sequence[Balance], timezone: str) -> None:
    """It names the budget that lasts longest, so that the sender does not come back too early."""
    used_up = {each.period: each for each in balances if each.used_up}
    if balance := used_up.get("month") or used_up.get("day"):
        when = "at midnight" if balance.period == "day" else "on the first of next month"
        then = f"It starts again {when} ({timezone}), or an admin can raise it."
        raise OverBudgetError(
            f"I cannot answer that: {_OWNERS[balance.scope]} {balance.how_often} budget is used up. "
            + (then if balance.limit else "An admin can raise it.")
        )
    if used_up:
        raise OverBudgetError(
            "I stopped without an answer: this has used up the budget for one turn. Try a smaller request."
        )


def warn_admins(tx: Transaction, seat: Seat, balances: Sequence[Balance], more: int = 0) -> None:
    """Once a period at 80%, and once at the limit. People and chats go unnamed, since this text outlives `forget`."""
    for each in balances:
        spent = each.spent + more
        if each.scope == "turn" or spent * 100 < each.limit * WARN_PERCENT:
            continue
        state = "used up" if spent >= each.limit else f"{WARN_PERCENT}% spent"
        about = (each.scope, *each.names, each.period, str(each.since), str(each.limit), state)
        if tx.spending.first_warning(each.since, *about):
            whose = {"agent": f"the agent {seat.name}", "total": "the team"}.get(each.scope, f"a {each.scope}")
            see = f"explain {seat.first.id}" if each.scope in ("user", "chat") else "cost --by user"
            news = f"The {each.how_often} budget of {whose} is {state}: {dollars(spent)} of {dollars(each.limit)}."
            tell_admins(tx, seat.config, f"{news} See: gatehouse {see}")


def _balances(
    cost: Callable[..., int], config: Config, scope: Scope, usual: Budget, own: Budget | None = None, /, **only: str
) -> Iterator[Balance]:
    day = today(config.timezone)
    starts: dict[Literal["day", "month"], date] = {"day": day, "month": day.replace(day=1)}
    for period, since in starts.items():
        limits = (getattr(own, period, None), getattr(usual, period))
        if (limit := next((each for each in limits if each is not None), None)) is not None:
            yield Balance(scope, period, cost(since, day, **only), _nano(limit), since, (*only.values(),))


def _nano(amount: Decimal) -> int:
    return round(amount * NANO)
