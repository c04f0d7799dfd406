"""How things stand: the channels, the queues, and charts of verdicts, waits and cost."""

from bisect import bisect_right
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from starlette.requests import Request
from starlette.responses import Response

from gateway.agent.cost.budgets import overall
from gateway.config.model import Config
from gateway.domain.usage import Total, dollars, today
from gateway.store.database import Transaction
from gateway.store.tallies import Tally
from gateway.web.console.charts import Bar, Chart
from gateway.web.console.frame import Frame, duration
from gateway.web.console.parts import Parts

RANGES = {"24h": "24 hours", "7d": "7 days", "30d": "30 days"}
ACTIONS = ("pass", "rewrite", "hold", "drop")
COST_DAYS = 31
Slot = tuple[datetime, str, str]
"""When a bar begins, its label, and the tick under it."""


async def overview(frame: Frame, parts: Parts, request: Request) -> Response:
    config, asked = frame.live.config, request.query_params.get("range")
    chosen = asked if asked in RANGES else "24h"
    slots = _slots(chosen, ZoneInfo(config.timezone))

    def read(tx: Transaction) -> dict[str, Any]:
        counts = {"queues": tx.browsing.queues(), "for_admins": tx.browsing.for_admins()}
        return counts | _traffic(tx, slots) | _cost(tx, config)

    values = await frame.store.run(read)
    return await frame.page(
        request, "overview.html", health=await parts.health(), ranges=RANGES, chosen=chosen, **values
    )


def _slots(chosen: str, zone: ZoneInfo) -> list[Slot]:
    if chosen == "24h":
        this_hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        hours = [(this_hour - timedelta(hours=ago)).astimezone(zone) for ago in range(23, -1, -1)]
        return [(each.astimezone(UTC), f"{each:%a %H:%M}", f"{each:%H:%M}" * (each.hour % 6 == 0)) for each in hours]
    days = _days(datetime.now(zone).date(), 7 if chosen == "7d" else 30)
    return [(datetime.combine(day, time(), zone), label, tick) for day, label, tick in days]


def _days(last: date, count: int) -> list[tuple[date, str, str]]:
    days = {ago: last - timedelta(days=ago) for ago in range(count - 1, -1, -1)}
    return [
        (day, f"{day:%a} {day.day} {day:%b}", f"{day:%a}" if count <= 7 else f"{day.day} {day:%b}" * (ago % 7 == 1))
        for ago, day in days.items()
    ]


def _traffic(tx: Transaction, slots: list[Slot]) -> dict[str, Any]:
    starts = [start for start, _, _ in slots]
    (hours, is_all), whole, tallies = tx.tallies.since(starts[0]), Tally(), [Tally() for _ in slots]
    for hour, tally in hours.items():
        tallies[bisect_right(starts, hour) - 1].add(tally)
        whole.add(tally)
    verdicts, waits = [], []
    for (_, label, tick), tally in zip(slots, tallies, strict=True):
        verdicts.append(Bar(label, [tally.verdicts[each] for each in ACTIONS], tick))
        waits.append(Bar(label, [tally.seconds(share) or 0 for share in (0.5, 0.95)], tick))
    return {
        "whole": whole,
        "is_all": is_all,
        "verdicts": Chart(series=ACTIONS, bars=verdicts, write="{:,.0f}".format, whole=True),
        "waits": Chart(series=("median", "95th percentile"), bars=waits, write=duration, adds_up=False),
    }


def _cost(tx: Transaction, config: Config) -> dict[str, Any]:
    days = _days(last := today(config.timezone), COST_DAYS)
    report, balances = tx.spending.report(["day"], days[0][0], last), overall(tx, config)
    spent = {day: report.get((str(day),), Total()) for day, _, _ in days}
    bars = [Bar(label, [spent[day].cost], tick) for day, label, tick in days]
    limit = next((each.limit for each in balances if each.period == "day"), None)
    return {
        "cost": Chart(series=("spent",), bars=bars, write=lambda cost: dollars(round(cost)), limit=limit),
        "spent_today": spent[last],
        "spent_this_month": sum((total for day, total in spent.items() if day >= last.replace(day=1)), Total()),
        "balances": balances,
    }
