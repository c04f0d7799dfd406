"""What the chat and the model know of a turn that got no answer."""

import asyncio

import pytest

from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.platforms.loopback import until
from tests.platforms.model import Call, Failure
from tests.platforms.platform import AMY

ALLOWED = '[[tools.rules]]\ntool = "*"\naction = "allow"\n'


@pytest.mark.parametrize("ending", ["refusal", "outage", "stop"])
async def test_the_chat_hears_what_ran_and_the_model_keeps_the_question(world, telegram, model, demo, ending):  # noqa: F811
    world.model_keys["attempts"] = 1
    endings = {"refusal": Failure(400), "outage": Failure(503), "stop": [asyncio.Event()]}
    model.will_answer(Call("mcp__demo__update", key="a"), endings[ending])
    async with world.running("turns.wait_minutes = 0\n" + ALLOWED + demo.toml()):
        said = await telegram.say(AMY, "book the room")
        if ending == "stop":
            await until(lambda: len(model.requests) == 2)
            await telegram.say(AMY, "/stop")
        await telegram.reply(said, "mcp__demo__update ran")
        await telegram.reply(await telegram.say(AMY, "continue"), "Heard: continue")

    assert "book the room" in model.requests[-1].everything
    assert not any("again" in text for text in telegram.texts(said))
    assert len(demo.calls) == 1


async def test_the_model_knows_the_draft_that_stop_left_in_the_chat(world, telegram, model):
    model.will_answer(["Once upon a time ", asyncio.Event()])
    async with world.running():
        await telegram.say(AMY, "tell a story")
        await until(lambda: telegram.calls["sendMessageDraft"])
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped.")
        await telegram.reply(await telegram.say(AMY, "continue"), "Heard: continue")
        assert "The model read" in await world.command("explain", 1)

    question, shown = model.requests[-1].messages[1:3]
    assert "tell a story" in question["content"]
    assert shown["content"].startswith("Once upon a time")


async def test_a_shutdown_lets_a_tool_finish_and_the_next_start_goes_on_from_it(world, telegram, model, demo):  # noqa: F811
    go_on = demo.stall()
    model.will_answer(Call("mcp__demo__update", key="a"))
    async with world.running(ALLOWED + demo.toml()):
        said = await telegram.say(AMY, "book the room")
        await world.poll(lambda: demo.calls)
        asyncio.get_running_loop().call_later(0.3, go_on.set)
    async with world.running(ALLOWED + demo.toml()):
        reply = await telegram.reply(said, "Result")

    assert "unknown" not in reply.text
    assert len(demo.calls) == 1
