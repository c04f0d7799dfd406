"""Work that begins at a set time. A run is queued and the next is set in one transaction, so each fires once."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from zoneinfo import ZoneInfo

from cronsim import CronSim
from pydantic import Field

from adapters.message import Address, Message, Sender
from gateway.agent.context import TurnContext
from gateway.agent.person import timezone_of
from gateway.agent.team.delegating import enqueue
from gateway.agent.team.settings import ScheduleSettings, Timing
from gateway.agent.tools.built_in import ById, NoArguments, RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.delegation import Delegation
from gateway.outbound.mentions import people_named
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.schedules import Schedule, When

LATE = timedelta(hours=1)
MOST_FOR_AN_OWNER = 20


class Request(Timing, frozen=True):
    prompt: str = Field(min_length=1, max_length=4000, description="What you will be asked then.")


class ScheduleTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if context.origin == "task":  # a subtask speaks only to its caller
            return []
        tools = [
            built_in(
                "list_schedules", "Lists the sender's schedules in this chat.", NoArguments, partial(_list, context)
            ),
            built_in("cancel_schedule", "Cancels one of them.", ById, partial(_cancel, context), lasting=True),
        ]
        if context.is_scheduled:  # or schedules could renew and multiply themselves, with no person asking
            return tools
        description = "Has you prompted in this chat later, once or by cron. The default time zone is the sender's."
        return [built_in("schedule", description, Request, partial(_create, context), lasting=True), *tools]


def fire_due(tx: Transaction, config: Config) -> None:
    configured = config.all_schedules
    moment = now()
    _follow(tx, config, configured)
    _undo_clock_jumps(tx, moment)
    for schedule in tx.schedules.due(moment):
        cron = schedule.cron
        zone = schedule.timezone
        run_id = schedule.last_run_id
        # Of the runs that were missed only the last is made, if it is still fresh; and never two at once.
        is_fresh = not cron or _next_after(cron, zone, moment - LATE) <= moment
        if is_fresh and not (run_id and tx.inbox.has_all([run_id])):
            run_id = _run(tx, config, schedule, configured.get(schedule.name))
        tx.schedules.advance(schedule, _next_after(cron, zone, moment) if cron else None, run_id)


def _undo_clock_jumps(tx: Transaction, moment: datetime) -> None:
    """A schedule that was advanced while the clock was fast would be silent until the clock got there again."""
    # A minute on, so that a small correction just after a run does not repeat the run.
    soon = moment.replace(second=0, microsecond=0) + timedelta(minutes=1)
    for each in tx.schedules.repeating():
        if each.next_at > _next_after_minute(each.cron, each.timezone, soon):
            tx.schedules.pull_back(each.id, _next_after(each.cron, each.timezone, moment))


@lru_cache(maxsize=4096)
def _next_after_minute(cron: str, zone: str, minute: datetime) -> datetime:
    """Cached, since it is asked every second for each schedule."""
    return _next_after(cron, zone, minute)


def _next_after(cron: str, zone: str, moment: datetime) -> datetime:
    """In UTC, since local times do not compare well in an hour that comes twice."""
    times = (each.astimezone(UTC) for each in CronSim(cron, moment.astimezone(ZoneInfo(zone))))
    return next(each for each in times if each > moment)


def _run(tx: Transaction, config: Config, schedule: Schedule, settings: ScheduleSettings | None) -> int:
    if schedule.delegation and schedule.conversation_id:
        # Group memberships come with messages, so the newest message has the newest that are known.
        senders = tuple(tx.verdicts.with_latest_groups(each) for each in schedule.delegation.senders)
        address = tx.conversations.address(schedule.conversation_id)
        return enqueue(
            tx, schedule.conversation_id, address, schedule.prompt, replace(schedule.delegation, senders=senders)
        )
    assert settings is not None
    channel, _, chat_id = (settings.chat or config.notify or "web:admin").partition(":")
    address = Address(channel=channel.strip().lower(), chat_id=chat_id.strip())
    sender = Message(
        key="", id="", address=address, sender=Sender(id=f"schedule:{schedule.name}"), text="", sent_at=now()
    )
    delegation = Delegation(
        origin="schedule", to=settings.agent or "", senders=(sender,), configured=True, scheduled=True
    )
    return enqueue(tx, tx.conversations.open(address), address, settings.prompt, delegation)


def _follow(tx: Transaction, config: Config, configured: dict[str, ScheduleSettings]) -> None:
    """A schedule of the configuration has a row only for its timing, which starts anew when that changes."""
    stored = {each.name: each for each in tx.schedules.configured()}
    for name, settings in configured.items():
        when = _when(settings, config)
        old = stored.pop(name, None)
        # A time that a fast clock made look past has neither a next run nor a last one, and is set again.
        is_set = old and (old.next_at or old.last_run_id or not _first_run(settings, config))
        if old and is_set and when == When(old.cron, old.at, old.timezone):
            continue
        if old:
            tx.schedules.remove(old.id)
        tx.schedules.add_configured(name, when, _first_run(settings, config))
    for gone in stored.values():
        tx.schedules.remove(gone.id)


def _when(timing: Timing, config: Config) -> When:
    return When(timing.cron or "", _once_at(timing, config), timing.timezone or config.timezone)


def _once_at(timing: Timing, config: Config) -> datetime | None:
    zone = ZoneInfo(timing.timezone or config.timezone)
    return timing.at and timing.at.replace(tzinfo=timing.at.tzinfo or zone).astimezone(UTC)


def _first_run(timing: Timing, config: Config) -> datetime | None:
    if timing.cron:
        return _next_after(timing.cron, timing.timezone or config.timezone, now())
    return at if (at := _once_at(timing, config)) and at > now() else None


def _owner(context: TurnContext) -> str:
    """With several senders nobody can say who asked, so one of them could cancel another's."""
    if len(owners := {message.sender.id for message in context.senders}) > 1:
        raise RefusedCallError("this turn holds several people's messages; ask the owner to send theirs again")
    return owners.pop()


