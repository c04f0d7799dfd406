from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.gateway.judging import rule
from tests.gateway.world import on_both_databases
from tests.platforms import mcp_server
from tests.platforms.model import Call
from tests.platforms.platform import AMY

ODD = rule("odd", on="tool_result", when='text.contains("odd")', action="hold")
WAITS = "An admin has to look"


@on_both_databases
async def test_a_held_result_waits_through_a_restart_and_is_released_or_withdrawn(world, slack, model, demo):  # noqa: F811
    async def answer(*_):
        return mcp_server.text("An odd note from jo@example.com")

    def held():
        return [each.id for each in world.records() if each.state == "held"]

    demo.server.answer = answer
    async with world.running(ODD + demo.toml()):
        model.will_answer(Call("mcp__demo__lookup", key="note"))
        asked = await slack.say(AMY, "who wrote the note?")
        await slack.reply(asked, WAITS)
        await world.logged("is held")
        await world.settled()
        assert "An odd note from [EMAIL_ADDRESS_1]" in await world.command("explain", *held())
        assert not model.saw("odd note")

    async with world.running(ODD + demo.toml()):
        model.will_answer("It was [EMAIL_ADDRESS_1].", Call("mcp__demo__lookup", key="note"))
        await world.command("held", "release", *held())
        await slack.reply(asked, "It was jo@example.com")
        assert model.requests[-1].results == ["An odd note from [EMAIL_ADDRESS_1]"]
        assert len(demo.calls) == 1

        again = await slack.say(AMY, "look again", room=0, mention=True)
        await slack.reply(again, WAITS)
        await world.settled()
        await slack.reply(await slack.say(AMY, "!stop", thread=again), "Stopped")
        assert held() == []
