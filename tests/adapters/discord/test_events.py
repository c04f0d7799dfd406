import anyio

from adapters.discord import events
from adapters.message import ChatDeletion, Deletion, Edit
from tests.adapters.contract import first
from tests.platforms.discord import GUILD
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN


async def test_a_first_dm_that_could_not_be_stored_is_fetched_again(discord, host):
    host.failing = True
    await discord.say(AMY, "first")
    await until(lambda: host.errors)
    host.failing = False
    await discord.say(AMY, "second")

    await host.message("second")
    assert [each.text for each in host.messages] == ["first", "second"]
    assert isinstance(host.errors[0], OSError)


async def test_what_waits_behind_a_failure_does_not_overtake_it(discord, host):
    accept = host.accept
    failing = anyio.Event()

    async def fail_once(event):
        if event.text == "first" and not host.errors:
            await failing.wait()
            raise OSError("no space left on device")
        await accept(event)

    host.accept = fail_once
    for person, text in ((AMY, "first"), (AMY, "second"), (BEN, "elsewhere")):
        await discord.say(person, text)
    await host.message("elsewhere")
    failing.set()

    await until(lambda: len(host.messages) == 3)
    assert [each.text for each in host.messages] == ["elsewhere", "first", "second"]


async def test_a_backlog_holds_the_cursor_and_past_its_limit_is_left_to_the_history(discord, host, monkeypatch):
    monkeypatch.setattr(events, "LATE_SECONDS", 0)
    monkeypatch.setattr(events, "MAX_WAITING_EVENTS", 3)
    accept = host.accept
    storing = anyio.Event()

    async def slowly(event):
        if not event.address.direct:
            await storing.wait()
        await accept(event)

    host.accept = slowly
    await discord.say(AMY, "0", room=0)
    await discord.say(BEN, "elsewhere")
    await until(lambda: host.catching_up)
    for text in "1234":
        await discord.say(AMY, text, room=0)
    await until(lambda: not host.connected)
    monkeypatch.undo()
    storing.set()

    await until(lambda: host.connected and not host.catching_up)
    assert [each.text for each in host.messages] == ["elsewhere", *"01234"]


async def test_a_link_preview_is_not_an_edit_even_after_a_real_one(discord, host):
    said = await discord.say(AMY, "https://example.com")
    await discord.update(said, embeds=[{"type": "link"}])
    await discord.edit(said, "https://example.org")
    await discord.update(said, embeds=[{"type": "article"}])
    await discord.say(AMY, "done")
    await host.message("done")

    assert [each.message.text for each in host.events if isinstance(each, Edit)] == ["https://example.org"]


async def test_a_purge_deletes_each_message(discord, host):
    purge = {"ids": ["5", "6"], "channel_id": discord.rooms[0], "guild_id": GUILD}
    await discord.gateway.dispatch("MESSAGE_DELETE_BULK", purge)

    await until(lambda: len(host.events) == 2)
    assert host.events == [Deletion(channel="discord", key="5"), Deletion(channel="discord", key="6")]


async def test_a_deleted_thread_is_reported_under_the_address_of_its_messages(discord, host):
    said = await discord.say(AMY, "in a thread", thread=await discord.say(BEN, "root", room=0))
    address = (await host.message("in a thread")).address
    await discord.delete_thread(said)

    expected = ChatDeletion(channel="discord", chat_id=address.chat_id, thread_id=address.thread_id)
    assert (await first(host, ChatDeletion), host.errors) == (expected, [])
