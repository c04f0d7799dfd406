"""Several daemons on one PostgreSQL database."""

import asyncio
import signal
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock

import anyio
import pytest

from adapters.message import Address, Message, Sender
from gateway.common.clock import now
from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from tests.gateway.agent.tools.conftest import Demo
from tests.gateway.scenes import code_in
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Upload
from tests.platforms.relay import Relay

INGRESS = 'role = "ingress"\n'
WORKER = 'role = "worker"\n'


@pytest.fixture
def database(postgres, monkeypatch):
    monkeypatch.setenv("GATEHOUSE_KEY", "one key for every daemon")
    return postgres


def listening(world):
    return {name for name in world.channels if world.daemon.core.channels[name].listening}


async def test_a_worker_reads_files_streams_and_stops_for_channels_that_an_ingress_holds(world, model):
    platforms = [await world.add(name) for name in ("telegram", "slack", "discord")]
    worker = world.beside("worker")
    async with world.running(INGRESS), worker.running(WORKER):
        assert (listening(world), listening(worker)) == (set(world.channels), set())
        for platform in platforms:
            upload = Upload(name="notes.txt", media_type="text/plain", content=b"mail jo@example.com")
            await platform.reply(await platform.say(AMY, "nul \0 here", upload=upload), "mail jo@example.com")

        model.will_answer(["The first half", asyncio.Event()])
        said = await platforms[2].say(AMY, "tell me")
        await platforms[2].reply(said, "The first half")
        await platforms[2].say(AMY, "/stop")
        await platforms[2].reply(said, "Stopped.")
        await until(lambda: not model.busy)

    assert model.saw("mail [EMAIL_ADDRESS_1]")
    assert not model.saw("jo@example.com")


async def test_a_channel_an_approval_and_a_schedule_pass_to_the_daemon_that_is_left(world, telegram, model, tmp_path):
    async def run_first(task_status):
        async with world.running(config):
            task_status.started()
            await stop_first.wait()

    other = world.beside("other")
    stop_first = anyio.Event()
    async with (demo := Demo(tmp_path)).server, anyio.create_task_group() as tasks:
        config = f'roles.approver.users = ["telegram:{telegram.user_id(AMY)}"]\n' + demo.toml()
        await tasks.start(run_first)
        async with other.running(config):
            model.will_answer(Call("mcp__demo__update", key="a"))
            said = await telegram.say(AMY, "update it")
            code = code_in((await telegram.reply(said, "May I run")).text)
            tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
            model.will_answer(Call("schedule", at=tomorrow, prompt="the reminder"), "Scheduled.")
            reminded = await telegram.say(BEN, "remind me")
            await telegram.reply(reminded, "Scheduled.")
            assert (listening(world), listening(other)) == ({"telegram"}, set())

            stop_first.set()
            await until(lambda: listening(other))
            await other.store.run(lambda tx: tx.schedules.pull_back(tx.schedules.all()[0].id, now()))
            for _ in range(2):
                await telegram.say(AMY, f"/approve {code}")
            await telegram.reply(said, "Result: a was updated")
            await telegram.reply(reminded, "the reminder")
            await other.settled()

    assert demo.calls == [("update", {"key": "a"})]
    assert sum("the reminder" in text for text in telegram.texts(reminded)) == 1


async def test_two_ingresses_share_one_rate_and_take_a_repeated_webhook_once(world):
    line = await world.add("line")
    other = world.beside("other")
    config = "gates.rate.per_minute = 3\n"
    sent_at = datetime.now(UTC)

    def offer(to, number):
        address = Address(channel="line", chat_id="U1", direct=True)
        message = Message(key=str(number), id="1", address=address, sender=Sender(id="U1"), text="hi", sent_at=sent_at)
        return to.daemon.core.intake.accept(message)

    async with world.running(INGRESS + config), other.running(INGRESS + config):
        assert listening(world) == listening(other) == {line.name}
        await asyncio.gather(*(offer(to, number) for to in (world, other) for number in range(2)))
        await asyncio.gather(*(offer(to, number) for number, to in enumerate([world, other] * 3, start=2)))
        assert sorted(each.decision.action for each in world.records()) == ["drop"] * 5 + ["pass"] * 3