def _create(context: TurnContext, tx: Transaction, _: Call, wanted: Request) -> str:
    config = context.config
    owner = _owner(context)
    if not wanted.timezone:
        profile = tx.preferences.of(context.address.channel, owner)
        wanted = wanted.model_copy(update={"timezone": timezone_of(config, context.senders[-1], profile)})
    if (first_run := _first_run(wanted, config)) is None:
        raise RefusedCallError(f"that time has passed; it is now {now():%Y-%m-%dT%H:%MZ}")
    if len(tx.schedules.of_owner(context.address.channel, owner)) >= MOST_FOR_AN_OWNER:
        raise RefusedCallError(f"the limit is {MOST_FOR_AN_OWNER} schedules for a person")
    delegation = replace(
        context.delegation("schedule", context.name), by="", chain=0, depth=0, trail=(), scheduled=True
    )
    # The person to remind may have been mentioned in an earlier message, which will be long gone by then.
    others = tuple(each for each in people_named(tx, context.entries[-1].id) if each.id != owner)
    delegation = replace(delegation, senders=(replace(delegation.senders[-1], mentions=others),))
    conversation_id = tx.conversations.open(context.address)
    schedule_id = tx.schedules.add_owned(conversation_id, wanted.prompt, delegation, _when(wanted, config), first_run)
    local = first_run.astimezone(ZoneInfo(wanted.timezone or config.timezone))
    return f"Schedule {schedule_id} will first run at {local.isoformat(timespec='minutes')}."


def _theirs(context: TurnContext, tx: Transaction) -> list[Schedule]:
    return tx.schedules.of_owner(context.address.channel, _owner(context), chat_id=context.address.chat_id)


def _list(context: TurnContext, tx: Transaction, _: Call, __: NoArguments) -> str:
    return "\n".join(f"{each.id}: {each.timing}: {each.prompt}" for each in _theirs(context, tx)) or "There are none."


def _cancel(context: TurnContext, tx: Transaction, _: Call, which: ById) -> str:
    if which.id not in [each.id for each in _theirs(context, tx)]:
        raise RefusedCallError("the sender has no such schedule in this chat")
    tx.schedules.cancel(which.id)
    return "Cancelled."
