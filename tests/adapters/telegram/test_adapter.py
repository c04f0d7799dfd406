import traceback

import pytest

from adapters.adapter import Delivered, DownloadError, Refused, TooLargeError, Unknown
from adapters.markup.parse import parse
from adapters.message import Address
from adapters.telegram import api
from adapters.telegram.settings import TelegramSettings
from tests.adapters.contract import attachment_of, hear, send
from tests.platforms.platform import AMY, Fault, Said, Upload
from tests.platforms.telegram import ApiError, Telegram


async def send_markdown(host, message, markdown):
    return await host.adapter.send(message.address, parse(markdown), key="", repeat=False)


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


@pytest.mark.parametrize(
    ("status", "description", "kind", "words"),
    [
        (400, "Bad Request: message thread not found", Refused, "the topic was deleted"),
        (400, "Bad Request: something about plum", Refused, "bad request"),
        (502, None, Unknown, "not one of the Bot API's"),
    ],
)
async def test_other_failures_are_not_resent_and_are_put_in_our_words(telegram, host, status, description, kind, words):
    _, message = await hear(telegram, host, "hi")
    telegram.errors["sendMessage"].append(ApiError(status, description))
    outcome = await send_markdown(host, message, "**plum**")

    assert (type(outcome), len(telegram.calls["sendMessage"])) == (kind, 1)
    assert words in outcome.reason
    assert "plum" not in outcome.reason


async def test_a_revoked_token_does_not_give_up_the_reply(telegram, host):
    _, message = await hear(telegram, host, "hi")
    telegram.errors["sendMessage"].append(ApiError(401, "Unauthorized"))
    assert (await send(host, message, "hello")).retry_after == 0


async def test_a_send_that_could_not_connect_certainly_did_not_arrive():
    async with Telegram() as telegram:
        adapter = TelegramSettings(**telegram.settings()).build()
    outcome = await adapter.send(Address(channel="telegram", chat_id="1"), parse("hi"), key="", repeat=False)
    await adapter.close()

    assert (type(outcome), outcome.retry_after) == (Refused, 0)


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


@pytest.mark.parametrize("declared", [True, False])
async def test_c16_a_voice_note_past_20_mb_is_too_large_for_good(telegram, host, declared):
    if not declared:
        telegram.errors["getFile"].append(ApiError(400, "Bad Request: file is too big"))
    upload = Upload("a.ogg", b"OggS", "audio/ogg", voice=True, declared_size=31_000_000 if declared else None)
    attachment = await attachment_of(telegram, host, upload)

    with pytest.raises(TooLargeError, match="20 MB") as raised:
        await host.adapter.download(attachment, 100_000_000)
    assert not raised.value.passing
    assert len(telegram.calls["getFile"]) == (0 if declared else 1)
    await hear(telegram, host, "hello")


async def test_c28_a_timed_out_send_and_failed_downloads_name_the_call_but_not_the_token(
    telegram, host, monkeypatch, caplog
):
    caplog.set_level("DEBUG")
    await telegram.say(AMY, "hi", upload=Upload("a.ogg", b"OggS", "audio/ogg", voice=True))
    message = await host.message()
    telegram.download_status = 500
    telegram.errors["getFile"].append(ApiError(500, "Internal Server Error"))
    shown = []
    for _ in ("getFile fails", "the file fails"):
        with pytest.raises(DownloadError) as raised:
            await host.adapter.download(message.attachments[0], 1000)
        assert raised.value.passing
        shown += traceback.format_exception(raised.value)
    monkeypatch.setattr(api, "CALL_SECONDS", 0.05)
    telegram.faults.append(Fault("hang"))
    outcome = await send(host, message, "hello")

    assert outcome == Unknown("sendMessage failed: Telegram did not answer (TimeoutError)")
    assert "getFile failed" in "".join(shown)
    assert "not-a-real-token" not in "".join(shown) + caplog.text