async def test_a_worker_that_stalls_cannot_commit_over_its_successor(world, telegram, model):
    stalling = world.beside("stalling")
    successor = world.beside("successor")
    async with world.running(INGRESS), stalling.process(WORKER, wait=False) as process:
        late = model.will_stall(then="From the stalled worker.")
        said = await telegram.say(AMY, "one")
        await model.asked("one", 300)
        process.send_signal(signal.SIGSTOP)
        late.set()
        async with successor.running(WORKER):
            taken_over = model.will_stall(then="From the successor.")
            await until(lambda: len(model.requests) > 1, 60)
            process.send_signal(signal.SIGCONT)
            await until(lambda: any("taken over" in line or "stalled" in line for line in stalling.log))
            taken_over.set()
            await telegram.reply(said)
        await telegram.reply(await telegram.say(AMY, "two"), "two", 60)

    assert telegram.texts(said) == ["From the successor.", "Heard: two"]


async def test_a_holder_that_is_cut_off_lets_go_of_slack_which_would_share_events_with_its_successor(world):
    slack = await world.add("slack")
    async with Relay(world.database) as link:
        world.database = link.url
        async with world.process():
            link.flowing.clear()
            said = await slack.say(AMY, "meanwhile")
            await until(lambda: not slack.sockets)
            link.flowing.set()
            await slack.reply(said, "meanwhile", 60)
            await world.logged("has let go of: channel slack")

    assert slack.texts(said) == ["Heard: meanwhile"]


async def test_a_restart_of_the_database_loses_nothing(world, telegram, model, postgres_server):
    async with world.running():
        answer = model.will_stall(then="Heard: before")
        said = await telegram.say(AMY, "before")
        await model.asked("before")
        await anyio.to_thread.run_sync(postgres_server.crash)
        try:
            answer.set()
            await telegram.say(AMY, "meanwhile")
            await world.logged("PostgreSQL")
        finally:
            await anyio.to_thread.run_sync(postgres_server.start)
        await telegram.reply(said, "meanwhile", 60)

    assert " ".join(telegram.texts(said)).replace("Heard: ", "").replace("+ ", "") == "before meanwhile"


@pytest.mark.parametrize(("line", "words"), [(WORKER, "set `database`"), ('database = "mysql://x"', "postgresql://")])
def test_a_role_needs_postgresql(tmp_path, line, words):
    (file := tmp_path / "gatehouse.toml").write_text(line)
    with pytest.raises(ConfigError, match=words):
        load_config(file)


async def test_a_conversation_goes_on_although_the_end_of_its_job_was_not_stored(world, telegram, monkeypatch):
    monkeypatch.setattr("procrastinate.manager.JobManager.finish_job", AsyncMock())
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "one"), "one")
        await telegram.reply(await telegram.say(AMY, "two"), "two")


async def test_a_busy_conversation_keeps_one_job_waiting_however_many_messages_it_has(world, telegram, model):
    def jobs():
        with world.store.backend.connect() as db:
            return db.exec_driver_sql("SELECT count(*) FROM procrastinate_jobs WHERE queue_name = 'turns'").scalar()

    async with world.running("gates.rate.per_minute = 0"):
        go_on = model.will_stall()
        said = await telegram.say(AMY, "first")
        await model.asked("first")
        for number in range(35):
            await telegram.say(AMY, f"more {number}")
        await world.taken_in(36)
        await until(lambda: jobs() == 2)
        go_on.set()
        await telegram.reply(said, "more 34")


async def test_a_job_that_comes_back_to_the_daemon_that_lost_it_first_ends_the_old_one(
    world, telegram, model, monkeypatch
):
    # So that nothing notices the loss.
    monkeypatch.setattr("gateway.store.jobs.Jobs.gone", AsyncMock(return_value=[]))
    monkeypatch.setattr("procrastinate.manager.JobManager.finish_job", AsyncMock())
    async with world.running():
        model.will_stall()
        model.will_stall()
        said = await telegram.say(AMY, "one")
        await model.asked("one")
        [lost] = world.daemon.core.turns._working.values()
        with world.store.backend.begin() as db:
            db.exec_driver_sql("DELETE FROM procrastinate_jobs WHERE queue_name = 'turns'")
        await until(lambda: len(model.requests) == 2)
        assert lost.done.is_set()
        await telegram.say(AMY, "/stop")
        await telegram.reply(said, "Stopped")
