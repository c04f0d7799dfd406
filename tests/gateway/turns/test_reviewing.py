"""Rules on replies, from the model's answer to what the chat shows."""

import json
from asyncio import Event
from datetime import timedelta

import pytest

from gateway.admin.held_replies import release_edited
from gateway.common.clock import now
from gateway.common.errors import GatehouseError
from gateway.config.load import load_config
from gateway.runtime.gates import build_pipeline
from gateway.store.actions import Admin
from tests.gateway.a2a.calling import A2A, Caller, said, state, work
from tests.gateway.agent.team.scripts import PIPELINE, cast, handoff
from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.gateway.judging import PAY, Judge, rule
from tests.gateway.web.test_api import KEYS, call
from tests.gateway.world import on_both_databases, table
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN
from tests.platforms.uploads import files_in, first_file

WAITING = "My answer is waiting for an admin to look at it."
WITHHELD = "My answer was withheld, because it goes against a rule here."


def on_word(word, action, **keys):
    return rule(word, when=f'text.contains("{word}")', on="reply", action=action, **keys)


def held(world):
    return [each.id for each in world.records() if each.state == "held"]


@on_both_databases
async def test_a_reply_that_the_judge_holds_outlasts_a_restart_and_goes_out_as_the_admin_edited_it(world, slack, model):
    async with Judge(pay="earns") as judge:
        config = rule("pay", about=PAY, on=["reply"], action="hold") + judge.toml()
        async with world.running(config):
            model.will_answer("[EMAIL_ADDRESS_1] earns 90,000.")
            asked = await slack.say(AMY, "tell me about carl@example.com")
            await slack.reply(asked, WAITING)
            await slack.reply(await slack.say(AMY, "meanwhile, hello"), "Heard: meanwhile")
            assert "waits for an admin" in model.requests[-1].everything
        async with world.running(config):
            [reply_id] = held(world)
            assert "earns 90,000" in await world.command("held")
            pipeline = build_pipeline(load_config(world.config_file))
            with pytest.raises(GatehouseError, match="empty"), world.store.transaction() as tx:
                release_edited(tx, Admin("someone", "console"), reply_id, " ", pipeline)
            await world.command("held", "release", reply_id, "--text", "Ask hr@example.com about [EMAIL_ADDRESS_1].")
            await slack.reply(asked, "Ask hr@example.com about carl@example.com.")
            assert "edited and released by an admin" in await world.command("explain", 1)
            await slack.reply(await slack.say(AMY, "thanks"), "Heard: thanks")

    assert not any("90,000" in text for post in slack.posts for _, text in post.versions)
    assert "90,000" not in model.requests[-1].everything
    assert judge.asked_about[0] == ["[EMAIL_ADDRESS_1] earns 90,000."]
    assert b"hr@example.com" not in world.on_disk()


async def test_each_action_on_a_reply(world, slack, model):
    rules = [
        on_word("secret", "drop"),
        on_word("rude", "drop", reply="I had better not say."),
        on_word("later", "hold"),
        on_word("Acme", "rewrite", pattern="Acme", replace="a customer (ask sales@example.com)"),
        on_word("refund", "revise", advice="Promise nothing."),
        on_word("Fine", "drop", shadow=True),
    ]
    exchanges = [
        (["The secret plan."], WITHHELD),
        (["Something rude."], "I had better not say."),
        (["It was Acme."], "It was a customer (ask sales@example.com)."),
        (["You get a refund.", "Billing decides."], "Billing decides."),
        (["You get a refund.", "A refund, really."], WITHHELD),
        (["Fine."], "Fine."),
        (["For later."], WAITING),
    ]
    async with world.running("".join(rules)):
        for number, (answers, shown) in enumerate(exchanges):
            model.will_answer(*answers)
            asked = await slack.say(AMY, f"secret question {number}", room=0, mention=True)
            await slack.reply(asked)
            await world.settled()
            assert slack.texts(asked) == [shown]
        await world.command("held", "discard", *held(world))
        await slack.reply(asked, "it will not be sent")
        verdicts = [(each.decision.action, each.state) for each in world.records() if each.origin == "reply"]
        assert "rule:Fine would drop" in await world.command("log")

    assert [state for _, state in verdicts] == [
        *("dropped", "dropped", "answered", "revised", "answered", "revised", "dropped", "answered", "discarded")
    ]
    assert sum("Promise nothing." in each.prompt for each in model.requests) == 2
    assert b"sales@example.com" not in world.on_disk()


async def test_no_draft_shows_an_answer_where_a_rule_could_stop_it_and_other_chats_keep_theirs(world, slack, model):
    async with world.running(on_word("secret", "drop", chats="slack:DPERSON1")):
        model.will_answer(["The secret is ", go_on := Event(), "out."], ["Slowly ", go_on, "now."])
        guarded = await slack.say(AMY, "first")
        await model.asked("first")
        await slack.reply(await slack.say(BEN, "second"), "Slowly")
        go_on.set()
        post = await slack.reply(guarded)
        await world.settled()
    assert [text for _, text in post.versions] == [WITHHELD]


async def test_the_api_and_a2a_show_nothing_of_a_held_reply_until_its_release(world, model):
    caller = Caller(world)
    async with world.running(KEYS + A2A + on_word("later", "hold") + on_word("secret", "drop")):
        _, waiting = await call(world, json={"text": "for later"})
        task = await caller.begin("also later")
        ids = await until(lambda: len(ids := held(world)) == 2 and ids)
        task = await caller.get(task)
        assert (waiting["status"], state(task), said(task)) == ("held", "working", WAITING)
        assert "Heard" not in json.dumps([waiting, task])
        assert (await call(world, f"/api/messages/{ids[0]}"))[0] == 404
        await world.command("held", "release", *ids)
        assert "Heard: for later" in (await call(world, waiting["url"]))[1]["answer"]
        assert work(await caller.until(task, "completed")) == ["Heard: also later"]
        dropped = await caller.send("a secret")
    assert (state(dropped), said(dropped), work(dropped)) == ("failed", WITHHELD, [])


