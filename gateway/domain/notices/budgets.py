"""What senders and admins are told about budgets and costs."""

from gateway.domain.notices.catalogue import sentence

USED_UP = sentence("budgets.used_up", "I cannot answer that: {budget} is used up. {outlook}")
TURN_USED_UP = sentence(
    "budgets.turn_used_up",
    "I stopped without an answer: this has used up the budget for one turn. Try a smaller request.",
)
NO_PRICE = sentence("budgets.no_price", "I cannot answer that: my model has no price, which an admin must set.")
RESETS_DAILY = sentence("budgets.resets_daily", "It starts again at midnight ({timezone}), or an admin can raise it.")
RESETS_MONTHLY = sentence(
    "budgets.resets_monthly", "It starts again on the first of next month ({timezone}), or an admin can raise it."
)
NEVER_RESETS = sentence("budgets.never_resets", "An admin can raise it.")
NAMES_FOR_SENDERS = {
    ("user", "day"): sentence("budgets.your_daily", "your daily budget"),
    ("user", "month"): sentence("budgets.your_monthly", "your monthly budget"),
    ("chat", "day"): sentence("budgets.this_chats_daily", "this chat's daily budget"),
    ("chat", "month"): sentence("budgets.this_chats_monthly", "this chat's monthly budget"),
    ("agent", "day"): sentence("budgets.this_agents_daily", "this agent's daily budget"),
    ("agent", "month"): sentence("budgets.this_agents_monthly", "this agent's monthly budget"),
    ("total", "day"): sentence("budgets.teams_daily", "the team's daily budget"),
    ("total", "month"): sentence("budgets.teams_monthly", "the team's monthly budget"),
}

USED_UP_ALERT = sentence("budgets.used_up_alert", "{budget} is used up: {spent} of {limit}. See: {command}")
NEARLY_USED_UP_ALERT = sentence(
    "budgets.nearly_used_up_alert", "{budget} is {percent}% spent: {spent} of {limit}. See: {command}"
)
DAILY_BUDGET_OF = sentence("budgets.daily_budget_of", "The daily budget of {owner}")
MONTHLY_BUDGET_OF = sentence("budgets.monthly_budget_of", "The monthly budget of {owner}")
THE_AGENT = sentence("budgets.the_agent", "the agent {name}")
OTHER_OWNERS = {
    "user": sentence("budgets.a_user", "a user"),
    "chat": sentence("budgets.a_chat", "a chat"),
    "total": sentence("budgets.the_team", "the team"),
}

OWN_COST = sentence("budgets.own_cost", "Your cost today: {today}.\nYour cost this month: {month}.", private=True)
WITH_BUDGET = sentence("budgets.with_budget", "{cost}. Your budget: {limit}")
COST_OF_ONE_REQUEST = sentence("budgets.cost_of_one_request", "{amount} in 1 model request")
COST_OF_REQUESTS = sentence("budgets.cost_of_requests", "{amount} in {count:,} model requests")
