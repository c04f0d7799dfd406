"""The console's first page: what is wrong, the channels, the queues, and charts of verdicts, waits and cost."""

from bisect import bisect_right
from datetime import UTC, datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from starlette.requests import Request
from starlette.responses import Response

from gateway.agent.cost.budgets import overall
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.usage import Total, dollars
from gateway.store.database import Transaction
from gateway.store.tallies import Tally
from gateway.web.console import trouble
from gateway.web.console.charts import Bar, Chart
from gateway.web.console.frame import Frame, duration
from gateway.web.console.parts import Parts

RANGES = {"24h": "24 hours", "7d": "7 days", "30d": "30 days"}
ACTIONS = ("pass", "rewrite", "hold", "drop", "failed")
COST_DAYS = 31


class Slot(NamedTuple):
    """The period that one bar covers."""

    start: datetime
    label: str
    tick: str
    """What is written under the bar, if anything."""


async def overview(frame: Frame, parts: Parts, request: Request) -> Response:
    config = frame.live.config
    asked = request.query_params.get("range")
    chosen = asked if asked in RANGES else "24h"
    slots = _slots(chosen, ZoneInfo(config.timezone))

    def read(tx: Transaction) -> dict[str, Any]:
        counts = {"queues": tx.browsing.queues(), "for_admins": tx.browsing.for_admins()}
        return counts | _traffic(tx, slots) | _cost(tx, config) | {"troubles": trouble.on_record(tx, config)}

    health = await parts.health()
    values = await frame.store.run(read)
    troubles = [*trouble.of_the_daemon(parts, health), *values["troubles"]]
    values["troubles"] = sorted(troubles, key=lambda each: not each.is_fault)
    return await frame.page(request, "overview.html", health=health, ranges=RANGES, chosen=chosen, **values)


def _slots(chosen: str, zone: ZoneInfo) -> list[Slot]:
    if chosen != "24h":
        return _days(zone, 7 if chosen == "7d" else 30)
    this_hour = now().replace(minute=0, second=0, microsecond=0)
    hours = [(this_hour - timedelta(hours=ago)).astimezone(zone) for ago in range(23, -1, -1)]
    return [Slot(each.astimezone(UTC), f"{each:%a %H:%M}", "" if each.hour % 6 else f"{each:%H:%M}") for each in hours]


def _days(zone: ZoneInfo, count: int) -> list[Slot]:
    """The last `count` days, today included."""
    today = now().astimezone(zone).date()
    slots = []
    for ago in range(count - 1, -1, -1):
        day = today - timedelta(days=ago)
        weekly_tick = f"{day.day} {day:%b}" if ago % 7 == 1 else ""
        tick = f"{day:%a}" if count <= 7 else weekly_tick
        slots.append(Slot(datetime.combine(day, time(), zone), f"{day:%a} {day.day} {day:%b}", tick))
    return slots


def _traffic(tx: Transaction, slots: list[Slot]) -> dict[str, Any]:
    starts = [slot.start for slot in slots]
    hours, is_all = tx.tallies.since(starts[0])
    whole = Tally()
    tallies = [Tally() for _ in slots]
    for hour, tally in hours.items():
        tallies[bisect_right(starts, hour) - 1].add(tally)
        whole.add(tally)
    verdicts = []
    waits = []
    for slot, tally in zip(slots, tallies, strict=True):
        verdicts.append(Bar(slot.label, [tally.verdicts[each] for each in ACTIONS], slot.tick))
        waits.append(Bar(slot.label, [tally.seconds(share) or 0 for share in (0.5, 0.95)], slot.tick))
    return {
        "whole": whole,
        "is_all": is_all,
        "verdicts": Chart(series=ACTIONS, bars=verdicts, write="{:,.0f}".format, whole=True),
        "waits": Chart(series=("median", "95th percentile"), bars=waits, write=duration, adds_up=False),
    }


def _cost(tx: Transaction, config: Config) -> dict[str, Any]:
    days = {slot.start.date(): slot for slot in _days(ZoneInfo(config.timezone), COST_DAYS)}
    last = max(days)
    report = tx.spending.report(["day"], min(days), last)
    balances = overall(tx, config)
    spent = {day: report.get((str(day),), Total()) for day in days}
    bars = [Bar(slot.label, [spent[day].cost], slot.tick) for day, slot in days.items()]
    limit = next((each.limit for each in balances if each.period == "day"), None)
    return {
        "cost": Chart(series=("spent",), bars=bars, write=lambda cost: dollars(round(cost)), limit=limit),
        "spent_today": spent[last],
        "spent_this_month": sum((total for day, total in spent.items() if day >= last.replace(day=1)), Total()),
        "balances": balances,
    }