async def test_handoffs_approvals_and_scheduled_posts_meet_the_rules(world, slack, model, demo):  # noqa: F811
    rules = on_word("secret", "drop") + on_word("refund", "revise", advice="Promise nothing.")
    async with world.running(PIPELINE + demo.toml() + rules):
        update = Call("mcp__demo__update", key="the secret")
        cast(model, writer=[["A refund.", handoff(summary="A secret")], "Notes."], reviewer=[update, "Approved."])
        asked = await slack.say(AMY, "write")
        await slack.reply(asked, "Approved.")
        cast(model, reviewer=["The secret of the day."])
        schedule = {"at": (now() + timedelta(seconds=3)).isoformat(), "chat": "slack:CROOM1", "agent": "reviewer"}
        world.configure(PIPELINE + demo.toml() + rules + table("schedules.once", schedule))
        await until(lambda: [post.text for post in slack.posts if post.chat == "CROOM1"] == [WITHHELD])

    assert slack.texts(asked) == ["Notes.", "writer handed the work to reviewer: (withheld)", "Approved."]
    assert demo.calls == []
    assert model.saw("would show what a rule here forbids")


async def test_forgetting_the_sender_erases_their_held_reply(world, slack, model):
    async with world.running(on_word("later", "hold")):
        model.will_answer("A quokka for later.")
        await slack.reply(await slack.say(AMY, "hello"), WAITING)
        await world.command("forget", "--user", f"slack:{slack.user_id(AMY)}")
        assert world.records() == []
    assert b"quokka" not in world.on_disk()


async def test_a_file_is_held_with_its_content_and_uploaded_after_its_release(world, slack, model):
    async with world.running(on_word("later", "hold") + on_word("secret", "drop")):
        files = [Call("send_file", name=f"{word}.txt", content=f"Keep {word}.") for word in ("secret", "later")]
        model.will_answer(files, "Done.")
        asked = await slack.say(AMY, "send the files")
        await slack.reply(asked, "Done.")
        assert slack.texts(asked) == [WITHHELD, WAITING, "Done."]
        assert files_in(slack, asked) == []
        with pytest.raises(GatehouseError, match="only be released as it is"):
            await world.command("held", "release", *held(world), "--text", "Other words.")
        await world.command("held", "release", *held(world))
        await first_file(slack, asked)
        await world.settled()
    assert [(each.name, each.content) for each in files_in(slack, asked)] == [("later.txt", b"Keep later.")]


async def test_a_message_to_another_chat_meets_the_rules_of_that_chat(world, slack, model):
    async with world.running(on_word("later", "hold", except_chats="slack:DPERSON1")):
        for colleague in (AMY, BEN):
            await slack.reply(await slack.say(colleague, "hello", room=0, mention=True))
        model.will_answer(Call("send_message", to=f"@{BEN.name}", text="See you later."), "Done.")
        asked = await slack.say(AMY, "tell Ben")
        request = await slack.reply(asked, "See you later.")
        await slack.press(AMY, request, request.buttons[0])
        await slack.reply(asked, WAITING)
        await world.settled()
        to_ben = [post.text for post in slack.posts if post.chat == "DPERSON2"]
        assert not any("later" in text for text in to_ben)
        await world.command("held", "release", *held(world))
        await until(lambda: any(post.chat == "DPERSON2" and "later" in post.text for post in slack.posts))


async def test_no_notice_quotes_the_model_past_the_rules(world, slack, model):
    async with world.running(on_word("secret", "drop")):
        model.will_answer([Call("set_preference", note="the secret"), Call("plan", steps=["the secret"])], "Done.")
        asked = await slack.say(AMY, "remember how I like it")
        await slack.reply(asked, "Done.")
        await world.settled()
    assert not any("secret" in text for post in slack.posts for _, text in post.versions)
    assert model.saw("would show what a rule here forbids")


async def test_commands_show_what_the_model_has_stored_only_as_the_rules_allow(world, slack, model):
    async with world.running():
        facts = [Call("remember", text=each) for each in ("a secret", "Carl earns 90k", "ask kim@example.com", "darn")]
        model.will_answer([*facts, Call("set_preference", note="secret"), Call("plan", steps=["secret"])], "Done.")
        await slack.reply(asked := await slack.say(AMY, "keep these"), "Done.")
    rules = on_word("secret", "drop") + on_word("darn", "rewrite", pattern="darn", replace="oops")
    rules += rule("pay", about=PAY, on="reply", action="hold")
    async with Judge(pay="earns") as judge, world.running(judge.toml() + rules):
        await slack.say(AMY, "!memory")
        listed = (await slack.reply(asked, "To delete one")).text
        status = await slack.reply(await slack.say(AMY, "!status"), "Turns that I remember")
        await slack.reply(await slack.say(AMY, "!memory delete 1"), "Deleted: 1")
    assert [line for line in listed.splitlines() if line[:1].isdigit() or line.startswith("p1")] == [
        "p1: Preference: (withheld by a rule)",
        "4: oops",
        "3: ask kim@example.com",
        "2: (withheld by a rule)",
        "1: (withheld by a rule)",
    ]
    assert ("secret" in status.text, len(judge.requests)) == (False, 1)
