import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.line.payloads import Content
from tests.platforms.line import units
from tests.platforms.platform import AMY, Upload


async def test_half_an_emoji_does_not_lose_the_message(line, host):
    await line.say(AMY, "cut \ud83c here", room=0, mention=True)
    await line.say(AMY, "cut \ud83c here")
    assert [message.text for message in host.messages] == ["cut \ufffd here"] * 2


@given(name=st.text(min_size=1), rest=st.text())
def test_a_leading_mention_is_cut_by_utf16_units(name, rest):
    mention = {"mentionees": [{"index": 0, "length": units(f"@{name}"), "isSelf": True}]}
    content = Content.model_validate({"id": "1", "type": "text", "text": f"@{name} {rest}", "mention": mention})
    assert content.plain_text() == rest.lstrip()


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


@pytest.mark.parametrize(("name", "kind"), [("Memo.M4A", "audio"), ("scan.png", "image"), ("notes.pdf", "file")])
async def test_a_file_is_sorted_by_its_name(line, host, name, kind):
    await line.say(AMY, "", upload=Upload(name, b"data"))
    assert host.messages[0].attachments[0].kind == kind
