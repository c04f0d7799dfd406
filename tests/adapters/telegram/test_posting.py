from adapters.adapter import Delivered, Refused
from adapters.markup.parse import parse
from tests.adapters.contract import hear, send
from tests.adapters.posting import post_part
from tests.platforms.platform import Fault, Said


async def send_markdown(host, message, markdown):
    return await post_part(host.adapter, message.address, parse(markdown), key="", repeat=False)


async def test_c5_an_answer_lands_in_its_topic_and_one_to_general_has_no_thread(telegram, host):
    topic = Said("-1001000000000", "42", "42")
    _, in_topic = await hear(telegram, host, "first", room=0, thread=topic, mention=True)
    _, in_general = await hear(telegram, host, "second", room=0, mention=True, message_thread_id=907)
    await host.adapter.show_typing(in_topic, True)
    for message in (in_topic, in_topic, in_general):
        await send(host, message, "part")

    sent = [(post.chat, post.raw.get("message_thread_id")) for post in telegram.posts]
    assert sent == [(topic.chat, "42"), (topic.chat, "42"), (topic.chat, None)]
    assert telegram.calls["sendChatAction"][0]["message_thread_id"] == "42"


async def test_sends_and_edits_are_formatted_and_have_no_previews(telegram, host):
    _, message = await hear(telegram, host, "hi")
    draft = await send_markdown(host, message, "**see** https://example.com")
    await host.adapter.edit(message.address, draft.message_id, parse("**see** https://example.org"))

    for [call] in (telegram.calls["sendMessage"], telegram.calls["editMessageText"]):
        assert call["link_preview_options"] == {"is_disabled": True}
        assert {"type": "bold", "offset": 0, "length": 3} in call["entities"]


async def test_c8_refused_formatting_is_sent_once_more_as_plain_text_with_its_links(telegram, host):
    _, message = await hear(telegram, host, "hi")
    telegram.faults.append(Fault("entities"))

    assert isinstance(await send_markdown(host, message, "**a < b**, [menu](https://example.com/m)"), Delivered)
    [post] = telegram.posts
    assert (post.text, len(telegram.attempts)) == ("a < b, menu (https://example.com/m)", 2)
    assert "entities" not in post.raw
    assert post.raw["link_preview_options"] == {"is_disabled": True}


async def test_an_answer_follows_a_group_that_became_a_supergroup(telegram, host):
    said, message = await hear(telegram, host, "hi", room=0, mention=True)
    before = await send(host, message, "before")
    telegram.migrated[said.chat] = -1009
    after = await send(host, message, "draft")
    await host.adapter.edit(message.address, after.message_id, parse("after"))

    # In the supergroup the old id would name some other message.
    assert isinstance(await host.adapter.delete(message.address, before.message_id), Refused)
    assert [(post.chat, post.text) for post in telegram.posts] == [(said.chat, "before"), ("-1009", "after")]


async def test_deleting_twice_is_no_failure(telegram, host):
    _, message = await hear(telegram, host, "hi")
    sent = await send(host, message, "draft")
    assert [await host.adapter.delete(message.address, sent.message_id) for _ in range(2)] == [sent, sent]
