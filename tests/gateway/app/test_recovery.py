"""Crashes, outages and a full disk: what was acknowledged is answered, and what could not be stored is not."""

import signal
import stat
from asyncio import Event
from datetime import datetime, timedelta

import pytest
from sqlalchemy import event

from gateway.app.daemon import run_daemon
from gateway.common.errors import GatehouseError
from gateway.config.load import load_config
from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.model import Failure
from tests.platforms.platform import AMY, BEN, Fault, Upload


async def test_after_a_kill_each_message_is_answered_once_and_in_order(world, telegram, model):
    async with world.process():
        one = await telegram.say(AMY, "one")
        await telegram.reply(one)
        model.will_stall()
        two = await telegram.say(AMY, "two")
        await model.asked("two")
    await telegram.redeliver(one)
    await telegram.redeliver(two)
    await telegram.say(AMY, "three")

    async with world.running():
        await telegram.reply(one, "three")
        await telegram.reply(await telegram.say(AMY, "four"), "four")

    heard = " ".join(telegram.texts(one)).replace("Heard: ", "").replace("+ ", "")
    assert heard == "one two three four"
    asked = "".join(each["content"] for each in model.requests[-1].messages if each["role"] == "user")
    assert [asked.count(f"\n{word}\n") for word in ("one", "two", "three")] == [1, 1, 1]


async def test_a_kill_in_the_middle_of_a_stream_leaves_one_whole_answer(world, telegram, slack, model):
    await world.add("discord")
    # Native drafts have tests of their own. These are the messages that are edited as they grow.
    telegram.unknown_methods.add("sendMessageDraft")
    model.default = ["The first half", Event()]
    async with world.process():
        questions = [(each, await each.say(AMY, "tell me")) for each in world.platforms]
        with world.open_store() as store:
            for platform, said in questions:
                await platform.reply(said, "The first half")
            # Until then the draft's own send has an unknown outcome.
            await world.poll(lambda: all(draft_ids(store)))

    model.default = "The whole answer."
    async with world.running():
        await world.settled()

    for platform, said in questions:
        assert platform.texts(said) == ["The whole answer."]


def draft_ids(store):
    with store.transaction() as tx:
        drafts = (tx.outbox.drafts(tx.conversations.address(each)) for each in (1, 2, 3))
        return [found[0].draft_id if found else None for found in drafts]


@on("backfill")
@pytest.mark.parametrize("hours_fast", [0, 2])
async def test_what_was_sent_while_the_daemon_was_down_is_answered(world, platform, monkeypatch, hours_fast):
    class Fast(datetime):
        @classmethod
        def now(cls, tz):
            return datetime.now(tz) + timedelta(hours=hours_fast)

    for module in ("gateway.common.clock", "adapters.platform_clock"):
        monkeypatch.setattr(f"{module}.datetime", Fast)
    async with world.running():
        said = await platform.say(AMY, "before")
        await platform.reply(said)
        await until(lambda: not platform.unacknowledged)
    await platform.say(AMY, "meanwhile")
    async with world.running():
        await platform.reply(said, "meanwhile")
        await world.settled()

    assert platform.texts(said) == ["Heard: before", "Heard: meanwhile"]


@pytest.mark.parametrize("name", ["slack", "discord", "telegram"])
async def test_a_full_disk_means_no_acknowledgement_and_no_loss(world, model, name):
    platform = await world.add(name)
    pages = 1
    async with world.running():
        said = await platform.say(AMY, "hello")
        await platform.reply(said)
        await world.settled()

        @event.listens_for(world.store.backend.engine, "begin")
        def cap(connection):
            connection.connection.execute(f"PRAGMA max_page_count = {pages}")

        await platform.say(AMY, "a long one " * 180)
        await platform.say(AMY, "a long two " * 180)
        await platform.say(AMY, "a long end " * 180)
        await world.logged("disk is full")
        assert len(world.records()) < 4
        assert platform.unacknowledged or name == "discord"  # which has no acknowledgements

        pages = 10**6
        await until(lambda: "a long end" in "".join(platform.texts(said)))
        await world.settled()
        assert [record.state for record in world.records()] == ["answered"] * 4


