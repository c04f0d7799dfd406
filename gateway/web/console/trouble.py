"""Works out what is wrong now, and what an admin can do about it, for the top of the first screen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from gateway.agent.cost.budgets import overall
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.notices import admission, configuration, delivery, turns
from gateway.domain.usage import dollars
from gateway.store.alerts import Alert
from gateway.store.browsing import MOST_COUNTED, ModelTrouble, Search
from gateway.store.database import Transaction
from gateway.web.console.parts import Health, Parts

RECENT = timedelta(hours=1)
_SHOWN_WHILE_TRUE = {
    each.key
    for each in (admission.HELD_ALERT, configuration.EDIT_REFUSED, delivery.UNDELIVERED_ALERT, turns.OUTAGE_ALERT)
}
"""Alerts about something that the page finds out for itself, and stops showing once it is over."""
_WAITING = {
    "approvals": "Tool calls that wait for approval",
    "held": "Messages and replies that are held",
    "pairings": "People who ask to be let in",
    "failed": "Replies that could not be delivered",
}
_MODEL_FIXES = {
    "status 40[13]": "The provider does not accept the key. Check `api_key` under [model], and restart.",
    "status 402": "The account with the provider is out of credit. Top it up.",
    "status 404": "The provider does not know this model. Check `name` under [model], and restart.",
    "status 429": "The provider limits the rate, or the account is out of credit. Check the account.",
    r"status 4\d\d": "The provider rejected the request. `gatehouse doctor` shows its reason.",
}
_COMMAND = re.compile(r"\s*See:? gatehouse (?:explain|tasks) (\d+)\.?")


@dataclass(frozen=True, kw_only=True)
class Trouble:
    key: str
    """The same for as long as it lasts."""
    what: str
    fix: str = ""
    page: str = ""
    """The path in the console where it is dealt with."""
    is_fault: bool = True
    """False for what only needs a decision or a look."""
    at: datetime | None = None
    alert_id: int | None = None


def of_the_daemon(parts: Parts, health: Sequence[Health]) -> Iterator[Trouble]:
    if problem := parts.config_watcher.problem:
        yield Trouble(key="configuration", what=problem, fix="Undo the edit, or fix it.", page="rules")
    for each in health:
        if not each.connected:
            fix = "Check its token and the network. Nothing is received or sent there meanwhile."
            yield Trouble(key=f"channel-{each.channel}", what=f"{each.channel} is not connected. {each.note}", fix=fix)
    for name, problem in parts.servers.problems().items():
        fix = f"Its tools fail meanwhile. Check the server, and its entry under [mcp.servers.{name}]."
        yield Trouble(key=f"server-{name}", what=f"The MCP server {name}: {problem}.", fix=fix, page="tools")


def on_record(tx: Transaction, config: Config) -> list[Trouble]:
    found = [*_of_the_model(tx), *_of_budgets(tx, config), *_of_collections(tx, config)]
    for kind, count in tx.browsing.for_admins().items():
        if count:
            what = f"{_WAITING[kind]}: {_counted(count)}."
            found.append(Trouble(key=kind, what=what, page="waiting", is_fault=kind == "failed"))
    return found + [_of_alert(each) for each in tx.alerts.newest_first() if each.notice_key not in _SHOWN_WHILE_TRUE]


def _of_the_model(tx: Transaction) -> Iterator[Trouble]:
    delayed = tx.browsing.delayed()
    waiting = f" Messages that wait for it: {delayed:,}." if delayed else ""
    failing = [each for each in tx.browsing.failing_models() if delayed or now() - each.since < RECENT]
    for each in failing:
        what = f"The latest request to the model {each.model} failed ({each.failure}).{waiting}"
        yield Trouble(
            key=f"model-{each.model}", what=what, fix=_fix_for(each), page="messages?state=open" if delayed else ""
        )
    if delayed and not failing:
        fix = "Check the provider's status, and `base_url` under [model]. The messages are answered when it is back."
        yield Trouble(key="model", what=f"The model is not answering.{waiting}", fix=fix, page="messages?state=open")
    failed = tx.browsing.page(Search(state="failed", since=now() - 2 * RECENT), limit=MOST_COUNTED).records
    if failed:
        what = f"Messages of the last two hours that got no answer: {_counted(len(failed))}."
        yield Trouble(key="unanswered", what=what, fix="Each one's page says why.", page="messages?state=failed")


def _fix_for(trouble: ModelTrouble) -> str:
    usual = "Check the provider's status, and `base_url` under [model]. Waiting messages are answered when it is back."
    return next((fix for pattern, fix in _MODEL_FIXES.items() if re.fullmatch(pattern, trouble.failure)), usual)


def _of_budgets(tx: Transaction, config: Config) -> Iterator[Trouble]:
    for each in overall(tx, config):
        if each.used_up:
            what = f"The team's {each.how_often} budget of {dollars(each.limit)} is used up, so nobody is answered."
            fix = f"Raise `{each.period}` under [budgets.total], or wait for the next {each.period}."
            yield Trouble(key=f"budget-{each.period}", what=what, fix=fix)


def _of_collections(tx: Transaction, config: Config) -> Iterator[Trouble]:
    for status in map(tx.documents.status, config.knowledge):
        key = f"collection-{status.name}"
        if status.problem:
            what = f"The collection {status.name} cannot be indexed."
            yield Trouble(key=key, what=what, fix=status.problem, page="knowledge")
        elif status.unreadable:
            what = f"Files in the collection {status.name} that could not be read: {len(status.unreadable):,}."
            fix = "The bot cannot search them. Replace or remove them."
            yield Trouble(key=key, what=what, fix=fix, page="knowledge", is_fault=False)


def _of_alert(alert: Alert) -> Trouble:
    """An alert names a command, for a chat or the log. Here a link does the same."""
    page = f"messages/{found[1]}" if (found := _COMMAND.search(alert.text)) else ""
    what = _COMMAND.sub("", alert.text)
    return Trouble(key=f"alert-{alert.id}", what=what, page=page, is_fault=False, at=alert.raised_at, alert_id=alert.id)


def _counted(count: int) -> str:
    return f"{MOST_COUNTED} or more" if count >= MOST_COUNTED else str(count)
