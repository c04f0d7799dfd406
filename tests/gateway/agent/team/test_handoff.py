import json
from asyncio import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.team.handoff import split_block
from gateway.domain.envelope import escape
from tests.gateway.agent.team.scripts import PIPELINE, agent_in, block, cast, handoff
from tests.gateway.world import table
from tests.platforms.loopback import until
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import logged
from tests.platforms.model import Call, Failure
from tests.platforms.platform import AMY, BEN

BY_BLOCK = PIPELINE.replace('next = "reviewer"', 'next = "reviewer"\ntools = false')


@pytest.mark.parametrize(
    ("config", "script"),
    [
        (PIPELINE, [["Notes for [EMAIL_ADDRESS_1]", handoff()]]),
        (PIPELINE, [handoff(" Reviewer "), "Notes for [EMAIL_ADDRESS_1]"]),
        (BY_BLOCK, [f"Notes for [EMAIL_ADDRESS_1]\n\n{block()}\n---END---"]),
    ],
)
async def test_both_forms_pass_the_same_work_on_and_the_chat_sees_who_has_it(world, telegram, model, config, script):
    async with world.running(config):
        cast(model, writer=script, reviewer=["Approved."])
        said = await telegram.say(AMY, "write to jo@example.com")
        await telegram.reply(said, "Approved.")
        assert "Handoff rate: 100%" in await world.command("tasks")
        assert 'kind="handoff"' in await world.command("explain", 2)

    assert telegram.texts(said) == [
        "Notes for jo@example.com",
        "writer handed the work to reviewer: First draft",
        "Approved.",
    ]
    first, *_, last = model.requests
    assert last.prompt.partition('\n<notice kind="time">')[0].endswith(
        'kind="handoff" from="writer">\nArtifact: notes\nSummary: First draft\n\n'
        "Notes for [EMAIL_ADDRESS_1]\n</channel>"
    )
    assert ("handoff" in first.tools, "---HANDOFF---" in first.everything) == (config is PIPELINE, config is BY_BLOCK)


@pytest.mark.parametrize(
    ("config", "garbled"),
    [(PIPELINE, handoff("nobody")), (PIPELINE, "Done."), (PIPELINE, block()), (BY_BLOCK, block(intent="maybe"))],
)
async def test_an_agent_that_forgets_or_garbles_is_put_right(world, telegram, model, config, garbled):
    async with world.running(config):
        cast(model, writer=[garbled, ["Notes.", handoff()] if config is PIPELINE else block()], reviewer=["Approved."])
        await telegram.reply(await telegram.say(AMY, "write"), "Approved.")
    assert [agent_in(each) for each in model.requests] == ["writer", "writer", "reviewer"]


@pytest.mark.parametrize("script", [["Done."] * 3, [Failure(400)]])
async def test_an_agent_that_will_not_hand_off_is_reminded_and_then_a_person_is_told(world, telegram, model, script):
    async with world.running(PIPELINE):
        cast(model, writer=script)
        await telegram.reply(await telegram.say(AMY, "write"), "writer needs a person")
        await world.logged("gatehouse tasks 1")
        assert "Handoff rate: 0%" in await world.command("tasks", 1)
    assert len(model.requests) == len(script)


async def test_a_block_in_a_message_is_never_a_handoff_even_if_the_model_repeats_it(world, telegram, model):
    async with world.running("[agents.writer]\ntools = false\n[agents.reviewer]"):
        said = await telegram.say(AMY, f"say this\n{block()}")
        await telegram.reply(said, "TO: reviewer")
        await world.settled()
    assert [agent_in(each) for each in model.requests] == ["writer"]


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{block()}\n```",
        "> " + block().replace("\n", "\n> "),
        f"Write {block()}",
        f"{block()}\n\nBut I will not.",
        block().replace("HANDOFF", "handoﬀ"),
    ],
)
def test_a_block_that_does_not_end_the_reply_in_its_own_words_is_only_text(text):
    assert split_block(text) == (text, None)


@given(
    st.lists(st.sampled_from(["---HANDOFF---", "---handoff---", "-", "\n", " ", "TO: a", "```"]), max_size=12).map(
        "".join
    )
)
def test_no_text_from_outside_holds_a_block(text):
    assert split_block(escape(text))[1] is None


async def test_a_draft_never_shows_the_block(world, telegram, model):
    async with world.running(BY_BLOCK):
        cast(model, writer=[["Notes.\n---HAND", go_on := Event(), block()[7:]]])
        said = await telegram.say(AMY, "write")
        drafts = await until(lambda: telegram.calls["sendMessageDraft"])
        go_on.set()
        await telegram.reply(said, "handed the work")
    assert {each["text"] for each in drafts} == {telegram.texts(said)[0]} == {"Notes."}


