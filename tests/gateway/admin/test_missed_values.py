import anyio

from gateway.admin.missed_values import erase_value
from tests.gateway.store.rows import stored
from tests.platforms.platform import AMY, Upload


async def test_a_value_is_erased_from_the_part_of_a_long_file_that_only_tools_reach(world, slack):
    text = "The parties agree to what is written here.\n" * 50 + "The project is called Zebrafinch."
    async with world.running("gates.size.max_characters = 500"):
        await slack.reply(await slack.say(AMY, "keep this", upload=Upload("contract.txt", text.encode())))
        await world.settled()
    assert not world.model.saw("Zebrafinch")
    assert b"Zebrafinch" in stored(world)

    def erase():
        with world.open_store() as store:
            return erase_value(store, "zebrafinch")

    assert len((await anyio.to_thread.run_sync(erase)).digests) == 1
    assert b"Zebrafinch" not in stored(world)
