"""What a person sends as one thing is one turn, and a chat stays the same chat when its id changes."""

from itertools import repeat

import anyio
import pytest

from gateway.inbound import continuations
from tests.gateway.world import on_both_databases
from tests.platforms.platform import AMY, BEN, Upload

LINES = [f"line {number:03}: the quick brown fox jumps" for number in range(120)]


async def test_a_split_paste_and_an_album_each_make_one_turn(world, telegram, model, monkeypatch):
    class Patient:
        """Ends the wait for further parts when the test says so."""

        done = anyio.Event()

        async def sleep(self, _):
            await self.done.wait()

    monkeypatch.setattr(continuations, "anyio", waiting := Patient())
    telegram.clock = repeat(telegram.clock()).__next__
    async with world.running():
        paste = await telegram.say(AMY, "\n".join(LINES[:110]))
        await world.taken_in(1)
        await telegram.redeliver(await telegram.say(AMY, "\n".join(LINES[110:])))
        for name in ("plums", "figs", "dates"):
            is_last = name == "dates"
            file = Upload(f"{name}.txt", f"all about {name}".encode(), "text/plain")
            caption = "compare" if is_last else ""
            album = await telegram.say(AMY, caption, room=0, upload=file, mention=is_last, media_group_id="7")
        await telegram.reply(await telegram.say(BEN, "not waiting"), "not waiting")
        waiting.done.set()
        await telegram.reply(paste, "line 119")
        await telegram.reply(album, "compare")
        await world.settled()

    prompts = [each.prompt for each in model.requests]
    assert [each.count("<channel ") for each in prompts] == [1, 1, 1]
    assert any("\n".join(LINES) + "\n</channel>" in each for each in prompts)
    assert any(all(f"all about {name}" in each for name in ("plums", "figs", "dates")) for each in prompts)


async def test_a_part_that_comes_after_the_turn_is_answered_by_itself(world, telegram, monkeypatch):
    monkeypatch.setattr(continuations, "WAIT_SECONDS", 0)
    telegram.clock = repeat(telegram.clock()).__next__
    async with world.running():
        said = await telegram.say(AMY, "\n".join(LINES[:100]), room=0, mention=True)
        await telegram.reply(said, "line 099")
        await telegram.say(AMY, "the rest", room=0)
        await telegram.reply(said, "Heard: the rest")


@pytest.mark.parametrize("platform", ["discord", "telegram"], indirect=True)
async def test_an_edit_that_adds_a_forgotten_mention_is_answered_once(world, platform, model):
    async with world.running():
        said = await platform.say(AMY, "when do we open?", room=0)
        await platform.edit(said, "when do we close?")
        await platform.edit(said, "when do we close?", mention=True)
        await platform.reply(said, "Heard: when do we close?")
        await platform.edit(said, "when do we shut?", mention=True)
        await platform.reply(await platform.say(AMY, "thanks", room=0, mention=True), "thanks")
        await world.settled()

    assert len(model.requests) == 2


@on_both_databases
async def test_a_group_keeps_its_history_and_placeholders_when_it_becomes_a_supergroup(world, telegram, model):
    async with world.running():
        before = await telegram.say(AMY, "mail bob@example.com or amy@example.com", room=0, mention=True)
        await telegram.reply(before)
        await telegram.upgrade(before, room=1)
        after = await telegram.say(AMY, "is amy@example.com right?", room=1, mention=True)
        answer = await telegram.reply(after, "is amy@example.com right?")
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "and again", room=1, mention=True), "and again")

    assert answer.raw["reply_parameters"]["message_id"] == int(after.id)
    assert "is [EMAIL_ADDRESS_2] right?" in model.requests[1].prompt
    assert "mail [EMAIL_ADDRESS_1]" in model.requests[2].everything
