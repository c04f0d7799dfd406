"""Only quick gates run before a message is acknowledged. Slow ones run in its conversation's worker."""

import threading
from importlib.metadata import EntryPoint

import anyio
import pytest
from pydantic import BaseModel

from gates.redaction.detector import Detector
from gates.settings import gate_settings
from gates.verdict import Pass
from gateway.config.model import config_model
from tests.platforms.platform import AMY, BEN, Person


@pytest.fixture
def install_gate(monkeypatch):
    """Offers a class as another package would, under the name `slow`."""

    def install(gate):
        entry_point = EntryPoint("slow", "", "gatehouse.gates")
        load = EntryPoint.load
        monkeypatch.setattr(EntryPoint, "load", lambda self: gate if self is entry_point else load(self))
        monkeypatch.setattr("gates.settings.entry_points", lambda group: [entry_point])
        gate_settings.cache_clear()
        config_model.cache_clear()

    yield install
    gate_settings.cache_clear()
    config_model.cache_clear()


@pytest.mark.parametrize("kind", ["async", "synchronous"])
async def test_eight_chats_are_acknowledged_and_screened_at_once_behind_a_slow_gate(world, slack, install_gate, kind):
    inside = []
    opened = threading.Event()

    class Synchronous(BaseModel):
        name: str = "slow"

        def check(self, candidate):
            inside.append(candidate)
            opened.wait(30)
            return Pass("at last")

    class Async(Synchronous):
        async def check(self, candidate):
            return await anyio.to_thread.run_sync(super().check, candidate)

    install_gate(Async if kind == "async" else Synchronous)
    async with world.running("[gates]\ntimeout_seconds = 60\n[gates.slow]"):
        try:
            said = [await slack.say(Person(10 + number, "Jo"), f"private words {number}") for number in range(8)]
            await world.poll(lambda: len(inside) == 8 and not slack.unacknowledged)
            assert b"private words" not in world.on_disk()
        finally:
            opened.set()
        for number, each in enumerate(said):
            await slack.reply(each, f"Heard: private words {number}")
        steps = world.records()[0].decision.steps
    assert [step.gate for step in steps] == ["addressed", "access", "size", "rate", "slow", "redaction"]


async def test_a_gate_that_is_late_holds_its_message_and_says_so(world, telegram, model, install_gate):
    class Hanging(BaseModel):
        name: str = "slow"

        async def check(self, candidate):
            await anyio.sleep_forever()

    install_gate(Hanging)
    async with world.running("[gates]\ntimeout_seconds = 0.05\n[gates.slow]"):
        await telegram.reply(await telegram.say(AMY, "for jo@example.com"), "waiting for an admin")
        [record] = world.records()
        await telegram.reply(await telegram.say(AMY, "/status"), "1 held")

    assert record.decision.reason == "the gate gave no answer within 0.05 seconds"
    assert record.envelope.message.text == "for [EMAIL_ADDRESS_1]"
    assert not model.requests


async def test_a_long_paste_holds_up_nobody_and_is_not_searched_past_the_rate(world, slack, monkeypatch):
    searched = []
    opened = threading.Event()
    find = Detector.find

    def slow_find(self, text, **options):
        if len(text) > 30_000:
            searched.append(text)
            opened.wait(30)
        return find(self, text, **options)

    monkeypatch.setattr(Detector, "find", slow_find)
    async with world.running("gates.rate.per_minute = 1"):
        try:
            pasted = await slack.say(AMY, "a row of words\n" * 2600)
            await slack.say(AMY, "another row here\n" * 2300)
            await slack.reply(await slack.say(BEN, "hello"), "Heard: hello")
            records = await world.taken_in(3)
            assert [each.state for each in records if each.sender.id == slack.user_id(AMY)] == ["unread", "dropped"]
        finally:
            opened.set()
        await slack.reply(pasted, "a row of words")
    assert not [text for text in searched if "another" in text]
