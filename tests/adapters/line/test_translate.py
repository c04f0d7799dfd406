import anyio

from adapters.line.translate import FORGOTTEN_QUOTE
from adapters.markup.document import Span
from tests.adapters.posting import post_part
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN


async def test_only_the_bots_own_mention_counts(line, host):
    everyone = {"type": "all", "index": 0, "length": 4}
    bot = {"type": "user", "index": 5, "length": 4, "isSelf": True}
    for mentionees in ([everyone], [everyone, bot]):
        content = {"type": "text", "text": "@All @Bot hi", "mention": {"mentionees": mentionees}}
        await line.deliver(line.event(AMY, content, room=0))
    assert [(each.text, each.mentioned) for each in host.messages] == [("@All @Bot hi", False), ("@All @Bot hi", True)]


async def test_a_group_message_without_a_user_id_is_anonymous(line, host):
    event = line.event(AMY, {"type": "text", "text": "hi"}, room=0)
    del event["source"]["userId"]
    await line.deliver(event)
    [message] = host.messages
    assert message.sender.external
    assert message.sender.id != line.user_id(AMY)
    assert line.profile_requests == []


async def test_c6_a_reply_carries_the_text_it_quotes_unless_that_was_unsent(line, host):
    picnic = await line.say(BEN, "Picnic on Friday", room=0)
    await line.say(AMY, "still on?", room=0, reply_to=picnic)
    await line.delete(picnic)
    await line.say(AMY, "and now?", room=0, reply_to=picnic)
    _, before, after = host.messages
    assert [(quote.sender.name, quote.text) for quote in before.quotes] == [("Ben", "Picnic on Friday")]
    assert not before.mentioned
    assert [quote.text for quote in after.quotes] == [FORGOTTEN_QUOTE]


async def test_a_reply_to_the_bot_in_a_room_addresses_it(line, host):
    said = await line.say(AMY, "hi", room=1, mention=True)
    await post_part(host.adapter, host.messages[0].address, (Span("Hello"),), key="k", repeat=False)
    await line.say(AMY, "thanks", room=1, reply_to=await line.reply(said))
    assert host.messages[1].mentioned
    assert host.messages[1].quotes[0].sender.is_bot


async def test_a_name_is_asked_for_once_and_where_the_person_is(line, host):
    said = await line.say(AMY, "one", room=1)
    await line.say(AMY, "two")
    assert [message.sender.name for message in host.messages] == ["Amy", "Amy"]
    assert line.profile_requests == [f"/v2/bot/room/{said.chat}/member/{line.user_id(AMY)}"]


async def test_a_name_that_never_comes_neither_loses_nor_reorders_messages(line, host):
    await line.say(BEN, "one", room=0)
    line.profiles_hang = True
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: line.say(AMY, "two", room=0))
        await until(lambda: len(line.profile_requests) == 2)
        await line.say(BEN, "three", room=0)
    assert [(each.sender.name, each.text) for each in host.messages] == [("Ben", "one"), ("", "two"), ("Ben", "three")]
