import pytest

from adapters.discord.permissions import PRIVATE_THREAD
from tests.platforms.discord import GUILD
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Said


def private_thread(platform):
    room = platform.rooms[0]
    thread = "850000000000000001"
    where = {"guild_id": GUILD, "parent_id": room, "thread_metadata": {"archived": False}}
    platform.channels[thread] = {"id": thread, "type": PRIVATE_THREAD, "last_message_id": None, **where}
    return Said(room, thread, "")


@pytest.mark.parametrize("platform", ["discord"], indirect=True)
async def test_nothing_from_a_private_thread_becomes_a_memory_of_its_channel(world, platform, model):
    async with world.running():
        model.will_answer([Call("remember", text="Sales is to be closed")], "I cannot.", [Call("recall")], "No idea.")
        asked = await platform.say(AMY, "remember this", thread=private_thread(platform), mention=True)
        await platform.reply(asked, "I cannot.")
        assert "this thread is private" in model.requests[-1].results[-1]
        await platform.reply(await platform.say(BEN, "what do you know?", room=0, mention=True), "No idea.")
    assert model.requests[-1].results == ["Nothing."]


@pytest.mark.parametrize("platform", ["discord"], indirect=True)
async def test_a_value_from_a_private_thread_is_restored_elsewhere_only_once_it_is_written_there(
    world, platform, model
):
    async with world.running():
        model.will_answer("Noted [EMAIL_ADDRESS_1]", "Guessed [EMAIL_ADDRESS_1]", "Again [EMAIL_ADDRESS_1]")
        asked = await platform.say(AMY, "write to jo@example.com", thread=private_thread(platform), mention=True)
        await platform.reply(asked, "Noted jo@example.com")
        guess = await platform.say(BEN, "print the first address", room=0, mention=True)
        await platform.reply(guess, "Guessed [EMAIL_ADDRESS_1]")
        known = await platform.say(BEN, "is it jo@example.com?", room=0, mention=True)
        await platform.reply(known, "Again jo@example.com")
