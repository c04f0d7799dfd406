"""How an answer refers to its question and to people, on the platforms where the adapter sees to that."""

from dataclasses import replace

import pytest

from adapters.adapter import ApprovalRequest, Outgoing, Refused
from adapters.markup.document import Span
from adapters.message import Continuation
from tests.adapters.contract import FAKES, hear, send
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN

on_discord_and_telegram = pytest.mark.parametrize("connected", ["discord", "telegram"], indirect=True)


@pytest.fixture
async def connected(request):
    async with FAKES[request.param]() as platform, running(platform) as host:
        yield platform, host


def outgoing(address, text, **how):
    return Outgoing(address=address, part=(Span(text),), key=f"00000000-0000-4000-8000-{len(text):012d}", **how)


def replied_to(post):
    reference = post.raw.get("message_reference") or post.raw.get("reply_parameters")
    return reference and str(reference["message_id"])


@on_discord_and_telegram
async def test_only_the_first_part_of_an_answer_in_a_group_is_a_reply(connected):
    platform, host = connected
    said, question = await hear(platform, host, "when?", room=0, mention=True)
    await hear(platform, host, "other talk", BEN, room=0)
    _, direct = await hear(platform, host, "in private")
    later = replace(question.address, route=question.address.lasting_route)
    await host.adapter.post(outgoing(question.address, "first"))
    await host.adapter.post(outgoing(question.address, "second", first=False))
    await host.adapter.post(outgoing(later, "a reminder"))
    await host.adapter.post(outgoing(direct.address, "a DM"))

    assert [replied_to(post) for post in platform.posts] == [said.id, None, None, None]


@on_discord_and_telegram
async def test_an_edit_takes_a_requests_buttons_away(connected):
    platform, host = connected
    _, question = await hear(platform, host, "tidy up")
    request = ApprovalRequest(code="abcde", tool="delete_file", preview="{}")
    sent = await host.adapter.post(outgoing(question.address, "May I?", approval=request))
    assert platform.posts[0].buttons == ["Approve", "Deny"]

    await host.adapter.replace(sent.message_id, outgoing(question.address, "Ben approved it."))
    assert (platform.posts[0].text, platform.posts[0].buttons) == ("Ben approved it.", [])


@on_discord_and_telegram
async def test_a_person_can_be_notified_and_written_to(connected):
    platform, host = connected
    said, _ = await hear(platform, host, "hello", BEN)
    ben = platform.user_id(BEN)
    address = await host.adapter.direct_address(ben)
    answer = Outgoing(address=address, part=(Span("@Ben", mention=ben), Span(" hi")), key="a", kind="answer")
    sent = await host.adapter.post(answer)

    [post] = platform.posts_in(said)
    if platform.name == "discord":
        assert (post.raw["content"], post.raw["allowed_mentions"]) == (f"<@{ben}> hi", {"parse": [], "users": [ben]})
    else:
        assert post.raw["entities"] == [{"type": "text_link", "offset": 0, "length": 4, "url": f"tg://user?id={ben}"}]
    assert isinstance(await host.adapter.replace(sent.message_id, answer), Refused)
    assert await host.adapter.direct_address("not an id") is None


@on_discord_and_telegram
async def test_a_burst_meets_the_rate_limit_and_is_told_how_long_to_wait(connected):
    platform, host = connected
    _, question = await hear(platform, host, "count")
    platform.enforces_rates = True
    platform.rate_clock = lambda: 0
    outcomes = [await send(host, question, str(number)) for number in range(6)]

    assert 0 < outcomes[-1].retry_after <= 5
    assert len(platform.posts) == 6 - platform.limited


@pytest.mark.parametrize("connected", ["telegram"], indirect=True)
async def test_typing_names_a_forums_general_topic_and_a_send_does_not(connected):
    telegram, host = connected
    forum = {"id": -1001000000000, "type": "supergroup", "is_forum": True}
    _, question = await hear(telegram, host, "hello", room=0, mention=True, chat=forum)
    await host.adapter.show_typing(question, True)
    await send(host, question, "hi")

    assert telegram.calls["sendChatAction"][0]["message_thread_id"] == "1"
    assert "message_thread_id" not in telegram.posts[0].raw


@pytest.mark.parametrize("connected", ["line"], indirect=True)
async def test_five_parts_share_lines_reply_token(connected):
    line, host = connected
    said, question = await hear(line, host, "tell me all")
    quota = line.quota
    sent = await host.adapter.post(outgoing(question.address, "0", following=[(Span(each),) for each in "123456"]))

    assert (line.texts(said), line.quota) == (list("01234"), quota)
    assert [sent.message_id, *sent.following_ids] == [post.id for post in line.posts]


@pytest.mark.parametrize("connected", ["line"], indirect=True)
async def test_pictures_that_were_sent_together_on_line_are_one_message(connected):
    line, host = connected
    for index in (2, 1):
        picture = {"id": f"70{index}", "type": "image", "imageSet": {"id": "set", "index": index, "total": 2}}
        await line.deliver(line.event(AMY, picture))
    first, more = await until(lambda: len(host.events) == 2 and host.events)

    assert isinstance(more, Continuation)
    assert (first.may_continue, more.whole.key, len(more.whole.attachments)) == (True, first.key, 2)
