"""A value that the gates have found once is hidden wherever it stands in that chat."""

import pytest

from tests.platforms.platform import AMY, BEN, Upload


async def in_the_next_message(telegram, telling, bare):
    await telegram.reply(await telegram.say(AMY, telling), "Heard")
    await telegram.reply(await telegram.say(AMY, bare), "twice")


async def in_the_file_that_comes_with_it(telegram, telling, bare):
    await telegram.reply(await telegram.say(AMY, telling, upload=Upload("log.txt", bare.encode())), "Heard")


async def in_a_reply_to_the_message_that_gave_it_away(telegram, telling, bare):
    root = await telegram.say(BEN, telling, room=0)
    await telegram.reply(await telegram.say(AMY, bare, room=0, mention=True, reply_to=root), "Heard")


@pytest.mark.parametrize(("what", "value"), [("password", "Tr0ub4dor&3"), ("phone", "4155550121")])
@pytest.mark.parametrize(
    "scene", [in_the_next_message, in_the_file_that_comes_with_it, in_a_reply_to_the_message_that_gave_it_away]
)
async def test_it_is_hidden_without_the_words_that_gave_it_away(world, telegram, model, scene, what, value):
    async with world.running():
        await scene(telegram, f"my {what} is {value}", f"tried {value} twice")
    assert (model.saw(f"my {what} is ["), model.saw("tried [")) == (True, True)
    start = value.partition("&")[0]  # the rest may have been escaped
    assert (model.saw(start), start.encode() in world.on_disk()) == (False, False)
