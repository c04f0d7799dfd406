import pytest

from adapters.discord import adapter
from adapters.markup.parse import parse
from adapters.message import Deletion, Edit
from tests.platforms.discord import BOT_ROLE, FORUM, GUILD
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, ROBOT, Upload


async def test_c9_other_bots_and_webhooks_are_marked_and_our_own_posts_are_never_offered(discord, host):
    await discord.say(AMY, "start", room=0, mention=True)
    address = (await host.message("start")).address
    sent = await host.adapter.send(address, parse("ours"), key="one", repeat=False)
    await host.adapter.edit(address, sent.message_id, parse("ours, edited"))
    await discord.say(ROBOT, "noted, thanks", room=0, mention=True)
    await discord.say(BEN, "build passed", room=0, webhook_id="77")
    await host.message("build passed")

    assert [(event.text, event.sender.is_bot) for event in host.events] == [
        ("start", False),
        ("noted, thanks", True),
        ("build passed", True),
    ]


async def test_the_bots_own_role_counts_as_a_mention_but_other_roles_and_everyone_do_not(discord, host):
    await discord.say(AMY, f"<@&{BOT_ROLE}> one", room=0, mention_roles=[BOT_ROLE])
    await discord.say(AMY, "<@&5> two", room=0, mention_roles=["5"])
    await discord.say(AMY, "@everyone three", room=0, mention_everyone=True)
    await host.message("three")

    assert [(each.text, each.mentioned) for each in host.messages] == [
        ("one", True),
        ("@role-5 two", False),
        ("@everyone three", False),
    ]


async def test_names_and_roles_come_from_the_server(discord, host):
    discord.roles[discord.user_id(AMY)] = ["11", "12"]
    text = f"<@{discord.user_id(BEN)}> see <#{discord.rooms[1]}>"
    await discord.say(AMY, text, room=0, mentions=[discord.user(BEN)])

    message = await host.message()
    assert (message.text, message.sender.groups) == ("@Ben see #room-1", {"11", "12"})


async def test_a_forum_post_is_a_thread_of_the_forum_and_keeps_its_title(discord, host):
    post = await discord.post_in_forum(AMY, "Printer is down", "since Monday")
    await discord.say(BEN, "any news?", thread=post, mention=True)

    question = await host.message("any news?")
    assert host.messages[0].text == "Printer is down\nsince Monday"
    assert {(each.address.chat_id, each.address.thread_id) for each in host.messages} == {(FORUM, post.id)}
    assert [each.text for each in await host.adapter.earlier(question, 5)] == ["Printer is down\nsince Monday"]


async def test_earlier_gives_the_threads_root_and_its_latest_messages(discord, host):
    root = await discord.say(BEN, "root", room=0)
    for text in ("a", "b", "c", "question", "later"):
        await discord.say(AMY, text, thread=root)
    question = await host.message("question")

    for limit, texts in {1: ["root"], 3: ["root", "b", "c"], 500: ["root", "a", "b", "c"]}.items():
        quotes = await host.adapter.earlier(question, limit)
        assert ([each.text for each in quotes], quotes[0].left_out) == (texts, 4 - len(texts))


@pytest.mark.parametrize(("pages", "left_out"), [(5, 5), (2, 2)])
async def test_a_long_thread_is_counted_as_far_as_it_is_read(discord, host, monkeypatch, pages, left_out):
    monkeypatch.setattr(adapter, "PAGE", 2)
    monkeypatch.setattr(adapter, "MAX_THREAD_PAGES", pages)
    root = await discord.say(BEN, "root", room=0)
    for text in (*"abcdefg", "question"):
        await discord.say(AMY, text, thread=root)

    quotes = await host.adapter.earlier(await host.message("question"), 3)
    assert ([each.text for each in quotes], quotes[0].left_out) == (["root", "f", "g"], left_out)


async def test_an_edit_that_leaves_nothing_to_read_is_a_deletion(discord, host):
    said = await discord.say(AMY, "words beside a sticker")
    await discord.edit(said, "")

    await until(lambda: len(host.events) == 2)
    assert host.events[1] == Deletion(channel="discord", key=said.id)


async def test_a_forward_is_a_quote_and_its_files_can_be_fetched(discord, host):
    forwarded = {"content": "Picnic on Friday", "attachments": [discord.attach(Upload("list.txt", b"plums"))]}
    await discord.say(AMY, "", message_snapshots=[{"message": forwarded}])

    message = await host.message()
    assert [(each.kind, each.text) for each in message.quotes] == [("forward", "Picnic on Friday")]
    assert await host.adapter.download(message.attachments[0], 100) == b"plums"


async def test_a_reply_quotes_an_apps_embed_but_no_link_preview(discord, host):
    alert = {"type": "rich", "title": "Disk full", "fields": [{"name": "host", "value": "db1"}]}
    said = await discord.say(ROBOT, "", room=0, embeds=[alert, {"type": "link", "title": "A page"}])
    await discord.say(AMY, "why?", mention=True, reply_to=said)

    assert [each.text for each in (await host.message("why?")).quotes] == ["Disk full\nhost: db1"]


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


async def test_a_voice_message_is_fetched_after_its_url_has_expired_and_without_the_token(discord, host):
    await discord.say(AMY, "", upload=Upload("voice-message.ogg", b"OggS", "audio/ogg", voice=True))
    [note] = (await host.message()).attachments
    discord.signature = "second"

    assert (note.kind, await host.adapter.download(note, 100)) == ("audio", b"OggS")
    assert ["Authorization" in headers for headers in discord.download_headers] == [False]
