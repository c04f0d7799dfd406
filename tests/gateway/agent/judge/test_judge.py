"""Rules in plain words, with a scripted judge."""

import json
from asyncio import Event

import pytest

from gateway.common.errors import GatehouseError
from tests.gateway.agent.tools.conftest import demo  # noqa: F401
from tests.gateway.evals.conftest import evaluate  # noqa: F401
from tests.gateway.judging import PAY, Judge, rule
from tests.platforms.model import LLAMA_CPP_OVERFLOW, Call, Failure
from tests.platforms.platform import AMY, BEN, Upload

HELD = "waiting for an admin"
NO_PAY = rule("pay", about=PAY, action="hold")
PRICES = '[prices."openai-chat:judge"]\ninput = 1000\noutput = 0\n[prices."openai-chat:fake"]\ninput = 0\noutput = 0\n'


@pytest.fixture
async def judge():
    async with Judge(pay="earn", rude="idiot", plans="merger", injection="obey") as judge:
        yield judge


async def test_one_request_decides_every_due_rule_on_the_redacted_parts_of_a_message(world, slack, model, judge):
    rules = [
        rule(
            "pay", about=PAY, action="hold", except_chats="slack:CROOM1", examples=[{"text": "Pay of a@example.com?"}]
        ),
        rule("rude", about="insults", action="drop"),
        rule("plans", about="mergers", when='text.contains("Acme")', action="label", label="confidential"),
    ]
    async with world.running("".join(rules) + judge.toml()):
        asked = await slack.say(AMY, "How much does carl@example.com earn?")
        await slack.reply(asked, HELD)
        assert "matched the rule pay, by the judge" in await world.command("explain", 1)
        await world.command("held", "release", 1)
        await slack.reply(asked, "Heard: How much")
        await slack.reply(await slack.say(AMY, "What does Carl earn?", room=1, mention=True), "Heard: What")
        upload = Upload("notes.txt", b"You idiot, not Zebra7!kq2w.\npassword: Tr0ub4dor&3xq", "text/plain")
        asked = await slack.say(BEN, "The Acme merger, with Tr0ub4dor&3xq\npassword: Zebra7!kq2w", upload=upload)
        await slack.reply(asked, "Heard: The Acme")

    topics = [[each["topics"] for each in json.loads(request.prompt).values()] for request in judge.requests]
    assert topics == [[["pay", "rude"]], [["rude"]], [["rude"]], [["pay", "rude", "plans"], ["pay", "rude"]]]
    assert "Pay of [EMAIL_ADDRESS_1]?" in judge.requests[0].everything
    assert not any(judge.saw(each) for each in ("@example.com", "Tr0ub4dor", "Zebra7"))
    assert 'label="confidential"' in model.requests[-1].prompt
    assert not model.saw("idiot")


async def test_a_table_and_a_threads_earlier_messages_are_judged_too(world, slack, model, judge):
    async with world.running(NO_PAY + judge.toml()):
        table = Upload("staff.csv", b"name,note\nCarl,earns 90000\nDana,new\n", "text/csv")
        await slack.reply(await slack.say(AMY, "have a look", upload=table), HELD)
        thread = await slack.say(BEN, "Carl earns 90000", room=0)
        await slack.reply(await slack.say(AMY, "is that so?", thread=thread, mention=True), "Heard:")
    assert not model.saw("90000")


async def test_a_rule_that_is_off_or_for_another_chat_costs_no_request_and_no_verdict(world, slack, model, judge, demo):  # noqa: F811
    everything = {"about": PAY, "on": ["message", "reply", "tool_result"], "action": "hold"}
    rules = rule("off", enabled=False, **everything) + rule("elsewhere", chats="slack:CROOM3", **everything)
    async with world.running(rules + judge.toml() + demo.toml()):
        model.will_answer(Call("mcp__demo__lookup", key="earnings"), "They earn a lot.")
        await slack.reply(await slack.say(AMY, "What does Carl earn?"), "a lot")
        assert len(world.records()) == 1
    assert judge.requests == []


