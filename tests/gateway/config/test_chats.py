"""A chat's own settings, and rules that name a chat."""

import pytest

from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.runtime.gates import build_pipeline
from tests.gateway.agent.team.scripts import agent_in, cast, handoff
from tests.gateway.judging import rule
from tests.gateway.world import on_both_databases, table
from tests.platforms.model import Call
from tests.platforms.platform import AMY

AGENTS = """
[agents.general]
[agents.hr]
passes_to = ["checker"]
[agents.checker]
"""


async def test_a_chats_settings_apply_as_they_are_saved_and_bound_every_agent_that_works_there(world, slack, model):
    own = {"agent": "hr", "instructions": "Speak of leave.", "tools": ["remember", "dispatch_task"], "language": "de"}
    config = AGENTS + rule("away", when='text.contains("route")', action="route", agent="general")
    async with world.running(config):
        world.configure(config + table('chats."slack:CROOM1"', own))
        await world.logged("The edit was applied")
        past = [handoff("general"), Call("dispatch_task", to="general", task="anything")]
        cast(model, hr=[past, ["Draft.", handoff("checker")]], checker=["Checked."], general=["Elsewhere."])
        await slack.reply(await slack.say(AMY, "route this", room=1, mention=True), "Checked.")
        await slack.reply(await slack.say(AMY, "hello", room=0, mention=True), "Elsewhere.")

    *here, elsewhere = model.requests
    assert [agent_in(each) for each in model.requests] == ["hr", "hr", "checker", "general"]
    assert all("must be" in result for result in here[1].results)
    for request in here:
        assert set(request.tools) == {"remember", "dispatch_task", "handoff"}
        assert "Speak of leave." in request.messages[0]["content"]
        assert "answer in the language de" in request.everything
        assert "- general" not in request.messages[0]["content"]
    assert "plan" in elsewhere.tools
    assert "Speak of leave." not in elsewhere.everything


async def test_a_chat_says_what_is_answered_and_what_is_hidden(world, slack, model):
    chats = """
        [chats."slack:CROOM1"]
        answers = "all"
        treat = { EMAIL_ADDRESS = "leave", PHONE_NUMBER = "hide" }
        [chats."slack:CROOM2"]
        answers = "mentions"
    """
    async with world.running(chats):
        text = "mail jo@example.com, call +1 415 555 0132, password: Tr0ub4dor&3xq"
        post = await slack.reply(await slack.say(AMY, text, room=1), "Heard:")
        assert "jo@example.com" in model.requests[-1].prompt
        assert "0132" not in post.text
        await slack.reply(await slack.say(AMY, "is Tr0ub4dor&3xq good?", room=1), "Heard:")
        thread = await slack.say(AMY, "mail bo@example.com", room=2, mention=True)
        await slack.reply(thread, "Heard: mail bo@example.com")
        await slack.say(AMY, "a follow-up", thread=thread)
        await slack.reply(await slack.say(AMY, "the end", thread=thread, mention=True), "the end")
        assert len(world.records()) == 4
    assert not model.saw("bo@example.com")
    assert not model.saw("Tr0ub4dor")


@on_both_databases
async def test_a_chats_name_in_a_rule_stays_bound_to_its_id_through_a_rename_and_a_restart(world, slack):
    def name_chats(**names):
        with world.open_store() as store, store.transaction() as tx:
            for chat_id, name in names.items():
                tx.directory.note("chat", "slack", chat_id, name)

    rules = rule("a", chats="#Finance", when='text == "a"', action="drop", reply="Not here.")
    rules += rule("b", when='chat != "#finance" && chat != "#hr" && text == "b"', action="drop", reply="Only there.")
    rules += '[chats."slack:CROOM3"]\nname = "hr"\n'
    with pytest.raises(ConfigError, match=r"line \d+: gates.rules\[1\].chats: no chat named #finance"):
        build_pipeline(load_config(world.configure(rules)))
    name_chats(CROOM0="finance", CROOM1="finance")
    with pytest.raises(ConfigError, match="slack:CROOM0 or slack:CROOM1"):
        build_pipeline(load_config(world.configure(rules)))
    name_chats(CROOM1="sales")
    async with world.running(rules):
        pass
    name_chats(CROOM0="money", CROOM1="finance")
    async with world.running(rules):
        for room, text, answer in [
            (0, "a", "Not here."),
            (1, "a", "Heard"),
            (1, "b", "Only there."),
            (3, "b", "Heard"),
        ]:
            await slack.reply(await slack.say(AMY, text, room=room, mention=True), answer)
