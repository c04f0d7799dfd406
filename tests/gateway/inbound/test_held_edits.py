"""A sender edits a message that waits for an admin."""

from tests.gateway.scenes import HOLD
from tests.platforms.platform import AMY, BEN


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
