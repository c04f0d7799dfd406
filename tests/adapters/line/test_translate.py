import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adapters import feed
from adapters.adapter import DownloadError, SetupError, WebhookRequest
from adapters.line.payloads import Content
from adapters.line.settings import LineSettings
from adapters.markup.document import Span
from adapters.message import Malformed
from tests.platforms.line import units
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Upload

# Computed by line-bot-sdk 3.27.0 with the stand-in's secret.
BODY = '{"destination":"U0","events":[],"note":"こんにちは 🎈"}'.encode()
SIGNATURE = "+nV18Ox452Abf5qv6N/uSlHF3vGGoE9KkYjwJijfFbs="


@pytest.mark.parametrize(
    ("body", "signature", "status"),
    [(BODY, SIGNATURE, 200), (BODY + b" ", SIGNATURE, 403), (BODY, "", 403), (BODY, "é\udcff", 403), (b"{", "x", 403)],
)
async def test_the_signature_is_the_one_that_the_sdk_computes(host, body, signature, status):
    request = WebhookRequest(url=host.webhook_url, headers={"x-line-signature": signature}, body=body)
    assert (await host.adapter.webhook(host, request)).status == status
    assert host.events == []


@pytest.mark.parametrize("key", ["channel_secret", "access_token"])
@pytest.mark.parametrize("value", ["", "  ", "two\nlines"])
def test_an_empty_or_broken_secret_is_refused(key, value):
    with pytest.raises(ValidationError, match="copy it again"):
        LineSettings(**{"channel_secret": "a", "access_token": "b", key: value})


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"events": 1}', b"\xff", b"[" * 100_000], ids=range(5))
async def test_a_signed_body_that_is_no_list_of_events_is_recorded(line, host, body):
    assert await line.post(body) == 200
    assert [type(event) for event in host.events] == [Malformed]


async def test_bad_events_do_not_take_their_neighbours_with_them(line, host):
    one, two = (line.event(AMY, {"type": "text", "text": text}) for text in ("one", "two"))
    timeless = line.event(AMY, {"type": "text", "text": "x"}) | {"timestamp": 10**30}
    climbing = line.event(AMY, {"type": "audio", "id": "../../info"})
    assert await line.deliver(one, timeless, climbing, two) == 200
    assert [getattr(event, "text", None) for event in host.events] == ["one", None, None, "two"]


async def test_half_an_emoji_does_not_lose_the_message(line, host):
    await line.say(AMY, "cut \ud83c here", room=0, mention=True)
    await line.say(AMY, "cut \ud83c here")
    assert [message.text for message in host.messages] == ["cut \ufffd here"] * 2


@given(name=st.text(min_size=1), rest=st.text())
def test_a_leading_mention_is_cut_by_utf16_units(name, rest):
    mention = {"mentionees": [{"index": 0, "length": units(f"@{name}"), "isSelf": True}]}
    content = Content.model_validate({"id": "1", "type": "text", "text": f"@{name} {rest}", "mention": mention})
    assert content.plain_text() == rest.lstrip()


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


async def test_a_chat_in_standby_is_left_to_its_owner(line, host):
    assert await line.deliver(line.event(AMY, {"type": "text", "text": "hi"}) | {"mode": "standby"}) == 200
    assert host.events == []


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ({"type": "sticker", "keywords": ["Happy", "Hi", "Wave", "Sun"]}, "[sticker: Happy, Hi, Wave]"),
        ({"type": "sticker", "text": "Thanks"}, "[sticker: no description] Thanks"),
        (
            {"type": "location", "address": "1 Park Rd", "latitude": 35.6, "longitude": 139},
            "[location: 1 Park Rd; 35.6, 139.0]",
        ),
    ],
)
async def test_stickers_and_locations_become_words(line, host, content, text):
    await line.deliver(line.event(AMY, content))
    assert [message.text for message in host.messages] == [text]


