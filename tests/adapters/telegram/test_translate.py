import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.message import Malformed, Message
from adapters.telegram.payloads import Party, Post
from adapters.telegram.translate import Translator
from tests.platforms.telegram import BOT, HANDLE, units

AMY = {"id": 7, "first_name": "Amy", "last_name": "Lee"}

BEN = {"id": 8, "first_name": "Ben"}

FILE = {"file_id": "f", "file_size": 9}


def post(**fields):
    return {"message_id": 3, "date": 1_800_000_000, "chat": {"id": -100, "type": "supergroup"}, "from": AMY} | fields


def read(bot=BOT, update_id=1, **fields):
    return Translator(Party(**bot), {"help", "new"}).event({"update_id": update_id, "message": post(**fields)})


def entity(kind, text, part, **more):
    return {"type": kind, "offset": units(text[: text.index(part)]), "length": units(part), **more}


@pytest.mark.parametrize(
    ("text", "kind", "part", "expected", "mentioned"),
    [
        ("@gatehouse_BOT, hi", "mention", "@gatehouse_BOT", "hi", True),
        (f"🎈🎈 ask {HANDLE} now", "mention", HANDLE, f"🎈🎈 ask {HANDLE} now", True),
        (HANDLE, "mention", HANDLE, "", True),
        (f"{HANDLE}2 hi", "mention", f"{HANDLE}2", f"{HANDLE}2 hi", False),
        (f"{HANDLE} is its name", "code", HANDLE, f"{HANDLE} is its name", False),
        (f"/new{HANDLE} topic", "bot_command", f"/new{HANDLE}", "/new topic", True),
        (f"{HANDLE} /new", "mention", HANDLE, "/new", True),
        ("/new", "bot_command", "/new", "/new", True),
        ("/new@other_bot", "bot_command", "/new@other_bot", "/new@other_bot", False),
        ("/roll", "bot_command", "/roll", "/roll", False),
    ],
)
def test_mentions_and_commands(text, kind, part, expected, mentioned):
    message = read(text=text, entities=[entity(kind, text, part)])
    assert (message.text, message.mentioned) == (expected, mentioned)


def test_a_mention_by_name_counts():
    text = "Gatehouse: hi"
    message = read(text=text, entities=[entity("text_mention", text, "Gatehouse", user=BOT)])
    assert (message.text, message.mentioned) == ("hi", True)


def test_another_bots_command_is_not_ours_even_in_a_reply_to_us():
    assert not read(text="/new@other_bot", reply_to_message=post(text="hi", **{"from": BOT})).mentioned


def test_the_start_button_asks_for_help():
    assert read(text="/start", chat={"id": 7, "type": "private"}).text == "/help"


def test_the_creation_of_a_topic_is_no_reply_even_if_the_bot_created_it():
    created = post(forum_topic_created={"name": "Plans"}, **{"from": BOT})
    message = read(text="hi", is_topic_message=True, message_thread_id=42, reply_to_message=created)
    assert (message.mentioned, message.quotes, message.address.thread_id) == (False, (), "42")


def test_whoever_writes_as_a_chat_is_that_chat_and_not_the_placeholder_user():
    placeholder = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    sender = read(
        text="hi", sender_chat={"id": -55, "type": "channel", "title": "News"}, **{"from": placeholder}
    ).sender
    assert (sender.id, sender.name, sender.external, sender.is_bot) == ("-55", "News", True, False)


def test_keys_differ_between_bots_chats_and_messages_without_an_id():
    messages = [
        read(text="a"),
        read(BOT | {"id": 1}, text="a"),
        read(text="a", chat={"id": -200, "type": "group"}),
        read(text="a", message_id=0, update_id=1),
        read(text="a", message_id=0, update_id=2),
    ]
    assert len({message.key for message in messages}) == 5


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"reply_to_message": post(text="all of it", **{"from": BEN})}, ("reply", "Ben", "all of it")),
        ({"reply_to_message": post(text="all of it"), "quote": {"text": "of"}}, ("reply", "Amy Lee", "of")),
        ({"reply_to_message": post(photo=[FILE])}, ("reply", "Amy Lee", "")),
        ({"external_reply": {"origin": {"sender_user": BEN}}, "quote": {"text": "far"}}, ("reply", "Ben", "far")),
        ({"forward_origin": {"sender_user_name": "Someone"}}, ("forward", "Someone", "this")),
        ({"forward_origin": {"chat": {"id": -5, "type": "channel", "title": "News"}}}, ("forward", "News", "this")),
    ],
)
def test_c6_replies_and_forwards_become_quotes(fields, expected):
    assert [(quote.kind, quote.sender.name, quote.text) for quote in read(text="this", **fields).quotes] == [expected]


def test_a_forwarded_command_is_only_a_quote():
    message = read(text=f"/new{HANDLE}", forward_origin={"sender_user": BEN})
    assert (message.text, message.mentioned, message.sender.id) == ("", False, "7")


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"voice": FILE}, "audio"),
        ({"audio": FILE}, "audio"),
        ({"video_note": FILE}, "audio"),
        ({"document": FILE | {"mime_type": "audio/mpeg"}}, "audio"),
        ({"document": FILE | {"mime_type": "image/png"}}, "image"),
        ({"photo": [{"file_id": "small"}, FILE]}, "image"),
        ({"document": FILE}, "file"),
        ({"video": FILE | {"mime_type": "video/mp4"}}, "audio"),
    ],
)
def test_attachments(fields, kind):
    message = read(caption="look", **fields)
    assert message.text == "look"
    assert [(each.kind, each.size, each.reference) for each in message.attachments] == [(kind, 9, {"file_id": "f"})]


@pytest.mark.parametrize(
    "fields",
    [{"new_chat_members": [BEN]}, {"hologram": {}}, {"text": "hi", "direct_messages_topic": {"topic_id": 1}}],
)
def test_what_says_nothing_to_the_bot_is_skipped(fields):
    assert read(**fields) is None


NAMES = st.sampled_from([*Post.model_fields, "from", "sticker", "poll", "contact", "blocks", "url", "label", "id"])

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, JSON, max_size=2))
def test_no_update_raises(fields):
    assert isinstance(read(**({"text": "hi"} | fields)), Message | Malformed | None)


def test_half_an_emoji_is_read_past_and_endless_nesting_is_malformed():
    link = {"type": "text_link", "offset": 2, "length": 4, "url": "https://example.com"}
    assert read(text="\ud83c here", entities=[link]).text == "\ufffd here (https://example.com)"
    nested = "deep"
    for _ in range(900):
        nested = {"text": nested}
    assert isinstance(read(rich_message=nested), Malformed)
