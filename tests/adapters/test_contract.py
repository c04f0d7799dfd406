"""What the gateway may assume of every adapter, each run against its platform's fake."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

import anyio
import pytest

from adapters.adapter import (
    Delivered,
    DownloadError,
    Outgoing,
    Refused,
    SetupError,
    TooLargeError,
    Unknown,
    WebhookRequest,
)
from adapters.markup.document import Span
from adapters.markup.parse import parse
from adapters.markup.split import split
from adapters.message import ChatDeletion, Deletion, Edit, Malformed, Message, Reaction
from tests.adapters.contract import (
    FAKES,
    UPLOADS,
    a_minute_ago,
    assert_no_credential,
    attachment_of,
    first,
    hear,
    on,
    send,
    texts,
)
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY, BEN, ROBOT, Fault


@pytest.fixture
async def platform(request):
    async with FAKES[request.param]() as fake:
        yield fake


@pytest.fixture
async def host(platform):
    async with running(platform, since=a_minute_ago()) as connected:
        yield connected


@on()
async def test_a_dm_arrives_as_written_and_is_answered_there(platform, host):
    said, message = await hear(platform, host, "Grüße 🎈, is a < b && c > d?\nsecond line")

    assert message.text == "Grüße 🎈, is a < b && c > d?\nsecond line"
    assert (message.address.channel, message.address.direct, message.address.thread_id) == (platform.name, True, "")
    assert platform.user_id(AMY) in (message.sender.id, message.sender.private_id)
    assert (message.sender.is_bot, message.sender.external) == (False, False)
    assert abs(datetime.now(UTC) - message.sent_at) < timedelta(minutes=1)
    assert isinstance(await send(host, message, "hello"), Delivered)
    assert platform.texts(said) == ["hello"]


@on()
async def test_each_persons_dm_is_one_conversation_of_its_own(platform, host):
    amys_chat, amys = await hear(platform, host, "one")
    _, amys_next = await hear(platform, host, "two")
    bens_chat, bens = await hear(platform, host, "three", BEN)
    await send(host, bens, "for Ben")

    assert amys.address == amys_next.address != bens.address
    assert len({amys.key, amys_next.key, bens.key}) == 3
    assert (platform.texts(amys_chat), platform.texts(bens_chat)) == ([], ["for Ben"])


@on("groups")
async def test_all_talk_in_a_group_is_offered_and_a_mention_is_marked(platform, host):
    _, talk = await hear(platform, host, "nice weather", BEN, room=0)
    said, message = await hear(platform, host, "what time is it?", room=0, mention=True)
    await send(host, message, "noon")

    assert (talk.mentioned, talk.address.direct) == (False, False)
    assert (message.mentioned, message.text) == (True, "what time is it?")
    assert message.address.chat_id == talk.address.chat_id
    assert platform.texts(said) == ["noon"]


@on("groups", "replies")
async def test_a_reply_to_the_bot_counts_as_a_mention_and_one_to_a_person_does_not(platform, host):
    said, message = await hear(platform, host, "hello", room=0, mention=True)
    await send(host, message, "hi")
    _, to_bot = await hear(platform, host, "tell me more", room=0, reply_to=await platform.reply(said))
    _, to_amy = await hear(platform, host, "good question", BEN, room=0, reply_to=said)

    assert (to_bot.mentioned, to_amy.mentioned) == (True, False)


@on("groups", "replies")
async def test_c6_a_reply_brings_what_it_replies_to(platform, host):
    picnic, _ = await hear(platform, host, "Picnic on Friday", BEN, room=0)
    _, message = await hear(platform, host, "is this still on?", room=0, mention=True, reply_to=picnic)

    assert message.text == "is this still on?"
    assert [(quote.kind, quote.text) for quote in message.quotes] == [("reply", "Picnic on Friday")]


@on("threads", but="telegram")  # Telegram lets no bot read history.
async def test_c6_the_earlier_messages_of_a_thread_can_be_read(platform, host):
    root, _ = await hear(platform, host, "Picnic on Friday", BEN, room=0)
    await hear(platform, host, "bring a blanket", BEN, room=0, thread=root)
    _, message = await hear(platform, host, "is this still on?", room=0, thread=root, mention=True)

    assert [quote.text for quote in await host.adapter.earlier(message, 10)] == ["Picnic on Friday", "bring a blanket"]


@on("threads")
async def test_a_thread_is_a_conversation_and_the_answer_lands_in_it(platform, host):
    root, _ = await hear(platform, host, "plans", BEN, room=0)
    other_root, _ = await hear(platform, host, "lunch", BEN, room=0)
    said, message = await hear(platform, host, "question", room=0, thread=root, mention=True)
    _, follow_up = await hear(platform, host, "and then?", room=0, thread=root)
    _, elsewhere = await hear(platform, host, "soup", room=0, thread=other_root)
    await send(host, message, "answer")

    assert message.address == follow_up.address != elsewhere.address
    assert message.address.chat_id == elsewhere.address.chat_id
    assert not follow_up.mentioned
    assert said.thread
    assert platform.texts(said) == ["answer"]


@on("bots")
async def test_c9_other_bots_are_marked_and_our_own_posts_are_not_offered(platform, host):
    _, message = await hear(platform, host, "hello", room=0, mention=True)
    await send(host, message, "our own post")
    _, from_robot = await hear(platform, host, "noted, thanks", ROBOT, room=0, mention=True)

    assert from_robot.sender.is_bot
    assert texts(host) == ["hello", "noted, thanks"]


@on(but="discord")  # Discord takes no acknowledgements.
async def test_a_message_is_acknowledged_only_once_it_was_accepted(platform, host):
    host.failing = True
    said = await platform.say(AMY, "keep me")
    pending = set(platform.unacknowledged)
    await until(lambda: host.refusals)
    await platform.redeliver(said)
    await until(lambda: host.refusals > 1)
    assert pending & set(platform.unacknowledged)
    host.failing = False
    await until(lambda: host.connected)
    await platform.redeliver(said)
    await host.message("keep me")
    await until(lambda: not platform.unacknowledged)


@on("socket", "backfill")
async def test_a_message_that_could_not_be_stored_comes_again_and_is_not_overtaken(platform, host):
    await hear(platform, host, "one")
    host.failing = True
    await platform.say(AMY, "two")
    await until(lambda: host.refusals)
    host.failing = False
    await platform.say(AMY, "three")

    await until(lambda: len(host.messages) == 3)
    assert texts(host) == ["one", "two", "three"]


@on()
async def test_a_burst_keeps_its_order_and_a_redelivered_message_its_key(platform, host):
    burst = [f"number {number}" for number in range(12)]
    said = [await platform.say(AMY, text) for text in burst]
    await until(lambda: len(host.messages) == len(burst) and not platform.unacknowledged)
    await platform.redeliver(said[0])
    await hear(platform, host, "later")

    assert texts(host) == [*burst, "later"]


@on(but="telegram")  # Its updates come in one queue.
async def test_a_chat_with_a_backlog_keeps_its_order_and_no_other_waiting(platform, host):
    # Webhooks that are posted side by side have no order to keep.
    flood = [f"flood {number}" for number in range(20 if "socket" in platform.features else 2)]
    accept = host.accept
    began = []
    storing = anyio.Event()

    async def slowly(event):
        if event.text in flood:
            began.append(event.text)
            changed()
            await storing.wait()
        await accept(event)

    host.accept = slowly
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(platform.say, AMY, flood[0])
        await until(lambda: began)
        for text in flood[1:]:
            tasks.start_soon(platform.say, AMY, text)
        tasks.start_soon(platform.say, BEN, "may I?")
        await host.message("may I?")
        assert began == flood[:1]
        storing.set()
    await until(lambda: len(host.messages) > len(flood))
    assert texts(host) == ["may I?", *flood]


@on()
async def test_a_malformed_event_is_recorded_and_odd_ones_stop_nothing(platform, host):
    await platform.send_malformed()
    assert (await first(host, Malformed)).channel == platform.name
    await platform.send_oddities(AMY)
    await hear(platform, host, "still there?")

    assert host.errors == []
    await until(lambda: not platform.unacknowledged)


@on("edits")
async def test_an_edit_comes_under_the_key_of_the_message(platform, host):
    said, message = await hear(platform, host, "on Tuesday")
    await platform.edit(said, "on Friday")

    edited = (await first(host, Edit)).message
    assert (edited.key, edited.address, edited.text) == (message.key, message.address, "on Friday")


@on("deletions")
async def test_a_deletion_names_the_key_of_the_message(platform, host):
    said, message = await hear(platform, host, "oops")
    await platform.delete(said)

    assert await first(host, Deletion) == Deletion(channel=platform.name, key=message.key)


@on("socket", "deletions")
async def test_an_edit_and_a_deletion_that_could_not_be_stored_come_again(platform, host):
    edited, _ = await hear(platform, host, "on Tuesday")
    deleted, message = await hear(platform, host, "oops")
    for change, kind in (
        (partial(platform.edit, edited, "on Friday"), Edit),
        (partial(platform.delete, deleted), Deletion),
    ):
        await until(lambda: host.connected and not platform.unacknowledged)
        host.failing = True
        host.errors.clear()
        await change()
        await until(lambda: host.errors)
        host.failing = False
        await first(host, kind)

    assert (await first(host, Edit)).message.text == "on Friday"
    assert (await first(host, Deletion)).key == message.key


@on("deletions", "threads")
async def test_a_deleted_group_is_reported_once_for_all_its_messages(platform, host):
    said, message = await hear(platform, host, "hello", room=0)
    await platform.delete_room(said)

    assert await first(host, ChatDeletion) == ChatDeletion(channel=platform.name, chat_id=message.address.chat_id)


@on("reactions")
async def test_a_thumbs_down_and_its_removal_name_the_post_as_its_delivery_did(platform, host):
    root = await platform.say(AMY, "a topic", room=0)
    expected = []
    for text, where, emoji in (("in a DM", {}, "👎"), ("in a thread", {"thread": root, "mention": True}, "👎🏽")):
        said, message = await hear(platform, host, text, **where)
        delivered = await send(host, message, "an answer")
        post = await platform.reply(said)
        await platform.react(BEN, post, "👍")
        for added in (True, False):
            await platform.react(BEN, post, emoji, added=added)
            expected.append((message.address.chat_id, delivered.message_id, platform.user_id(BEN), False, added))
        await hear(platform, host, f"that was all {text}", **where)

    reactions = [each for each in host.events if isinstance(each, Reaction)]
    assert [(r.chat_id, r.message_id, r.sender.id, r.sender.external, r.added) for r in reactions] == expected
    assert {each.channel for each in reactions} == {platform.name}


@on("backfill")
async def test_what_was_sent_during_downtime_is_offered_in_order_before_readiness(platform):
    async with running(platform) as host:
        _, message = await hear(platform, host, "before")
    await platform.say(AMY, "missed one")
    await platform.say(AMY, "missed two")

    async with running(platform, since=a_minute_ago(), known=[message.address]) as host:
        assert [text for text in texts(host) if text != "before"] == ["missed one", "missed two"]
        assert {each.key for each in host.messages if each.text == "before"} <= {message.key}


@on("socket")
async def test_a_dropped_connection_loses_nothing(platform, host):
    await hear(platform, host, "before")
    await platform.drop_connections()
    await hear(platform, host, "after")

    await until(lambda: host.connected)
    assert texts(host) == ["before", "after"]


@on()
async def test_a_wrong_credential_is_one_clear_line(platform):
    async with running(platform, settings=platform.wrong_settings(), wait=False) as host:
        [error] = await until(lambda: host.errors)

    assert isinstance(error, SetupError)
    assert len(str(error).splitlines()) == 1
    assert_no_credential(platform.wrong_settings(), error)


@on(lacking="socket")
async def test_an_unsigned_webhook_is_refused_before_it_is_parsed(platform, host):
    request = WebhookRequest(url=host.webhook_url, headers={}, body=b"\xff{not an event")

    assert (await host.adapter.webhook(host, request)).status in (401, 403)
    assert host.events == []


@on()
@pytest.mark.parametrize(("fault", "kind"), [("limit", Refused), ("refuse", Refused), ("error", Unknown)])
async def test_c3_a_failed_send_says_whether_and_when_to_try_again(platform, host, fault, kind):
    said, message = await hear(platform, host, "hello")
    # Several, since an adapter may have a second way to send.
    platform.faults.extend([Fault(fault, retry_after=40)] * 5)
    outcome = await send(host, message, "the word is plum")

    assert isinstance(outcome, kind)
    if fault == "limit":
        assert outcome.retry_after in ((0, 40) if platform.name in ("line", "sms") else (pytest.approx(40, abs=1),))
    if fault == "refuse":
        assert outcome.retry_after is None
    assert platform.texts(said) == []
    assert "plum" not in outcome.reason
    assert_no_credential(platform.settings(), outcome)


@on()
async def test_a_lost_answer_is_unknown_and_its_repeat_is_reconciled_where_possible(platform, host):
    said, message = await hear(platform, host, "hello")
    await send(host, message, "first part")
    platform.faults.append(Fault("lose"))
    key = str(uuid4())

    assert isinstance(await send(host, message, "second part", key), Unknown)
    assert platform.texts(said) == ["first part", "second part"]
    assert isinstance(await send(host, message, "second part", key, repeat=True), Delivered)
    assert platform.texts(said).count("second part") == (1 if "reconcile" in platform.features else 2)
    assert isinstance(await send(host, message, "never arrived", repeat=True), Delivered)
    assert platform.texts(said)[-1] == "never arrived"


@on()
async def test_c7_parts_split_to_the_declared_limit_are_taken(platform, host):
    said, message = await hear(platform, host, "hello")
    for part in split(parse("🎈" * 3000), host.adapter.capabilities.text_limit, host.adapter.render):
        assert isinstance(
            await post_part(host.adapter, message.address, part, key=str(uuid4()), repeat=False), Delivered
        )

    assert "".join(platform.texts(said)) == "🎈" * 3000


@on()
async def test_c8_the_reader_sees_every_character_of_unfinished_markup(platform, host):
    said, message = await hear(platform, host, "hello")
    text = "Set max_wait if a < b && c > 2*d, see `run"
    await post_part(host.adapter, message.address, parse(text), key=str(uuid4()), repeat=False)

    assert platform.texts(said) == [text]


@on()
async def test_a_post_is_edited_and_deleted_exactly_where_that_is_declared(platform, host):
    said, message = await hear(platform, host, "hello")
    draft = await send(host, message, "draft")
    can_edit = host.adapter.capabilities.edit_seconds is not None
    final = Outgoing(address=message.address, part=(Span("final"),), key="")

    for _ in range(2):  # The second changes nothing, and is no failure.
        edited = await host.adapter.replace(draft.message_id, final)
        assert isinstance(edited, Delivered if can_edit else Refused)
    assert platform.texts(said) == ["final" if can_edit else "draft"]
    deleted = await host.adapter.delete(message.address, draft.message_id)
    assert isinstance(deleted, Delivered if can_edit else Refused)
    assert platform.texts(said) == ([] if can_edit else ["draft"])


@on()
async def test_typing_shows_exactly_where_that_is_declared(platform, host):
    said, message = await hear(platform, host, "hello")
    await host.adapter.show_typing(message, True)
    await host.adapter.show_typing(message, False)

    assert (said.chat in platform.typing) == (host.adapter.capabilities.typing_seconds is not None)


@on("files")
@pytest.mark.parametrize("kind", UPLOADS)
async def test_an_upload_is_fetched_only_on_request_and_after_a_restart_too(platform, kind):
    async with running(platform) as host:
        attachment = await attachment_of(platform, host, UPLOADS[kind])
        address = (await first(host, Message)).address
    assert (attachment.kind, platform.downloads) == (kind, 0)

    async with running(platform) as host:
        stored = replace(attachment, reference=json.loads(json.dumps(dict(attachment.reference))))
        assert await host.adapter.download(stored, 10_000) == UPLOADS[kind].content
        stored = replace(address, route=json.loads(json.dumps(dict(address.route))))
        assert isinstance(
            await post_part(host.adapter, stored, (Span("heard"),), key=str(uuid4()), repeat=False), Delivered
        )


@on("files")
async def test_a_download_stops_at_the_limit_whatever_size_was_declared(platform, host):
    attachment = await attachment_of(platform, host, replace(UPLOADS["audio"], declared_size=10))

    with pytest.raises(TooLargeError):
        await host.adapter.download(attachment, 1000)


@on("files")
@pytest.mark.parametrize(("status", "retryable"), [(500, True), (404, False)])
async def test_c28_a_failed_download_says_whether_it_may_pass_and_holds_no_credential(
    platform, host, status, retryable
):
    attachment = await attachment_of(platform, host, UPLOADS["audio"])
    platform.download_status = status

    with pytest.raises(DownloadError) as raised:
        await host.adapter.download(attachment, 10_000)
    assert raised.value.passing == retryable
    assert_no_credential(platform.settings(), raised.value)
