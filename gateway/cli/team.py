"""`gatehouse tasks` and `gatehouse schedules`."""

from typing import Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import AsJson, ConfigFile, local_time, say, say_json, say_table, transaction
from gateway.cli.views import STATES
from gateway.common.errors import GatehouseError

_TASK_KEYS = (
    "chain_id",
    "kind",
    "from_agent",
    "to_agent",
    "artifact_type",
    "summary",
    "forced",
    "message_id",
    "made_at",
)
_SCHEDULE_KEYS = ("id", "name", "owner_id", "cron", "timezone", "next_at", "prompt")


def tasks(
    chain: Annotated[int | None, typer.Argument(help="The id of the message that began it.", min=0, max=2**62)] = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, max=100_000, help="How many of the latest chains.")
    ] = 10,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show chains of handoffs and subtasks, and how often agents hand off when they must."""
    with transaction(config) as tx:
        found = [
            task for each in ([chain] if chain else tx.tasks.latest_chains(limit)) for task in tx.tasks.of_chain(each)
        ]
        made, owed = tx.tasks.handoff_rate()
    if chain and not found:
        raise GatehouseError(f"Message {chain} began no chain. `gatehouse tasks` lists the latest.")
    if json:
        for task in found:
            more = {"state": STATES.get(task.state, task.state), "handoff_rate": made / owed if owed else None}
            say_json({key: getattr(task, key) for key in _TASK_KEYS} | more)
        return
    if not found:
        say("No agent has passed work on yet.")
        return
    rows = (
        (
            task.chain_id,
            local_time(task.made_at),
            f"{task.kind} (forced)" if task.forced else task.kind,
            f"{task.from_agent} → {task.to_agent or ('its caller' if task.kind == 'feedback' else 'a person')}",
            task.message_id or "",
            STATES.get(task.state, task.state),
            task.summary[:80],
        )
        for task in found
    )
    say_table(("CHAIN", "WHEN", "KIND", "FROM → TO", "MESSAGE", "STATE", "SUMMARY"), rows)
    if owed:
        say(f"\nHandoff rate: {made / owed:.0%}. Work was passed on in {made:,} of the {owed:,} turns that owed it.")


def schedules(
    action: Annotated[Literal["list", "cancel"], typer.Argument(case_sensitive=False)] = "list",
    schedule_id: Annotated[int, typer.Argument(help="The one to cancel.", min=0, max=2**62)] = 0,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List everyone's schedules, or cancel one that was asked for in a chat."""
    from gateway.admin.actions import cancel_schedule

    with transaction(config, writing=action != "list") as tx:
        found = tx.schedules.all()
        done = cancel_schedule(tx, this_admin(), schedule_id) if action == "cancel" else ""
    if done:
        say(done)
    elif json:
        for each in found:
            say_json({key: getattr(each, key) for key in _SCHEDULE_KEYS})
    elif found:
        say_table(
            ("ID", "NAME OR OWNER", "WHEN", "PROMPT"),
            ((e.id, e.name or e.owner_id, e.timing, e.prompt[:60]) for e in found),
        )
    else:
        say("There are no schedules.")
