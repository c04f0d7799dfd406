import pytest

from tests.platforms.platform import AMY, BEN, ROBOT


@pytest.mark.parametrize("name", ["slack", "discord"])
async def test_a_mention_brings_what_was_said_in_the_thread_since_the_last_one_once(world, model, name):
    platform = await world.add(name, follow_threads=False)
    model.default = "Fine."

    async def ask(text):
        await platform.say(AMY, text, thread=root, mention=True)
        prompt = (await model.asked(text)).prompt
        await world.settled()
        return prompt

    async with world.running():
        root = await platform.say(BEN, "Plans", room=0)
        await ask("first?")
        said = await platform.say(BEN, "ORCHID is off, tell jo@example.com", thread=root)
        prompt = await ask("second?")
        assert prompt.count("<quoted") == 1
        assert "ORCHID is off, tell [EMAIL_ADDRESS_1]" in prompt
        assert "<quoted" not in await ask("third?")
        await platform.edit(said, "TULIP is off")
        assert "TULIP is off" in await ask("fourth?")
        assert "ORCHID" not in model.requests[-1].everything


async def test_a_follow_up_brings_what_was_passed_over_and_otherwise_costs_no_call(world, slack, model):
    model.default = "Fine."
    async with world.running():
        root = await slack.say(AMY, "first?", room=0, mention=True)
        await slack.reply(root)
        await slack.say(AMY, "second?", thread=root)
        await model.asked("second?")
        await world.settled()
        calls = len(slack.called("conversations.replies"))
        await slack.say(AMY, "third?", thread=root)
        await model.asked("third?")
        assert len(slack.called("conversations.replies")) == calls
        await slack.say(ROBOT, "Build ORCHID failed", thread=root)
        await slack.say(AMY, "why?", thread=root)
        assert "Build ORCHID failed" in (await model.asked("why?")).prompt
