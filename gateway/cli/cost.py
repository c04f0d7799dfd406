"""`gatehouse cost`."""

import csv
import re
import sys
from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, Any, cast, get_args

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, say, say_json, say_table, transaction
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gateway.domain.usage import Total
    from gateway.store.spending import Dimension

_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
_COUNTS = ("requests", "failed", "unpriced", "estimated", *_TOKENS)


def cost(
    by: Annotated[
        list[str] | None, typer.Option(help="day, model, user, chat, channel or agent; several as day,model.")
    ] = None,
    since: Annotated[str, typer.Option(help="The first day: a date, today, month, all, or such as 7d.")] = "30d",
    until: Annotated[str, typer.Option(help="The last day, as a date.")] = "today",
    json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    config: ConfigFile = None,
) -> None:
    """Show what model requests have cost, in US dollars."""
    from gateway.agent.cost.budgets import overall
    from gateway.domain.usage import Total, dollars, today

    if json and as_csv:
        raise ConfigError("Give --json or --csv, not both.")
    settings = configuration(config)
    dimensions = _dimensions(by or ["day"])
    day = today(settings.timezone)
    first = _day("--since", since, day)
    last = _day("--until", until, day)
    if first > last:
        raise ConfigError(f"The first day, {first}, is after the last, {last}. Give an earlier --since.")
    with transaction(config) as tx:
        report = tx.spending.report(dimensions, first, last)
        balances = overall(tx, settings)
    lines = list(report.items())
    if "day" not in dimensions:
        lines.sort(key=lambda line: -line[1].cost)
    if json:
        for key, total in lines:
            usd = None if total.usd is None else float(total.usd)
            say_json(dict(zip((*dimensions, *_COUNTS), (*key, *_counts(total)), strict=True)) | {"usd": usd})
    elif as_csv:
        writer = csv.writer(sys.stdout)
        writer.writerow([*dimensions, *_COUNTS, "usd"])
        for key, total in lines:
            writer.writerow([*map(_text_cell, key), *_counts(total), "" if total.usd is None else f"{total.usd:f}"])
    else:
        whole = sum(report.values(), Total())
        if lines:
            headers = [*dimensions, "requests", "failed", "read", "from cache", "to cache", "written", "cost"]
            say_table([each.upper() for each in headers], [[*key, *_cells(total)] for key, total in lines])
            say()
        days = f"Up to {last}" if first == date.min else f"From {first} to {last}"
        say(f"{days} ({settings.timezone}): {whole.in_words}.")
        if whole.unpriced:
            say("Unpriced requests are not in the dollars. Give their models a price under [prices].")
        for each in balances:
            say(f"The team's {each.how_often} budget: {dollars(each.spent)} of {dollars(each.limit)} spent.")


def _dimensions(typed: list[str]) -> list["Dimension"]:
    from gateway.store.spending import Dimension

    words = list(dict.fromkeys(re.findall(r"[^\s,]+", ",".join(typed).lower())))
    if not words or set(words) - set(get_args(Dimension)):
        raise ConfigError(f"--by takes one or more of {', '.join(get_args(Dimension))}.")
    return cast(list[Dimension], words)


def _day(option: str, typed: str, today: date) -> date:
    typed = typed.strip().lower()
    if found := re.fullmatch(r"([1-9][0-9]{0,4})\s*d", typed):
        return today - timedelta(days=int(found[1]) - 1)
    try:
        return {"today": today, "month": today.replace(day=1), "all": date.min}.get(typed) or date.fromisoformat(typed)
    except ValueError:
        raise ConfigError(
            f"Cost is kept by the day. Write {option} as 7d, month, or a date such as 2026-12-01."
        ) from None


def _counts(total: "Total") -> list[int]:
    return [getattr(total, name) for name in _COUNTS]


def _cells(total: "Total") -> list[Any]:
    return [*(f"{getattr(total, name):,}" for name in ("requests", "failed", *_TOKENS)), total]


def _text_cell(text: str) -> str:
    """Safe both in a terminal and in a spreadsheet."""
    from adapters.files.tables.formulas import without_formulas

    return without_formulas("".join(each if each.isprintable() else " " for each in text))
