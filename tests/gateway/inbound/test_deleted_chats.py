"""A thread or a channel that is deleted on its platform is erased here too."""

from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN


def stored_texts(world):
    return sorted(record.envelope.message.text for record in world.records() if record.envelope)


@on("deletions", "threads", "socket")
async def test_a_deleted_channel_takes_its_messages_along(world, platform):
    async with world.running():
        for room, text in enumerate(("plums", "pears")):
            said = await platform.say(AMY, text, room=room, mention=True)
            await platform.reply(said)
        await world.settled()
        await platform.delete_room(said)
        await until(lambda: stored_texts(world) == ["plums"])


async def test_a_deleted_thread_takes_its_messages_along_and_leaves_the_channels(world):
    discord = await world.add("discord")
    async with world.running():
        root = await discord.say(BEN, "plums", room=0, mention=True)
        await discord.reply(root)
        said = await discord.say(AMY, "pears", thread=root, mention=True)
        await discord.reply(said)
        await world.settled()
        assert stored_texts(world) == ["pears", "plums"]
        await discord.delete_thread(said)
        await until(lambda: stored_texts(world) == ["plums"])