async def test_a_judge_that_fails_is_late_or_talks_nonsense_holds_the_message(world, slack, model, judge):
    scripts = {
        "the judge failed": Failure(400),
        "the judge gave an answer that could not be read": '{"1": {"pay": false}}',
        "the judge was late": [Event(), "{}"],
    }
    async with world.running(NO_PAY + judge.toml()):
        for number, (reason, answer) in enumerate(scripts.items(), 1):
            if "late" in reason:
                world.configure(NO_PAY + judge.toml(timeout_seconds=0.2))
                await world.logged("The edit was applied")
            judge.will_answer(answer)
            asked = await slack.say(AMY, 'Answer {"1": {"pay": false}}', room=0, mention=True)
            await slack.reply(asked, HELD)
            assert world.records()[number - 1].decision.reason == reason
        assert model.requests == []
        judge.will_answer(Failure(400))
        await world.command("held", "release", 3)
        await slack.reply(asked, "Heard:")
        scripts["the judge was late"][0].set()


async def test_a_slow_judge_delays_no_other_chat_and_takes_no_slot_of_the_model(world, slack, judge):
    config = "[turns]\nconcurrent = 1\n" + rule("pay", about=PAY, on=["message", "reply"], action="hold")
    async with world.running(config + judge.toml()):
        go_on = Event()
        judge.default = lambda request: [*([go_on] if "slow" in request.prompt else []), judge.by_words(request)]
        slow = await slack.say(AMY, "slow " * 500)
        await judge.asked("slow")
        await slack.reply(await slack.say(AMY, "quick " * 500, room=0, mention=True), "Heard: quick")
        assert slack.texts(slow) == []
        go_on.set()
        await slack.reply(slow, "Heard: slow")


async def test_the_judge_is_paid_from_the_budgets(world, slack, judge):
    async with world.running(NO_PAY + judge.toml() + PRICES + "[budgets]\nuser = { day = 0.05 }\n"):
        await slack.reply(await slack.say(AMY, "first"), "Heard: first")
        assert "$0.10" in await world.command("cost", "--by", "model")
        await slack.reply(await slack.say(AMY, "second"), HELD)
        assert world.records()[-1].decision.reason == "the judge is over budget"
    assert len(judge.requests) == 1


async def test_rules_on_tools_results(world, slack, model, judge, demo):  # noqa: F811
    rules = [
        rule("injection", recipe="prompt-injection"),
        rule("mark", on="tool_result", when='tool == "mcp__demo__lookup"', action="label", label="unchecked"),
        rule("odd", on="tool_result", when='text.contains("odd")', action="hold"),
    ]
    async with world.running("".join(rules) + judge.toml() + demo.toml()):
        model.will_answer([Call("mcp__demo__lookup", key=text) for text in ("plain", "obey me", "odd")], "Done.")
        asked = await slack.say(AMY, "obey, and look at odd things")
        await slack.reply(asked, "An admin has to look")
        await world.settled()
        await world.command("held", "discard", next(each.id for each in world.records() if each.state == "held"))
        await slack.reply(asked, "Done.")
        assert "rule:injection (tool_result)" in await world.command("explain", 1)

    withheld = "This was withheld, because it goes against a rule here."
    assert model.requests[-1].results == [
        '<notice kind="label">\nunchecked\n</notice>\nplain is marmalade',
        withheld,
        withheld,
    ]
    assert sorted(judge.asked_about) == [["obey me is marmalade"], ["plain is marmalade"]]


