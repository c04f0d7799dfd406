"""A value that the gates have found once is hidden wherever it stands in that chat."""

import pytest

from tests.gateway.scenes import HOLD
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Person, Upload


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


@pytest.mark.parametrize(
    "rules", ["", HOLD, '[gates.redact.treat]\nUS_SSN = "drop"'], ids=["passed", "held", "dropped"]
)
async def test_what_a_file_gives_away_is_never_stored_from_its_caption_or_any_name(world, slack, model, rules):
    upload = Upload("w2_536228731.txt", b"SSN: 536228731")
    async with world.running(rules):
        await slack.reply(await slack.say(Person(5, "Jo 536228731"), "a refund for 536228731", upload=upload))
        await world.settled()
        read = world.records()[0].envelope.render()
        assert b"536228731" not in world.on_disk()

    assert "a refund for [US_SSN_1]" in read
    assert 'user="Jo [US_SSN_1]"' in read
    assert not model.saw("536228731")


async def test_a_message_behind_an_unread_one_waits_for_its_findings(world, telegram, model):
    async with world.running():
        telegram.download_status = 500
        await telegram.say(AMY, "", upload=Upload("form.txt", b"SSN: 536228731"))
        await until(lambda: telegram.downloads)
        said = await telegram.say(AMY, "is 536228731 on the form?")
        await world.taken_in(2)
        telegram.download_status = 200
        await telegram.reply(said, "is [US_SSN_1] on the form?")
        assert b"536228731" not in world.on_disk()
