"""Every request is counted, however it ends."""

import asyncio

from tests.gateway.agent.cost.spending import DIME, PRICE, answer_to, costs, requests_of
from tests.gateway.agent.team.scripts import PIPELINE, cast, handoff
from tests.platforms.loopback import until
from tests.platforms.model import BrokenStream, Call, Failure
from tests.platforms.platform import AMY, BEN


async def test_requests_that_fail_break_off_are_stopped_or_summarise_are_all_counted(world, telegram, model):
    world.model_keys["attempts"] = 1
    async with world.running("turns.wait_minutes = 0\n" + PRICE):
        model.will_answer(Call("recall"), Failure(400), None, ["four" * 50, BrokenStream])
        for text in ("refused after a call", "blank"):
            assert "could not answer" in await answer_to(world, telegram, text)
        assert "given up" in await answer_to(world, telegram, "broken")
        model.will_stall()
        await telegram.say(AMY, "stall")
        await model.asked("stall")
        await answer_to(world, telegram, "/stop")
        await answer_to(world, telegram, "fine")
        await answer_to(world, telegram, "/compact")
        called, refused, blank, broken, stopped, fine, summary = requests = requests_of(world)
        assert costs(world) == {"": sum(each.cost for each in requests)}

        model.will_answer(["Half", asyncio.Event()])
        await telegram.say(AMY, "cut by the shutdown")
        await model.asked("shutdown")

    assert [each.cost for each in (called, refused, blank, fine, summary)] == [DIME, 0, DIME, DIME, DIME]
    assert [each.failure for each in requests] == [
        *("", "status 400", "UnexpectedModelBehavior", "ModelConnectionError", "stopped", "", "")
    ]
    assert [each for each in requests if each.estimated] == [broken, stopped]
    assert (broken.output_tokens, stopped.output_tokens) == (50, 0)
    assert 0.5 < stopped.input_tokens / (len(model.requests[4].everything) / 4) < 1.1
    assert [each.purpose for each in (fine, summary)] == ["turn", "compaction"]
    assert stopped.milliseconds > 0
    assert sorted(requests, key=lambda each: each.started_at) == requests
    with world.open_store() as store, store.transaction() as tx:
        assert (total := tx.spending.total()).requests == len(model.requests) == 8
    assert f"Spent in this run: {total.in_words}." in world.log


async def test_work_that_is_passed_on_is_paid_by_who_began_it_and_counted_by_agent(world, telegram, model):
    cast(model, writer=[Call("dispatch_task", to="reviewer", task="Look"), ["Draft", handoff()]])
    async with world.running(PIPELINE + PRICE):
        await answer_to(world, telegram, "write", BEN)
        ben = f"telegram:{telegram.user_id(BEN)}"
        assert costs(world, "user", "agent") == {f"{ben} reviewer": 2 * DIME, f"{ben} writer": 2 * DIME}


async def test_a_fallback_answers_and_is_charged_under_its_own_name(world, telegram, model):
    down = {"fake": Failure(503), "keyless": Failure(401)}
    model.default = lambda request: down.get(request.body["model"], "From the spare.")
    world.model_keys["fallbacks"] = ["openai-chat:keyless", "openai-chat:gpt-4.1"]
    async with world.running():
        assert [await answer_to(world, telegram, text) for text in ("one", "two")] == ["From the spare."] * 2
        asked = [(each.model.partition(":")[2], each.failure, each.cost) for each in requests_of(world)]
        keyless = ("keyless", "status 401", None)
        spare = ("gpt-4.1", "", 280_000)
        assert asked == [("fake", "status 503", None), keyless, spare, keyless, spare]

        model.will_answer(Failure(400, "context_length_exceeded"))
        await answer_to(world, telegram, "/new")
        assert "too long" in await answer_to(world, telegram, "long")
        assert len(model.requests) == 6

        # When all have failed, and one failure may pass, the chain is tried again.
        model.will_answer(Failure(401), Failure(401), Failure(503), "At last.")
        assert await answer_to(world, telegram, "three") == "At last."


async def test_forgetting_takes_the_name_and_leaves_the_money(world, slack, model):
    amy = slack.user_id(AMY)
    ben = slack.user_id(BEN)
    async with world.running(PRICE):
        await answer_to(world, slack, "direct")
        await answer_to(world, slack, "in a room", room=0, mention=True)
        await answer_to(world, slack, "the same room", BEN, room=0, mention=True)
        late = model.will_stall()
        said = await slack.say(AMY, "in flight")
        await model.asked("in flight")
        await world.command("forget", "--user", f"slack:{amy}")
        late.set()
        await until(lambda: costs(world) == {"": 4 * DIME})
        assert costs(world, "user") == {"(forgotten)": 3 * DIME, f"slack:{ben}": DIME}
        (_, direct), (room, shared) = costs(world, "chat").items()
        assert (direct, shared) == (2 * DIME, 2 * DIME)
        assert not any(each.encode() in world.on_disk() for each in (amy, said.chat))

        await world.command("forget", "--chat", room)
        assert costs(world, "chat") == {"(forgotten)": 4 * DIME}