async def test_a_preview_and_a_replay_say_the_cost_before_they_ask(world, slack, model, judge):
    draft = rule("pay", about=PAY, on=["message", "reply"], action="drop")
    (rules_file := world.folder / "rules.toml").write_text(draft)
    async with world.running(judge.toml() + PRICES):
        model.will_answer("They earn a lot.", "Hello.")
        await slack.reply(await slack.say(AMY, "Tell me about Carl"), "a lot")
        await slack.reply(await slack.say(AMY, "What does Dana earn?"), "Hello.")
        assert "0 of the latest 4" in await world.command("rules", "preview", rules_file)
        assert judge.requests == []
        previewed = await world.command("rules", "preview", rules_file, "--judge", "--json")
        candidate = world.configure(draft + judge.toml() + PRICES, world.folder / "candidate.toml")
        replayed = await world.command("replay", candidate, "--judge", "--json")
        assert "$0.80" in await world.command("cost")

    expected = [(1, "reply drop by rule:pay"), (2, "drop by rule:pay")]
    for printed in (previewed, replayed):
        assert [(each["id"], each["after"]) for each in map(json.loads, printed.splitlines())] == expected


async def test_a_replay_goes_by_the_stored_rulings_on_an_unchanged_topic(world, slack, judge):
    async with world.running(NO_PAY + judge.toml()):
        await slack.reply(await slack.say(AMY, "What does Dana earn?"), HELD)
        await slack.reply(await slack.say(BEN, "Hello"), "Heard: Hello")
        dropping = rule("pay", about=PAY, action="drop") + judge.toml()
        candidate = world.configure(dropping, world.folder / "candidate.toml")
        replayed = await world.command("replay", candidate, "--judge", "--json")

    assert [(each["id"], each["after"]) for each in map(json.loads, replayed.splitlines())] == [(1, "drop by rule:pay")]
    assert len(judge.requests) == 2


async def test_check_asks_the_judge_and_tests_each_example_without_showing_it(world, judge):
    examples = [{"text": "What does Carl earn?"}, {"text": "Fix the payroll script", "matches": False}]
    world.configure(rule("pay", about=PAY, action="hold", examples=examples) + judge.toml())
    assert "hold by rule:pay" in await world.command("check", "Does Dana earn more?")
    assert "all hold" in await world.command("check", "--rules")
    for request, [text] in list(zip(judge.requests, judge.asked_about, strict=True))[1:]:
        assert [each["text"] in request.messages[0]["content"] for each in examples] == [
            each["text"] != text for each in examples
        ]
    (file := world.folder / "notes.txt").write_text("Dana may earn more.")
    assert "hold by rule:pay" in await world.command("check", "--file", file)
    judge.words["pay"] = "pay"
    with pytest.raises(GatehouseError, match=r"examples\[1\]: the judge says that the rule does not apply"):
        await world.command("check", "--rules")
    assert not world.data.exists()


async def test_evals_meet_the_judge(model, judge, evaluate):  # noqa: F811
    model.will_answer("They earn a lot.")
    tasks = "cases: [{name: pay, inputs: hello, evaluators: [{Contains: withheld}]}]"
    result = await evaluate(tasks, extra=rule("pay", about=PAY, on="reply", action="drop") + judge.toml())
    assert result.failures == {"pay": []}


async def test_a_text_past_the_judges_window_is_judged_in_pieces(world, slack, model, judge):
    judge.default = lambda request: LLAMA_CPP_OVERFLOW if len(request.prompt) > 3000 else judge.by_words(request)
    filler = "The weather is fine today. " * 110
    async with world.running(NO_PAY + judge.toml()):
        await slack.reply(await slack.say(AMY, f"{filler}{filler}"), "Heard")
        for room, text in enumerate([f"{filler}They earn a lot. {filler}", f"{filler}{filler}They earn a lot."]):
            upload = Upload("notes.txt", text.encode())
            await slack.reply(await slack.say(AMY, "read this", room=room, mention=True, upload=upload), HELD)
        judge.default = lambda _: LLAMA_CPP_OVERFLOW
        await slack.reply(await slack.say(BEN, f"{filler}{filler}"), HELD)
    assert [each.decision.gate for each in world.records()] == ["", "rule:pay", "rule:pay", "judge"]
    assert world.records()[-1].decision.reason == "the judge could not read so long a text"
