"""The answer to `/cost`."""

from datetime import date

from adapters.message import Message
from gateway.agent.cost.budgets import of_user
from gateway.config.model import Config
from gateway.domain.notices import budgets as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.usage import dollars, today
from gateway.store.database import Transaction


def own_cost(tx: Transaction, config: Config, message: Message) -> str:
    return cost_notice(tx, config, message).text


def cost_notice(tx: Transaction, config: Config, message: Message) -> Notice:
    day = today(config.timezone)
    limits = {each.period: each.limit for each in of_user(tx, config, message)}

    def spent(since: date, limit: int | None) -> Notice:
        total = tx.spending.total(since, day, channel=message.address.channel, user_id=message.sender.id)
        if total.requests == 1:
            cost = notices.COST_OF_ONE_REQUEST(amount=str(total))
        else:
            cost = notices.COST_OF_REQUESTS(amount=str(total), count=total.requests)
        return cost if limit is None else notices.WITH_BUDGET(cost=cost, limit=dollars(limit))

    return notices.OWN_COST(today=spent(day, limits.get("day")), month=spent(day.replace(day=1), limits.get("month")))
