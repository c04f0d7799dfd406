from asyncio import Event

from tests.gateway.agent.team.scripts import agent_in, cast
from tests.platforms.loopback import until
from tests.platforms.model import Call, Failure
from tests.platforms.platform import AMY

TEAM = "[agents.lead]\n[agents.helper]\n"


def dispatch(task, **more):
    return Call("dispatch_task", to="helper", task=task, **more)


async def test_subtasks_run_at_once_in_fresh_contexts_and_answer_only_their_caller(world, telegram, model):
    async with world.running("turns.concurrent = 2\n" + TEAM):
        go_on = Event()

        def work(request):
            return [go_on, "did " + request.prompt.splitlines()[1]]

        cast(model, lead=[[dispatch("one [EMAIL_ADDRESS_1]"), dispatch("two")]], helper=[work, work])
        said = await telegram.say(AMY, "the whole story of jo@example.com")
        await until(lambda: model.busy == 2 and len(model.requests) == 3)
        go_on.set()
        await telegram.reply(said, "Result")

    assert telegram.texts(said) == ["Result: did one jo@example.com + did two"]
    for request in model.requests[1:3]:
        assert "whole story" not in request.everything
        assert "handoff" not in request.tools


async def test_a_result_from_the_background_comes_as_a_message_even_after_a_restart(world, telegram, model):
    async with world.running(TEAM):
        cast(model, lead=[dispatch("dig", background=True), "It has begun."], helper=[[Event()]])
        said = await telegram.say(AMY, "go")
        await telegram.reply(said, "It has begun.")
        await model.asked('kind="task"')
    async with world.running(TEAM):
        cast(model, helper=["Gold."])
        await telegram.reply(said, "Gold.")
        await world.settled()

    assert (agent_in(model.requests[-1]), len(telegram.posts)) == ("lead", 2)
    assert 'kind="result" from="helper"' in model.requests[-1].prompt


async def test_a_subtask_that_fails_or_is_refused_is_a_result_too(world, telegram, model):
    rule = "[[gates.rules]]\nname = 'no'\nwhen = 'text == \"airdrop\"'\naction = 'drop'\n"
    async with world.running("team.max_subtasks = 2\n" + rule + TEAM):
        calls = [Call("dispatch_task", to="nobody", task="x"), dispatch("one"), dispatch("airdrop"), dispatch("three")]
        cast(model, lead=[calls], helper=[Failure(400)])
        await telegram.reply(await telegram.say(AMY, "go"), "Result")

    reasons = ("must be one of lead, helper", "(failed)", "(dropped)", "limit is 2 subtasks")
    assert [why in each for why, each in zip(reasons, model.requests[-1].results, strict=True)] == [True] * 4


async def test_subtasks_of_subtasks_are_bounded(world, telegram, model):
    async with world.running("team.max_depth = 3\n" + TEAM):
        model.default = lambda request: request.results[0] if request.results else dispatch("again")
        await telegram.reply(await telegram.say(AMY, "go"), "limit of 3 steps")
    assert len(model.requests) == 8


async def test_stop_ends_the_subtasks_too(world, telegram, model):
    async with world.running(TEAM):
        cast(model, lead=[dispatch("dig")], helper=[[Event()]])
        said = await telegram.say(AMY, "go")
        await model.asked('kind="task"')
        await telegram.reply(await telegram.say(AMY, "/stop"), "Stopped.")
        await until(lambda: not model.busy)
        await world.settled()
        assert [record.state for record in world.records()] == ["stopped", "stopped", "answered"]
    assert telegram.texts(said) == ["Stopped."]


async def test_new_ends_the_subtasks_of_the_request_that_it_drops(world, telegram, model):
    async with world.running(TEAM):
        cast(model, lead=[dispatch("dig")], helper=[[Event()]])
        await telegram.say(AMY, "go")
        await model.asked('kind="task"')
        await telegram.reply(await telegram.say(AMY, "/new"), "I have dropped the request")
        assert [record.state for record in world.records()] == ["stopped", "stopped", "answered"]


async def test_a_result_from_the_background_that_the_gates_drop_is_not_silent(world, telegram, model):
    rule = "[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'\n"
    async with world.running(rule + TEAM):
        cast(model, lead=[dispatch("dig", background=True), "It has begun."], helper=["An airdrop."])
        await telegram.reply(await telegram.say(AMY, "go"), "dropped at the gates")
