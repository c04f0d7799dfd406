from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from gateway.agent.team.schedules import fire_due
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.store.verdicts import Filter
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

DENVER = ZoneInfo("America/Denver")


@pytest.fixture
def clock(monkeypatch):
    def set_to(local, fold=0):
        moment = datetime.fromisoformat(local).replace(tzinfo=DENVER, fold=fold).astimezone(ZoneInfo("UTC"))
        monkeypatch.setattr("gateway.agent.team.schedules.now", lambda: moment)

    return set_to


@pytest.fixture
def runs_at(world, clock):
    """Starts afresh on the same database, as after a restart, and counts the runs that this moment begins."""

    def tick(local, fold=0, *, answered=True):
        clock(local, fold)
        with world.open_store() as store, store.transaction() as tx:
            before = len(tx.verdicts.find(Filter(), limit=100))
            for _ in range(2):
                fire_due(tx, load_config(world.config_file))
            records = tx.verdicts.find(Filter(), limit=100)
            tx.inbox.close([each.id for each in records] if answered else [], "answered")
        return len(records) - before

    return tick


def daily(world, cron="30 18 * * *"):
    world.configure(f'[schedules.evening]\ncron = "{cron}"\ntimezone = "america/denver"\nprompt = "Sum up"')


async def test_it_runs_once_at_its_local_time_whatever_the_restarts_and_the_clock_change(world, runs_at):
    daily(world)
    times = ["2027-03-12 12:00", "2027-03-12 18:30", "2027-03-13 15:00", "2027-03-13 18:30", "2027-03-13 18:31"]
    times += ["2027-03-14 17:30", "2027-03-14 18:29", "2027-03-14 18:30", "2027-03-14 19:30"]
    assert [runs_at(each) for each in times] == [0, 1, 0, 1, 0, 0, 0, 1, 0]


async def test_a_schedule_goes_on_when_a_fast_clock_is_corrected(world, runs_at):
    daily(world, "*/10 * * * *")
    times = ["12:05", "14:05", "12:07", "12:10", "12:09:58", "12:10:01", "12:20"]
    assert [runs_at(f"2027-03-12 {each}") for each in times] == [0, 1, 0, 1, 0, 0, 1]
    world.configure('schedules.once = {at = 2027-03-12T13:00:00, timezone = "America/Denver"}')
    assert [runs_at(f"2027-03-12 {each}") for each in ("14:30", "12:30", "13:00", "13:01")] == [0, 0, 1, 0]


async def test_an_hour_that_comes_twice_or_not_at_all_still_gives_one_run(world, runs_at):
    daily(world, "30 1 * * *")
    assert [runs_at("2026-11-01 00:00"), runs_at("2026-11-01 01:30"), runs_at("2026-11-01 01:30", 1)] == [0, 1, 0]
    daily(world, "30 2 * * *")
    assert [runs_at(f"2027-03-14 {time}") for time in ("01:00", "03:00", "03:30")] == [0, 1, 0]


async def test_no_run_is_lost_in_an_hour_that_comes_twice(world, runs_at):
    daily(world, "*/30 * * * *")
    times = [("00:45", 0), ("01:00", 0), ("01:30", 0), ("01:00", 1), ("01:30", 1)]
    assert [runs_at(f"2026-11-01 {time}", fold) for time, fold in times] == [0, 1, 1, 1, 1]
    world.configure('schedules.once = {at = 2027-03-14T02:30:00, timezone = "America/Denver"}')
    assert [runs_at(f"2027-03-14 {time}") for time in ("01:00", "03:30", "04:00")] == [0, 1, 0]


async def test_a_schedule_loses_its_access_with_its_api_key(world, model, clock):
    clock("2027-01-01 12:00")
    async with world.running(f"api.keys.partner = '{'k' * 48}'"):
        model.will_answer(Call("schedule", prompt="hourly", cron="0 * * * *"))
        answer = await world.http.post("/api/messages", data="go", headers={"Authorization": f"Bearer {'k' * 48}"})
        assert "will first run" in (await answer.json())["answer"]
    async with world.running():
        clock("2027-01-01 13:00")
        await world.logged("dropped by access")
    assert len(model.requests) == 2