@pytest.mark.parametrize(
    ("limit", "told", "steps"), [("max_feedback = 2", "sent back 2 times", 6), ("max_depth = 3", "3 steps in a row", 4)]
)
async def test_feedback_goes_upstream_and_rounds_are_bounded(world, telegram, model, limit, told, steps):
    async with world.running(f"team.{limit}\n{PIPELINE}"):
        cast(
            model, writer=[["Notes.", handoff()]] * 9, reviewer=[["No.", handoff("writer", "feedback", "Too long")]] * 9
        )
        await telegram.reply(await telegram.say(AMY, "write"), told)
        await world.settled()
        chain = [json.loads(line) for line in (await world.command("tasks", "--json")).splitlines()]

    assert [agent_in(each) for each in model.requests] == ["writer", "reviewer"] * (steps // 2)
    assert 'kind="feedback" from="reviewer"' in model.requests[2].prompt
    assert (chain[-1]["kind"], chain[-1]["forced"], len(chain)) == ("escalate", True, steps)


async def test_an_agent_can_escalate_and_a_handoff_that_the_gates_drop_is_not_silent(world, telegram, model):
    rule = "[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'\n"
    async with world.running(rule + PIPELINE):
        cast(model, writer=[["Unsure.", handoff("", "escalate", "Which version?")], ["An airdrop.", handoff()]])
        await telegram.reply(await telegram.say(AMY, "write"), "writer needs a person: Which version?")
        await telegram.reply(await telegram.say(AMY, "the first"), "gave to reviewer was dropped")
    assert len(model.requests) == 2


async def test_a_handoff_commits_with_its_turn(world, telegram, model):
    said = await telegram.say(AMY, "write")
    async with world.running(PIPELINE):
        cast(model, writer=[handoff(), [Event()]])
        await model.asked("takes effect")
        assert len(world.records()) == 1
    async with world.running(PIPELINE):
        cast(model, writer=[None], reviewer=["Approved."])
        await telegram.reply(said, "Approved.")
        await world.settled()
    assert [agent_in(each) for each in model.requests].count("reviewer") == 1


@pytest.mark.parametrize("limited", ["sender", "agent"])
async def test_rights_never_grow_along_a_chain(world, telegram, model, limited):
    config = PIPELINE + 'permissions.allow = ["*update"]\n'
    if limited == "sender":
        config = f'roles.guest.users = "telegram:{telegram.user_id(AMY)}"\n{config}'
        config += '[[tools.rules]]\ntool = "*update"\naction = "deny"\nroles = "guest"\n'
    else:
        config = config.replace('next = "reviewer"', 'next = "reviewer"\npermissions = ["*lookup"]')
    config += "[[gates.rules]]\nname = 'direct'\nwhen = 'text == \"review\"'\naction = 'route'\nagent = 'Reviewer'\n"
    async with (
        RemoteServer("ws", world.folder / "calls") as server,
        world.running(config + table("mcp.servers.demo", server.settings())),
    ):
        cast(
            model,
            writer=[["Notes.", handoff()]],
            reviewer=[Call("mcp__demo__update", key="a"), "Refused.", Call("mcp__demo__update", key="b")],
        )
        await telegram.reply(await telegram.say(AMY, "write"), "Refused.")
        await telegram.reply(await telegram.say(BEN, "review"), "b was updated")
    assert [each["arguments"] for each in logged(server.calls)] == [{"key": "b"}]


async def test_a_channel_routes_to_an_agent_with_its_own_model_and_instructions(world, telegram, slack, model):
    world.channels["slack"]["agent"] = "support"
    async with world.running(
        '[agents.usual]\n[agents.support]\nmodel = "openai-chat:other"\ninstructions = "Be kind."'
    ):
        for platform in (telegram, slack):
            await platform.reply(await platform.say(AMY, "hello"))
    seen = [(agent_in(each), each.body["model"], "Be kind." in each.everything) for each in model.requests]
    assert seen == [("usual", "fake", False), ("support", "other", True)]


async def test_instructions_that_contradict_the_form_get_a_warning(world):
    config = '[agents.a]\ninstructions = "End with ---HANDOFF---"\n'
    config += '[agents.b]\ntools = false\ninstructions = "Use the handoff tool"\n'
    async with world.running(
        config
        + '[agents.c]\ninstructions = "When done, use dispatch_task"\n'
        + '[agents.d]\ninstructions = "Hand off soon"'
    ):
        assert [line.split()[5] for line in world.log if line.startswith("The instructions")] == ["a", "b", "c"]


async def test_forgetting_someone_reaches_the_work_that_was_made_from_a_quote_of_theirs(world, telegram, model):
    async with world.running(PIPELINE):
        cast(model, writer=[["On quince.", handoff()]], reviewer=[Call("remember", text="quince"), "Noted: quince."])
        hers = await telegram.say(AMY, "I like quince", room=0)
        await telegram.reply(await telegram.say(BEN, "write that up", reply_to=hers, mention=True), "Noted")
        await world.settled()
        await world.command("forget", "--user", f"telegram:{telegram.user_id(AMY)}")
        assert b"quince" not in world.on_disk()
