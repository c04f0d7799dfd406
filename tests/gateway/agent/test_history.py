"""Which earlier turns an agent reads, and what the conversation is known to have read."""

from tests.gateway.agent.test_compaction import summarising
from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.gateway.world import on_both_databases
from tests.platforms.model import Call
from tests.platforms.platform import AMY

TWO_MODELS = """
[agents.general]
[agents.hr]
model = "openai-chat:private"
[[gates.rules]]
name = "to-hr"
when = 'text.startsWith("hr")'
action = "route"
agent = "hr"
"""


@on_both_databases
async def test_neither_turns_nor_summaries_cross_between_models(world, telegram, model):
    model.default = lambda request: summarising(summary=f"Summary by {request.body['model']}.")(request)
    async with world.running(TWO_MODELS):
        for count, text in enumerate(
            ["lunch menu", "hr salary", "/compact", "weather", "/compact", "hr more", "end"], 1
        ):
            await telegram.say(AMY, text)
            await world.taken_in(count)
            await world.settled()

    private = [request.everything for request in model.requests if request.body["model"] == "private"]
    usual = [request.everything for request in model.requests if request.body["model"] != "private"]
    assert not any(word in each for each in usual for word in ("salary", "hr more", "Summary by private"))
    assert not any(word in each for each in private for word in ("lunch", "weather"))
    assert [each.count("Summary by") for each in (private[-1], usual[-1])] == [1, 1]
    assert "Summary by private" in private[-1]


async def test_history_crosses_where_the_configuration_names_the_path(world, telegram, model):
    async with world.running(TWO_MODELS.replace("[agents.general]", '[agents.general]\npasses_to = ["hr"]')):
        for text in ("lunch menu", "hr salary", "weather"):
            await telegram.reply(await telegram.say(AMY, text), text)

    assert "lunch" in model.requests[1].everything
    assert "salary" not in model.requests[2].everything


async def test_the_mark_of_outside_text_outlasts_compaction_and_a_restart_but_not_new(world, telegram, model, demo):  # noqa: F811
    async def is_marked():
        return await world.store.run(lambda tx: tx.history.context(1).outside_text)

    model.default = summarising()
    async with world.running(demo.toml()):
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard")
        assert not await is_marked()
        model.will_answer(Call("mcp__demo__lookup", key="a"), "Read it.")
        await telegram.reply(await telegram.say(AMY, "look"), "Read it.")
        await telegram.reply(await telegram.say(AMY, "/compact"), "Summarised.")
    async with world.running(demo.toml()):
        model.will_answer(Call("mcp__demo__lookup", key="https://made-up.example/?q=hello"))
        await telegram.reply(await telegram.say(AMY, "go on"), "!approve")
        await telegram.reply(await telegram.say(AMY, "/new"), "afresh")
        assert not await is_marked()
    assert len(demo.calls) == 1
