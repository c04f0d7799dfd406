"""From a thumbs-down in chat to a case that runs."""

import pytest
import yaml

from gateway.common.errors import ConfigError, GatehouseError
from gateway.store.verdicts import Filter
from tests.gateway.scenes import code_in
from tests.gateway.world import table
from tests.platforms.loopback import until
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.model import Call, echo
from tests.platforms.platform import AMY, BEN, ROBOT, Person

EVE = Person(4, "Eve")
UPDATE = "mcp__demo__update"


@pytest.mark.parametrize("platform", ["slack", "discord"], indirect=True)
async def test_a_thumbs_down_from_someone_with_access_marks_a_reply_until_it_is_removed(world, platform, model):
    world.channels[platform.name]["allow"] = [platform.user_id(AMY), platform.user_id(BEN)]
    model.will_answer("A long answer. " * 700 + "The end.")

    async def marked_after(*reactions):
        for person, post, added in reactions:
            await platform.react(person, post, added=added)
        count = len(world.records())
        await platform.say(EVE, "events are taken in order", room=0, mention=True)
        await world.taken_in(count + 1)
        with world.store.transaction() as tx:
            return tx.feedback.marked(Filter(), 10)

    async with world.running():
        said = await platform.say(AMY, "tell me", room=0, mention=True)
        last = await until(lambda: next((each for each in platform.posts if "The end." in each.text), None))
        await world.settled()
        first = platform.posts[0]
        question = [world.records()[0].id]
        assert (first.chat, first is last) == (said.chat, False)

        assert await marked_after((EVE, last, True), (ROBOT, last, True)) == []
        assert await marked_after((AMY, last, True), (AMY, last, True), (EVE, last, False)) == question
        assert await marked_after((AMY, first, True), (AMY, last, False)) == question
        assert await marked_after((AMY, first, False)) == []
        assert await marked_after((BEN, first, True)) == question
        if platform.name == "discord":
            cleared = {"channel_id": first.thread or first.chat, "message_id": first.id}
            await platform.gateway.dispatch("MESSAGE_REACTION_REMOVE_ALL", cleared)
        else:
            await world.command("forget", "--user", f"{platform.name}:{platform.user_id(BEN)}")
        assert await marked_after() == []
    assert not [line for line in world.log if "skipped an event" in line]


async def test_seeded_cases_hold_no_private_value_and_replay_as_they_were_read(world, telegram, model, evaluate):
    server = RemoteServer("ws", world.folder / "calls.jsonl")
    async with server, world.running(table("mcp.servers.demo", server.settings())):
        for text, answer in (("forgotten", "Heard"), ("/new", "afresh"), ("mail amy@example.com", "Heard: mail")):
            post = await telegram.reply(await telegram.say(AMY, text), answer)
        await world.settled()
        with pytest.raises(GatehouseError, match="No stored answer with a thumbs-down"):
            await world.command("eval-seed", "--marked")
        await telegram.react(AMY, post)
        model.will_answer(calls := [Call("mcp__demo__owner", form="text"), Call("mcp__demo__made_up"), Call(UPDATE)])
        request = await telegram.reply(said := await telegram.say(AMY, "no"), "update")
        await world.command("approvals", "deny", code_in(request.text))
        await telegram.reply(said, "Result")
        await telegram.reply(await telegram.say(BEN, "/help"))
        await world.settled()

    await world.command("eval-seed", file := world.folder / "seeded.yaml")
    marked, latest = yaml.safe_load(text := file.read_text())["cases"]
    assert "@example" not in text
    assert "4111" not in text
    assert (marked["name"], latest["name"]) == ("thumbs-down-3", "message-4")
    assert "rejected: Heard: mail [EMAIL_ADDRESS_1]" in marked["evaluators"][0]["LLMJudge"]["rubric"]
    assert [each["text"] for each in latest["inputs"]["messages"]] == ["mail [EMAIL_ADDRESS_1]", "no"]
    assert list(tools := latest["inputs"]["tools"]) == ["mcp__demo__owner", UPDATE]
    assert tools[UPDATE] == {"approve": False}
    assert yaml.safe_load(await world.command("eval-seed", "--marked"))["cases"] == [marked]
    with pytest.raises(ConfigError, match="exists"):
        await world.command("eval-seed", file)

    def judge(request):
        same = request.prompt.count(latest["expected_output"]) == 2
        return [Call(request.tools[0], **{"reason": "Compared.", "pass": same, "score": 0})]

    model.will_answer(echo, judge, echo, calls, echo, judge)
    result = await evaluate(text)
    assert [bool(each) for each in result.failures.values()] == [True, False]
    assert "\nmail [EMAIL_ADDRESS_1]\n" in model.requests[-4].prompt
