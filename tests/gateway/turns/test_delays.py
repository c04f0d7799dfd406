"""An outage of the model delays an answer and does not lose it."""

import asyncio
from datetime import timedelta

import pytest

from gateway.common.clock import now
from gateway.store.schema.turns import delays
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Failure, echo
from tests.platforms.platform import AMY, BEN


@pytest.fixture(autouse=True)
def short_waits(world, monkeypatch):
    world.model_keys["attempts"] = 1
    monkeypatch.setattr("gateway.turns.delays.USUAL_PAUSE_SECONDS", 0.1)


def alerts(world, words):
    return [line for line in world.log if words in line]


@on_both_databases
async def test_messages_wait_through_a_restart_and_everybody_is_told_once(world, telegram, model):
    model.default = Failure(503, message="We are down for maintenance.")
    async with world.running("turns.concurrent = 1"):
        amy = await telegram.say(AMY, "one")
        await telegram.reply(amy, "delayed")
        ben = await telegram.say(BEN, "hi")  # gets the only slot
        await telegram.reply(ben, "delayed")
        await until(lambda: len(model.requests) >= 4)
    async with world.running():
        model.default = echo
        await telegram.reply(amy, "Heard: one")
        await telegram.reply(ben, "Heard: hi")

    assert len(telegram.posts) == 4
    [alert] = alerts(world, "is failing")
    assert alert.endswith("(status 503: We are down for maintenance. …)")


async def test_a_wrong_key_is_waited_out_and_stays_out_of_the_alert(world, telegram, model):
    key = world.model_keys["api_key"]
    model.will_answer(Failure(401, "invalid_api_key", message=f"Incorrect key {key} of jo@example.com"))
    async with world.running():
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said, "Heard: hello")

    assert "does not accept my key" in telegram.texts(said)[0]
    [alert] = alerts(world, "is failing")
    assert "Incorrect key [hidden] of [hidden]" in alert


async def test_the_pause_is_as_long_as_the_provider_asks_and_stop_withdraws_the_message(world, telegram, model):
    model.will_answer(Failure(429, retry_after=200))
    async with world.running():
        said = await telegram.say(AMY, "withdrawn")
        await telegram.reply(said, "delayed")
        assert len(await world.store.run(lambda tx: tx.delays.paused_conversations())) == 1
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped.")
        await telegram.reply(await telegram.say(AMY, "next"), "Heard")

    assert telegram.texts(said)[1:] == ["Stopped.", "Heard: next"]
    assert len(model.requests) == 2


async def test_only_the_message_that_has_waited_long_enough_is_given_up(world, telegram, model):
    model.default = Failure(503, retry_after=200)
    async with world.running("turns.wait_minutes = 5"):
        said = await telegram.say(AMY, "old")
        await telegram.reply(said, "delayed")
        await world.store.run(lambda tx: tx.delays.db.execute(delays.update(), {"since": now() - timedelta(minutes=6)}))
        await telegram.say(AMY, "new")
        await telegram.reply(said, "given up")
        model.default = echo
        await telegram.reply(await telegram.say(AMY, "newer"), "Heard: new + newer")

    assert alerts(world, "kept failing")[0].endswith("gatehouse explain 1")
    assert "\nold\n" in model.requests[-1].messages[1]["content"]


async def test_a_jump_of_the_clock_gives_up_nothing(world, telegram, model, monkeypatch):
    monkeypatch.setattr("gateway.turns.delays.now", lambda: now() + timedelta(days=100))
    model.will_answer(Failure(503), Failure(503))
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard: hello")


async def test_senders_hear_of_a_model_that_hangs_even_while_they_wait_for_a_slot(world, telegram, model, monkeypatch):
    monkeypatch.setattr("gateway.turns.scheduler.SLOW_SECONDS", 0.2)
    monkeypatch.setattr("gateway.turns.scheduler.WATCH_SECONDS", 0.1)
    async with world.running("turns.concurrent = 1"):
        go_on = model.will_stall()
        amy = await telegram.say(AMY, "one")
        await model.asked("one")
        ben = await telegram.say(BEN, "hi")
        for said in (amy, ben):
            await telegram.reply(said, "slow to respond")
        go_on.set()
        await telegram.reply(amy, "At last.")
        await telegram.reply(ben, "Heard: hi")

    assert len(telegram.posts) == 4


async def test_the_time_limit_is_on_silence_and_not_on_the_whole_answer(world, telegram, model):
    def trickle(_):
        gaps = [asyncio.Event() for _ in range(6)]
        for number, gap in enumerate(gaps, 1):
            asyncio.get_running_loop().call_later(0.4 * number, gap.set)
        return [*(chunk for gap in gaps for chunk in ("la ", gap)), "done"]

    world.model_keys["timeout_seconds"] = 2
    model.will_answer(trickle)
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "sing"), "la la la la la la done")
    assert len(model.requests) == 1
