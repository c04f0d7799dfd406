from adapters.markup.parse import parse
from adapters.message import Deletion
from tests.adapters.posting import post_part
from tests.platforms.discord import BOT_ROLE, FORUM
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, ROBOT, Upload


async def test_c9_other_bots_and_webhooks_are_marked_and_our_own_posts_are_never_offered(discord, host):
    await discord.say(AMY, "start", room=0, mention=True)
    address = (await host.message("start")).address
    sent = await post_part(host.adapter, address, parse("ours"), key="one", repeat=False)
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


async def test_a_link_preview_is_read_only_where_a_reply_points_at_it(discord, host):
    alert = {"type": "rich", "title": "Disk full", "fields": [{"name": "host", "value": "db1"}]}
    said = await discord.say(ROBOT, "", room=0, embeds=[alert, {"type": "link", "title": "A page"}])
    await discord.say(AMY, "why?", mention=True, reply_to=said)

    assert [each.text for each in (await host.message("why?")).quotes] == ["Disk full\nhost: db1\nA page"]
    assert host.messages[0].text == "Disk full\nhost: db1"


async def test_polls_components_and_stickers_keep_their_structure(discord, host):
    answers = [{"answer_id": n, "poll_media": {"text": text}} for n, text in enumerate(["Soup", "Rice"], 1)]
    poll = {"question": {"text": "Lunch?"}, "answers": answers}
    button = {"type": 2, "style": 5, "label": "Logs", "url": "https://example.com/7"}
    section = {"type": 9, "components": [{"type": 10, "content": "Build 7 failed"}], "accessory": button}
    await discord.say(AMY, "", poll=poll)
    await discord.say(
        AMY, "", poll=poll | {"results": {"is_finalized": True, "answer_counts": [{"id": 2, "count": 3}]}}
    )
    await discord.say(AMY, "", components=[{"type": 17, "components": [section, {"type": 14}]}])
    await discord.say(AMY, "", sticker_items=[{"id": "1", "name": "wave", "format_type": 1}])
    await host.message("wave")

    assert [each.text for each in host.messages] == [
        "[poll] Lunch?\n- Soup\n- Rice",
        "[closed poll] Lunch?\n- Soup (votes: 0)\n- Rice (votes: 3)",
        "Build 7 failed\n[button: Logs (https://example.com/7)]",
        "[sticker: wave]",
    ]


async def test_a_message_tells_whom_it_mentions_and_brings_the_file_that_it_replies_to(discord, host):
    ben = discord.user(BEN)
    said = await discord.say(AMY, f"<@{ben['id']}> lunch?", room=0, mentions=[ben], upload=Upload("a.txt", b"plums"))
    await discord.say(BEN, "sum it up", mention=True, reply_to=said)
    reply = await host.message("sum it up")
    first = host.messages[0]

    assert [(each.id, each.name) for each in first.mentions] == [(ben["id"], "Ben")]
    assert (first.text, first.to_someone_else, first.chat_name) == ("@Ben lunch?", True, "room-0")
    assert (reply.mentions, reply.to_someone_else, reply.quotes[0].key) == ((), False, first.key)
    assert await host.adapter.download(reply.quotes[0].attachments[0], 100) == b"plums"
