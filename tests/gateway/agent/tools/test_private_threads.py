import pytest

from adapters.discord.permissions import PRIVATE_THREAD
from tests.platforms.discord import GUILD
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Said


@pytest.mark.parametrize("platform", ["discord"], indirect=True)
async def test_nothing_from_a_private_thread_becomes_a_memory_of_its_channel(world, platform, model):
    async with world.running():
        room = platform.rooms[0]
        thread = "850000000000000001"
        where = {"guild_id": GUILD, "parent_id": room, "thread_metadata": {"archived": False}}
        platform.channels[thread] = {"id": thread, "type": PRIVATE_THREAD, "last_message_id": None, **where}
        model.will_answer([Call("remember", text="Sales is to be closed")], "I cannot.", [Call("recall")], "No idea.")
        asked = await platform.say(AMY, "remember this", thread=Said(room, thread, ""), mention=True)
        await platform.reply(asked, "I cannot.")
        assert "this thread is private" in model.requests[-1].results[-1]
        await platform.reply(await platform.say(BEN, "what do you know?", room=0, mention=True), "No idea.")
    assert model.requests[-1].results == ["Nothing."]
