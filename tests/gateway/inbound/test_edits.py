"""People edit and delete their messages: while they wait, while they are held, and after their answer."""

import pytest

from tests.adapters.contract import on
from tests.gateway.scenes import HOLD
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN

NO_AIRDROPS = "[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'"


async def edited(world, platform, said, text):
    """Edits a message that the model has read, and waits until that has been screened."""
    count = len(world.records())
    await platform.edit(said, text)
    await world.taken_in(count + 1)
    await world.settled()


@on("edits")
async def test_an_edit_of_a_waiting_message_takes_effect_and_passes_the_gates(world, platform, model):
    async with world.running("[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'"):
        go_on = model.will_stall()
        await platform.say(AMY, "first")
        await model.asked()
        corrected, spoiled = await platform.say(AMY, "a typo"), await platform.say(AMY, "harmless")
        await platform.edit(corrected, "corrected for jo@example.com")
        await platform.edit(spoiled, "free airdrop")
        await until(lambda: [record.state for record in world.records()] == ["taken", "ready", "dropped"])
        go_on.set()
        await platform.reply(corrected, "Heard: corrected for jo@example.com")

    assert not any(map(model.saw, ("a typo", "harmless", "airdrop", "jo@")))


@on("deletions")
async def test_a_waiting_message_that_is_deleted_is_not_answered(world, platform, model):
    async with world.running():
        go_on = model.will_stall()
        await platform.say(AMY, "first")
        await model.asked()
        said = await platform.say(AMY, "oops")
        await world.taken_in(2)
        await platform.delete(said)
        await until(lambda: [record.state for record in world.records()] == ["taken", "deleted"])
        go_on.set()
        await world.settled()
    assert len(model.requests) == 1


async def test_a_denied_sender_cannot_put_new_words_in_by_an_edit(world, telegram, model):
    async with world.running(HOLD):
        said = await telegram.say(AMY, "a refund")
        await telegram.reply(said, "waiting for an admin")
        world.channels["telegram"]["deny"] = [telegram.user_id(AMY)]
        world.configure(HOLD)
        await world.logged("The edit was applied")
        await telegram.edit(said, "new words")
        await telegram.reply(await telegram.say(BEN, "hello"), "Heard")
        await world.settled()
        assert [record.decision.gate for record in world.records()] == ["access", ""]
    assert not model.saw("new words")


async def test_edits_of_a_held_message_do_not_tell_everyone_again(world, telegram):
    async with world.running("gates.rate.per_minute = 2\n" + HOLD):
        said = await telegram.say(AMY, "a refund")
        for number in range(5):
            await telegram.edit(said, f"a refund {number}")
        await telegram.reply(await telegram.say(AMY, "hello"), "Heard: hello")
    assert sum("is held" in line for line in world.log) == 1


@on("deletions")
async def test_a_message_that_is_deleted_after_its_answer_is_erased(world, platform, model):
    async with world.running():
        await platform.reply(await platform.say(AMY, "this one stays"), "stays")
        said = await platform.say(AMY, "the merger is on Friday")
        await platform.reply(said, "merger")
        await world.settled()
        await platform.delete(said)
        await until(lambda: len(world.records()) == 1)
        await platform.reply(await platform.say(AMY, "and now?"), "and now?")
        await world.poll(lambda: b"merger" not in world.on_disk())

    assert "merger" not in model.requests[-1].everything
    assert "this one stays" in model.requests[-1].everything


@on_both_databases
async def test_deleting_a_message_does_not_free_its_place_in_the_rate_limit(world, slack):
    async with world.running("gates.rate.per_minute = 1"):
        await slack.reply(said := await slack.say(AMY, "first"), "first")
        await world.settled()
        await slack.delete(said)
        await until(lambda: not world.records())
        await slack.say(AMY, "second")
        await slack.reply(await slack.say(BEN, "third"), "third")
        assert sorted(record.decision.gate for record in world.records()) == ["", "rate"]


async def test_deleting_a_message_stops_its_running_turn(world, slack, model):
    async with world.running():
        model.will_stall()
        said = await slack.say(AMY, "the merger is on Friday")
        await model.asked()
        await slack.delete(said)
        await until(lambda: [(each.state, each.envelope) for each in world.records()] == [("deleted", None)])
        await slack.reply(await slack.say(AMY, "next"), "Heard: next")

    assert "merger" not in model.requests[-1].everything


@on("edits")
async def test_an_edit_after_the_answer_is_screened_and_replaces_what_later_turns_read(world, platform, model):
    async with world.running(NO_AIRDROPS):
        model.will_answer("Noted.")
        said = await platform.say(AMY, "the merger is on Friday")
        await platform.reply(said, "Noted.")
        await edited(world, platform, said, "ask jo@example.com")
        await platform.reply(await platform.say(AMY, "second"), "second")
        await edited(world, platform, said, "free airdrop")
        await platform.reply(await platform.say(AMY, "third"), "third")
        await world.poll(lambda: b"merger" not in world.on_disk())

    _, second, third = (request.everything for request in model.requests)
    assert ("ask [EMAIL_ADDRESS_1]" in second, "merger" in second) == (True, False)
    assert ("its new words were withheld" in third, "ask [EMAIL" in third) == (True, False)
    assert not model.saw("airdrop")


@on_both_databases
async def test_an_edit_during_the_turn_applies_once_it_has_ended(world, slack, model):
    async with world.running():
        go_on = model.will_stall()
        said = await slack.say(AMY, "the merger is on Friday")
        await model.asked()
        await slack.edit(said, "lunch is on Friday")
        await world.taken_in(2)
        go_on.set()
        await slack.reply(await slack.say(AMY, "when?"), "when?")

    assert "lunch is on Friday" in model.requests[-1].everything
    assert "merger" not in model.requests[-1].everything


@pytest.mark.parametrize("waits", [False, True])
async def test_a_long_edit_is_screened_in_the_worker(world, telegram, model, waits):
    async with world.running(HOLD):
        said = await telegram.say(AMY, "a refund" if waits else "hello")
        await telegram.reply(said)
        await world.settled()
        await telegram.edit(said, "word " * 300 + "jo@example.com")
        await until(lambda: (envelope := world.records()[0].envelope) and "[EMAIL_ADDRESS_1]" in envelope.message.text)
    assert b"jo@example" not in world.on_disk()
