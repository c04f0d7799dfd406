"""A conversation's turns, and a model that fails."""

import pytest

from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import LLAMA_CPP_NO_PICTURES, BrokenStream, Failure
from tests.platforms.platform import AMY, Person

pytestmark = on_both_databases


async def test_messages_that_come_mid_turn_share_the_next(world, telegram, model):
    async with world.running():
        go_on = model.will_stall()
        said = await telegram.say(AMY, "one")
        await model.asked("one")
        await telegram.say(AMY, "two")
        await telegram.say(AMY, "three")
        await world.taken_in(3)
        go_on.set()
        await telegram.reply(said, "three")

    assert telegram.texts(said) == ["At last.", "Heard: two + three"]


@pytest.mark.parametrize("mid_turn", ["collect", "steer"])
async def test_messages_that_are_screened_late_still_share_a_turn(world, telegram, model, mid_turn):
    async with world.running(f'turns.mid_turn = "{mid_turn}"'):
        go_on = model.will_stall()
        said = await telegram.say(AMY, "one")
        await model.asked("one")
        for word in ("two ", "three "):
            await telegram.say(AMY, word * 300)
        await world.taken_in(3)
        go_on.set()
        await world.settled()

    assert [request.prompt.count("<channel") for request in model.requests] == [1, 2]
    assert len(telegram.texts(said)) == (2 if mid_turn == "collect" else 1)


async def test_steering_adds_a_message_to_the_running_turn(world, telegram, model):
    async with world.running('[turns]\nmid_turn = "steer"'):
        go_on = model.will_stall()
        said = await telegram.say(AMY, "one")
        await model.asked("one")
        await telegram.say(AMY, "two")
        await world.taken_in(2)
        go_on.set()
        await world.settled()
        assert len({record.turn_id for record in world.records()}) == 1

    assert telegram.texts(said) == ["At last.\n\nHeard: two"]


async def test_interrupting_starts_the_turn_again_with_both_messages(world, telegram, model):
    async with world.running('[turns]\nmid_turn = "interrupt"'):
        model.will_stall()
        said = await telegram.say(AMY, "one")
        await model.asked("one")
        await telegram.say(AMY, "two")
        await telegram.reply(said, "two")
        await world.settled()

    assert telegram.texts(said) == ["Heard: one + two"]


async def test_concurrent_turns_are_bounded(world, telegram, model):
    async with world.running("[turns]\nconcurrent = 2"):
        stalls = [model.will_stall(), model.will_stall()]
        messages = [await telegram.say(Person(number, "Someone"), "hello") for number in range(10, 15)]
        await world.taken_in(5)
        await until(lambda: model.busy == 2)
        assert sorted(record.state for record in world.records()) == ["ready"] * 3 + ["taken"] * 2
        for each in stalls:
            each.set()
        for each in messages:
            await telegram.reply(each)

    assert model.most_busy == 2


@pytest.mark.parametrize("trouble", [Failure(500), Failure(429, retry_after=1), ["Half", BrokenStream]])
async def test_a_brief_failure_is_retried(world, telegram, model, trouble):
    async with world.running():
        model.will_answer(trouble)
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said, "Heard")
        await world.settled()

    assert telegram.texts(said) == ["Heard: hello"]
    assert model.requests[0].messages == model.requests[1].messages


@pytest.mark.parametrize(
    ("failures", "told"),
    [
        ([Failure(400, "invalid_request_error")], "rejected the request"),
        ([Failure(400, "context_length_exceeded")], "too long"),
        ([LLAMA_CPP_NO_PICTURES], "rejected the request"),
    ],
)
async def test_a_refusal_is_told_and_does_not_block_the_conversation(world, telegram, model, failures, told):
    world.model_keys["attempts"] = 2
    async with world.running():
        model.will_answer(*failures)
        said = await telegram.say(AMY, "poison")
        await telegram.reply(said, told)
        await telegram.reply(await telegram.say(AMY, "next"), "Heard: next")

    assert len(model.requests) == len(failures) + 1
    assert "poison" not in model.requests[-1].everything + "".join(world.log) + "".join(telegram.texts(said))


async def test_a_model_that_hangs_is_timed_out(world, telegram, model):
    world.model_keys |= {"attempts": 1, "timeout_seconds": 0.5}
    async with world.running():
        model.will_stall()
        await telegram.reply(await telegram.say(AMY, "hello"), "not responding")


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("empty", [None, " \n"])
async def test_an_empty_answer_ends_in_one_notice_and_is_never_replayed(world, telegram, model, stream, empty):
    world.model_keys["stream"] = stream
    async with world.running():
        echo = model.default
        model.default = empty
        said = await telegram.say(AMY, "hello")
        await telegram.reply(said)
        model.default = echo
        await telegram.reply(await telegram.say(AMY, "try again"), "Heard")

    assert telegram.texts(said) == [
        "I could not answer that. The model gave no usable answer.",
        "Heard: try again",
    ]
    assert all(each["content"].strip() for request in model.requests for each in request.messages)


async def test_history_that_overflows_the_model_is_shortened_from_its_oldest_end(world, telegram, model):
    async with world.running():
        for word in ("first", "second", "third", "fourth"):
            await telegram.reply(await telegram.say(AMY, word), f"Heard: {word}")
        model.will_answer(Failure(400, "context_length_exceeded"), "The summary.")
        await telegram.reply(await telegram.say(AMY, "more"), "Heard: more")
        await telegram.reply(await telegram.say(AMY, "last"), "Heard: last")

    assert "second" not in model.requests[-1].everything
    assert "The summary." in model.requests[-1].everything
    assert "third" in model.requests[-1].everything


async def test_the_agents_instructions_follow_ours(world, telegram, model):
    async with world.running('[agents.writer]\ninstructions = "Write release notes."'):
        await telegram.say(AMY, "hello")
        system = (await model.asked()).messages[0]["content"]
    assert "<channel>" in system
    assert "Write release notes." in system


async def test_a_history_that_cannot_be_parsed_fails_its_turn_and_not_its_worker(world, telegram):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "one"), "Heard: one")
        address = world.records()[0].address
        await world.store.run(lambda tx: tx.history.append(tx.conversations.open(address), "{", []))
        await telegram.reply(await telegram.say(AMY, "two"), "Something went wrong on my side")
        await telegram.reply(await telegram.say(AMY, "/new"), "afresh")
        await telegram.reply(await telegram.say(AMY, "three"), "Heard: three")


async def test_the_model_in_use_changes_only_with_a_restart(world, telegram):
    in_use = world.model_keys["name"]
    async with world.running():
        world.model_keys["name"] = "openai-chat:another"
        world.configure()
        await world.logged("restart for the change")
        status = await telegram.reply(await telegram.say(AMY, "/status"), "Model:")
    assert in_use in status.text