async def test_of_missed_runs_only_a_fresh_one_is_made_and_runs_do_not_pile_up(world, runs_at):
    daily(world)
    assert [runs_at(each) for each in ("2027-01-01 12:00", "2027-01-05 12:00", "2027-01-09 19:00")] == [0, 0, 1]
    assert [runs_at(f"2027-01-{day} 18:30", answered=False) for day in (10, 11)] == [1, 0]


async def test_an_agents_schedule_answers_in_its_chat_through_the_gates(world, slack, model, clock):
    clock("2027-01-01 12:00")
    config = '[agents.usual]\n[agents.reporter.schedule]\nat = 2027-01-01T13:00:00\nprompt = "Mail jo@example.com"\n'
    async with world.running('timezone = "America/Denver"\nnotify = "slack:CROOM0"\n' + config):
        await until(lambda: "agents.reporter" in str(schedules(world)))
        clock("2027-01-03 09:00")
        [post] = await until(lambda: slack.posts)

    assert (post.chat, post.text) == ("CROOM0", "Heard: Mail jo@example.com")
    assert "You are the agent reporter" in model.requests[0].everything
    assert 'kind="schedule"' in model.requests[0].prompt
    assert b"jo@" not in world.on_disk()


def schedules(world):
    with world.store.transaction() as tx:
        return tx.schedules.all()


async def test_a_schedule_from_a_chat_belongs_to_its_owner_and_runs_with_their_present_rights(
    world, telegram, model, clock
):
    async def ask(person, call):
        model.will_answer(call)
        await telegram.say(person, "please, jo@example.com", room=0, mention=True)
        count = len(telegram.posts)
        return (await until(lambda: telegram.posts[count:]))[0].text

    clock("2027-01-01 12:00")
    async with world.running():
        wanted = Call("schedule", prompt="Nudge [EMAIL_ADDRESS_1]", cron="0 13 * * *", timezone="America/Denver")
        assert "first run at 2027-01-01T13:00-07:00" in await ask(AMY, wanted)
        assert "has passed" in await ask(AMY, Call("schedule", prompt="x", at="2020-01-01T00:00"))
        assert "minute, hour" in await ask(AMY, Call("schedule", prompt="x", cron="daily"))
        assert "Nudge jo@example.com" in await ask(AMY, Call("list_schedules"))
        assert "none" in await ask(BEN, Call("list_schedules"))
        assert "no such schedule" in await ask(BEN, Call("cancel_schedule", id=1))

    guest = f'roles.guest.users = "telegram:{telegram.user_id(AMY)}"\n'
    async with world.running(guest + '[[tools.rules]]\ntool = "remember"\naction = "deny"\nroles = "guest"'):
        clock("2027-01-01 13:00")
        offered = (await model.asked("Nudge [EMAIL_ADDRESS_1]\n</channel>")).tools
        assert [each in offered for each in ("recall", "remember", "schedule")] == [True, False, False]
        await world.settled()

    world.channels["telegram"]["allow"], asked = [], len(model.requests)
    async with world.running():
        clock("2027-01-02 13:00")
        await until(lambda: world.records()[-1].decision.gate == "access")
        assert "0 13 * * *" in await world.command("schedules")
        await world.command("schedules", "cancel", 1)
        assert (schedules(world), len(model.requests)) == ([], asked)


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('schedules.a.cron = "0 0 31 2 *"', "minute, hour"),
        ('schedules.a = {cron = "0 9 * * *", timezone = "Denver"}', "no such time zone"),
        ('schedules.a.prompt = "x"', "either cron"),
        ('schedules.a = {cron = "0 9 * * *", chat = "slack:C1"}', "set up named slack"),
        ("schedules.a.at = 9999-12-31T23:59:00", "millennium"),
        ('agents.a.next = "b"', "no agent named b"),
        ('agents.a.model = "gpt"', "provider:model"),
    ],
)
async def test_a_mistake_is_named(world, toml, complaint):
    with pytest.raises(ConfigError, match=complaint):
        load_config(world.configure(toml))
