import pytest

from gateway.runtime.erasure import erase_user
from tests.gateway.agent.tools.asking import result_of
from tests.gateway.store.rows import contents
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN


def holds(world, text):
    return text in repr(contents(world.data, world.database))


@on_both_databases
async def test_what_was_read_in_a_chat_goes_with_the_message_its_author_or_its_chat(world, slack):
    slack.membership.join("CROOM0", AMY)

    async def forget(_):
        await world.store.run(lambda tx: erase_user(tx, "slack", slack.user_id(BEN)))

    async with world.running():
        ways = [slack.delete, lambda said: slack.edit(said, "something else"), slack.delete_room, forget]
        for number, take_back in enumerate(ways):
            slack.membership.join("CROOM0")
            said = await slack.say(BEN, word := f"ORCHID{number}", room=0)
            assert word in await result_of(world, slack, AMY, Call("read_chat", chat="CROOM0"))
            assert holds(world, word)
            await take_back(said)
            await until(lambda word=word: not holds(world, word))
        assert len([each for each in world.records() if each.sender.id == slack.user_id(AMY)]) == len(ways)


@pytest.mark.parametrize("name", ["slack", "discord"])
async def test_a_message_that_was_only_quoted_goes_when_it_is_deleted(world, model, name):
    platform = await world.add(name)
    async with world.running():
        root = await platform.say(BEN, "Plans", room=0)
        said = await platform.say(BEN, "We buy ORCHID", thread=root)
        model.will_answer("Noted.")
        await platform.reply(await platform.say(AMY, "thoughts on TULIP?", thread=root, mention=True), "Noted.")
        await world.settled()
        assert holds(world, "ORCHID")
        await platform.delete(said)
        await until(lambda: not holds(world, "ORCHID"))
        await platform.say(AMY, "and now?", thread=root, mention=True)
        later = (await model.asked("and now?")).everything
        assert ("ORCHID" in later, "TULIP" in later, "Noted." in later) == (False, True, True)