async def test_a_dead_socket_makes_the_daemon_unready_until_it_is_replaced(world, slack, monkeypatch):
    monkeypatch.setattr("adapters.slack.connection.PING_SECONDS", 0.4)
    async with world.running() as daemon:
        await until(lambda: slack.pings > 6)
        assert (slack.opened, (await world.http.get("/readyz")).status) == (1, 200)

        slack.errors["apps.connections.open"] += ["internal_error"] * 100
        slack.frozen.add(slack.sockets[0])
        await world.logged("connecting again")
        assert [(await world.http.get(route)).status for route in ("/readyz", "/healthz")] == [503, 200]

        slack.errors.clear()
        await until(lambda: daemon.ready)
        assert (await world.http.get("/readyz")).status == 200
        await slack.reply(await slack.say(AMY, "still there?"))


@pytest.mark.parametrize("name", ["slack", "discord", "telegram"])
async def test_a_wrong_token_is_one_line_and_takes_no_other_channel_down(world, name):
    broken = await world.add(name)
    working = await world.add("line")
    world.channels[name] |= broken.wrong_settings()
    async with world.running(wait=False):
        await world.logged(f"{name} has stopped")
        await world.logged("line is connected")
        await working.reply(await working.say(AMY, "hello"))
        assert (await world.http.get("/readyz")).status == 503

    [line] = [each for each in world.log if each.startswith(name)]
    assert "token" in line
    assert "\n" not in line


@on("socket")
async def test_a_malformed_event_is_recorded_and_the_next_message_answered(world, platform):
    async with world.running():
        await platform.send_malformed()
        await platform.send_oddities(BEN)
        await platform.reply(await platform.say(AMY, "hello"))
        assert any(record.decision.gate == "adapter" for record in world.records())


async def test_no_token_or_text_reaches_the_most_verbose_log_or_the_disk(world, telegram, model):
    telegram.download_status = 500
    telegram.faults.append(Fault("lose"))
    model.will_answer(Failure(400))
    async with world.process('log_level = "debug"') as process:
        await telegram.reply(await telegram.say(BEN, "my confidential plan"), "could not answer")
        await telegram.reply(await telegram.say(AMY, "", upload=Upload("a.txt", b"words")), "500")
        await world.logged("sending reply")
        process.send_signal(signal.SIGTERM)
        assert await process.wait() == 0

    log = "\n".join(world.log)
    assert "telegram: an attachment was not read: the download was answered with status 500" in log
    assert "telegram: sending reply" in log
    assert "confidential" not in log
    assert "Traceback" not in log
    for secret in ("not-a-real-token", "fake-model-key", "fake-but-long-admin-token"):
        assert secret not in log + world.on_disk().decode(errors="replace") + str([p.text for p in telegram.posts])


async def test_a_second_daemon_is_refused_files_are_private_and_ctrl_c_stops_cleanly(world, telegram, model):
    async with world.process(environment={"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        model.will_stall()
        await telegram.say(AMY, "hello")
        await model.asked()
        imported = {line.rpartition(" ")[2] for line in world.log}
        assert imported & {"prometheus_client", "opentelemetry.sdk"} == {"prometheus_client"}  # no otlp_url is set
        with pytest.raises(GatehouseError, match="Another Gatehouse is running"):
            run_daemon(load_config(world.config_file), print)
        assert [
            path.name for path in (world.data, *world.data.iterdir()) if stat.S_IMODE(path.stat().st_mode) & 0o77
        ] == []
        process.send_signal(signal.SIGINT)
        assert await process.wait() == 0


async def test_a_message_that_keeps_bringing_the_daemon_down_is_given_up_on(world, telegram, model, monkeypatch):
    monkeypatch.setattr("gateway.turns.scheduler.MAX_STARTS", 2)
    model.will_stall(), model.will_stall()
    said = await telegram.say(AMY, "poison")
    for starts in (1, 2):
        async with world.running():
            await until(lambda starts=starts: len(model.requests) == starts)
    async with world.running():
        await telegram.reply(said, "could not finish")
        await telegram.reply(await telegram.say(AMY, "next"), "Heard: next")
