"""Which budgets a turn draws on, how much of them is spent, and what people are told about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from gateway.agent.context import TurnContext
from gateway.agent.cost.settings import Budget
from gateway.common.errors import GatehouseError
from gateway.config.model import Config
from gateway.domain.notices import budgets as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.usage import NANO, Total, dollars, today
from gateway.runtime.admin_alerts import alert_admins
from gateway.store.database import Transaction
from gateway.store.spending import Payer

WARN_PERCENT = 80
Scope = Literal["turn", "user", "chat", "agent", "total"]


class OverBudgetError(GatehouseError):
    """A budget is used up, so no request is made."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice.text)
        self.notice = notice


@dataclass(frozen=True)
class Balance:
    """One budget in its current period, in nano-dollars."""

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


def payer_of(context: TurnContext) -> Payer:
    """The first sender. Work that is passed on keeps the senders that began it, and a schedule its creator."""
    address = context.address
    return Payer(
        channel=address.channel, chat_id=address.chat_id, user_id=context.senders[0].sender.id, direct=address.direct
    )


def overall(tx: Transaction, config: Config) -> list[Balance]:
    return [*_balances(tx, config, "total", config.budgets.total)]


def of_turn(tx: Transaction, context: TurnContext) -> list[Balance]:
    config = context.config
    budgets = config.budgets
    address = context.address
    payer = replace(context.senders[0], address=address)
    of_chat = budgets.chat.overridden_by(budgets.chats.get(f"{address.channel}:{address.chat_id}".casefold()))
    of_agent = budgets.agent.overridden_by(budgets.agents.get(context.name))
    balances = [
        *_balances(tx, config, "user", budgets.for_sender(payer), channel=address.channel, user_id=payer.sender.id),
        *_balances(tx, config, "chat", of_chat, channel=address.channel, chat_id=address.chat_id),
        *_balances(tx, config, "agent", of_agent, agent=context.name),
        *overall(tx, config),
    ]
    if budgets.turn is not None:
        spent = Total.of(*tx.spending.of_turn(context.first.id)).cost
        balances.append(Balance("turn", "turn", spent, _nano(budgets.turn), today(config.timezone)))
    return balances


def refuse_if_used_up(balances: Sequence[Balance], timezone: str) -> None:
    """It names the budget that lasts longest, so that the sender does not come back too early."""
    used_up = {each.period: each for each in balances if each.used_up}
    if balance := used_up.get("month") or used_up.get("day"):
        resets = notices.RESETS_DAILY if balance.period == "day" else notices.RESETS_MONTHLY
        outlook = resets(timezone=timezone) if balance.limit else notices.NEVER_RESETS()
        budget = notices.NAMES_FOR_SENDERS[balance.scope, balance.period]()
        raise OverBudgetError(notices.USED_UP(budget=budget, outlook=outlook))
    if used_up:
        raise OverBudgetError(notices.TURN_USED_UP())


def warn_admins(tx: Transaction, context: TurnContext, balances: Sequence[Balance], more: int = 0) -> None:
    """Once a period at 80%, and once at the limit. `more` has been spent since the balances were read."""
    for each in balances:
        spent = each.spent + more
        if each.scope == "turn" or spent * 100 < each.limit * WARN_PERCENT:
            continue
        state = "used up" if spent >= each.limit else f"{WARN_PERCENT}% spent"
        about = (each.scope, *each.names, each.period, str(each.since), str(each.limit), state)
        if tx.spending.first_warning(each.since, *about):
            alert_admins(tx, context.config, _warning(context, replace(each, spent=spent)))


def _warning(context: TurnContext, balance: Balance) -> Notice:
    """People and chats go unnamed, since this text outlives `forget`."""
    scope = balance.scope
    owner = notices.THE_AGENT(name=context.name) if scope == "agent" else notices.OTHER_OWNERS[scope]()
    budget = (notices.DAILY_BUDGET_OF if balance.period == "day" else notices.MONTHLY_BUDGET_OF)(owner=owner)
    command = f"gatehouse explain {context.first.id}" if scope in ("user", "chat") else "gatehouse cost --by user"
    amounts = {"spent": dollars(balance.spent), "limit": dollars(balance.limit)}
    if balance.used_up:
        return notices.USED_UP_ALERT(budget=budget, command=command, **amounts)
    return notices.NEARLY_USED_UP_ALERT(budget=budget, command=command, percent=WARN_PERCENT, **amounts)


def _balances(tx: Transaction, config: Config, scope: Scope, budget: Budget, /, **only: str) -> Iterator[Balance]:
    """`only` names the user, chat or agent whose spending counts."""
    day = today(config.timezone)
    starts: dict[Literal["day", "month"], date] = {"day": day, "month": day.replace(day=1)}
    for period, since in starts.items():
        if (limit := getattr(budget, period)) is not None:
            yield Balance(scope, period, tx.spending.cost(since, day, **only), _nano(limit), since, (*only.values(),))


def _nano(amount: Decimal) -> int:
    return round(amount * NANO)
