"""The answer to `/cost`."""

from adapters.message import Message
from gateway.agent.cost.budgets import of_user
from gateway.config.model import Config
from gateway.domain.usage import dollars, today
from gateway.store.database import Transaction


def own_cost(tx: Transaction, config: Config, message: Message) -> str:
    day, lines = today(config.timezone), []
    limits = {each.period: f". Your budget: {dollars(each.limit)}" for each in of_user(tx, config, message)}
    for label, since, limit in (
        ("today", day, limits.get("day")),
        ("this month", day.replace(day=1), limits.get("month")),
    ):
        total = tx.spending.total(since, day, channel=message.address.channel, user_id=message.sender.id)
        lines.append(f"Your cost {label}: {total.in_words}{limit or ''}.")
    return "\n".join(lines)