async def test_c6_a_reply_carries_the_text_it_quotes_unless_that_was_unsent(line, host):
    picnic = await line.say(BEN, "Picnic on Friday", room=0)
    await line.say(AMY, "still on?", room=0, reply_to=picnic)
    await line.delete(picnic)
    await line.say(AMY, "and now?", room=0, reply_to=picnic)
    _, before, after = host.messages
    assert [(quote.sender.name, quote.text) for quote in before.quotes] == [("Ben", "Picnic on Friday")]
    assert not before.mentioned
    assert after.quotes == ()


async def test_a_reply_to_the_bot_in_a_room_addresses_it(line, host):
    said = await line.say(AMY, "hi", room=1, mention=True)
    await host.adapter.send(host.messages[0].address, (Span("Hello"),), key="k", repeat=False)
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


async def test_an_event_that_could_not_be_stored_comes_first_without_a_redelivery(line, host):
    host.failing = True
    await line.say(AMY, "one")
    await until(lambda: not host.connected)
    assert len(line.unacknowledged) == 1
    host.failing = False
    await line.say(AMY, "two")
    assert [event.text for event in host.events] == ["one", "two"]
    await until(lambda: host.connected)


async def test_events_that_cannot_be_stored_do_not_pile_up(line, host, monkeypatch):
    monkeypatch.setattr(feed, "MAX_QUEUED_PER_CHAT", 2)
    host.failing = True
    for text in ("one", "two", "three"):
        await line.say(AMY, text)
    await until(lambda: not host.connected)
    host.failing = False
    await until(lambda: host.connected)
    assert [event.text for event in host.events] == ["one", "two"]


async def test_a_chat_whose_queue_is_full_leaves_room_for_others(line, host, monkeypatch):
    monkeypatch.setattr(feed, "MAX_QUEUED_PER_CHAT", 1)
    accept = host.accept
    host.accept = lambda event: anyio.sleep_forever() if event.text == "flood" else accept(event)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(line.say, AMY, "flood")
        await until(lambda: line.profile_requests)
        said = ((AMY, "too much"), (BEN, "may I?"))
        await line.deliver(*(line.event(person, {"type": "text", "text": text}) for person, text in said))
        assert [event.text for event in host.events] == ["may I?"]
        tasks.cancel_scope.cancel()


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr(feed, "CHECK_SECONDS", 0.01)


async def test_a_token_that_is_revoked_later_is_noticed(quick_checks, line, host):
    line.token = "another"
    await until(lambda: host.errors and not host.connected)
    assert isinstance(host.errors[0], SetupError)


@pytest.mark.parametrize(("name", "kind"), [("Memo.M4A", "audio"), ("scan.png", "image"), ("notes.pdf", "file")])
async def test_a_file_is_sorted_by_its_name(line, host, name, kind):
    await line.say(AMY, "", upload=Upload(name, b"data"))
    assert host.messages[0].attachments[0].kind == kind


async def test_content_that_is_not_ready_is_worth_another_try_and_unsent_content_is_not(line, host):
    said = await line.say(AMY, "", upload=Upload("a.m4a", b"sound", voice=True))
    [attachment] = host.messages[0].attachments
    line.download_status = 202
    with pytest.raises(DownloadError) as not_ready:
        await host.adapter.download(attachment, 100)
    line.download_status = 200
    assert await host.adapter.download(attachment, 100) == b"sound"
    await line.delete(said)
    with pytest.raises(DownloadError) as gone:
        await host.adapter.download(attachment, 100)
    assert (not_ready.value.passing, gone.value.passing) == (True, False)


async def test_external_content_is_never_fetched(line, host):
    provider = {"type": "external", "originalContentUrl": f"{line.url}/v2/bot/message/1/content"}
    await line.deliver(line.event(AMY, {"type": "audio", "contentProvider": provider}))
    with pytest.raises(DownloadError, match="not LINE's own"):
        await host.adapter.download(host.messages[0].attachments[0], 100)
    assert line.downloads == 0
