"""From a platform, through the gates, to the model and back."""

from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

from blockbuster import blockbuster_ctx

from tests.adapters.contract import on
from tests.platforms.loopback import until
from tests.platforms.model import Failure
from tests.platforms.platform import AMY, BEN, ROBOT


@on()
async def test_amy_gets_an_answer_and_the_model_never_sees_her_details(world, platform, model):
    async with world.running():
        said = await platform.say(AMY, "Mail amy_b@example.com about card 4111 1111 1111 1111")
        reply = await platform.reply(said)

    assert reply.text == "Heard: Mail amy_b@example.com about card [CREDIT_CARD_1]"
    [request] = model.requests
    assert request.prompt.startswith(f'<channel source="{platform.name}"')
    assert "Mail [EMAIL_ADDRESS_1] about card [CREDIT_CARD_1]" in request.prompt
    for private in ("amy_b", "4111 1111"):
        assert not model.saw(private)
        assert private.encode() not in world.on_disk()
        assert private not in "".join(world.log)


@on("groups")
async def test_in_a_group_only_a_mention_or_a_reply_is_answered(world, platform, model):
    async with world.running():
        await platform.say(BEN, "just chatting", room=0)
        first = await platform.reply(await platform.say(AMY, "a question", room=0, mention=True))
        thread = await platform.say(AMY, "and another", room=0, reply_to=first)
        await platform.reply(thread, "and another")
        assert len(world.records()) == 2

    assert not model.saw("just chatting")
    assert b"just chatting" not in world.on_disk()
    assert "only counted: 1" in await world.command("log")


@on("threads", but="telegram")
async def test_follow_ups_in_a_thread_need_no_mention_but_other_threads_do(world, platform, model):
    async with world.running():
        root = await platform.say(BEN, "one topic", room=0)
        other = await platform.say(BEN, "another topic", room=0)
        await platform.reply(await platform.say(AMY, "a question", room=0, thread=root, mention=True))
        await platform.say(BEN, "in the other thread", room=0, thread=other)
        await platform.reply(await platform.say(BEN, "a follow-up", room=0, thread=root), "a follow-up")

    assert "a question" in model.requests[-1].everything
    assert not model.saw("in the other thread")


@on("bots")
async def test_neither_another_bot_nor_our_own_posts_start_a_turn(world, platform, model):
    async with world.running():
        await platform.reply(await platform.say(AMY, "first", room=0, mention=True))
        await platform.say(ROBOT, "noted, thanks", room=0, mention=True)
        await platform.reply(await platform.say(AMY, "second", room=0, mention=True), "second")
        await world.settled()

    assert len(model.requests) == len(platform.posts) == 2
    assert not model.saw("noted")


@on()
async def test_a_message_that_arrives_again_is_answered_once(world, platform, model):
    async with world.running():
        said = await platform.say(AMY, "read the menu")
        await platform.redeliver(said)
        await platform.reply(said)
        await platform.redeliver(said)
        await platform.reply(await platform.say(AMY, "thanks"), "thanks")
        await until(lambda: not platform.unacknowledged)

    assert platform.texts(said) == ["Heard: read the menu", "Heard: thanks"]


async def test_a_slack_mention_with_its_twin_its_retry_and_its_preview_is_one_turn(world, slack, model):
    async with world.running():
        said = await slack.say(AMY, "read https://example.com/menu", room=0, mention=True)
        await slack.redeliver(said)
        await slack.change(said, attachments=[{"from_url": "https://example.com/menu", "title": "Menu"}])
        await slack.reply(said)
        await until(lambda: not slack.unacknowledged)
        await world.settled()

    assert [request.prompt.count("<channel") for request in model.requests] == [1]
    assert len(slack.posts) == 1


async def test_a_slow_turn_neither_holds_up_nor_leaks_into_another_chat(world, slack, telegram, model):
    async with world.running():
        go_on = model.will_stall("For Amy.")
        amy = await slack.say(AMY, "my locker word is plum")
        await model.asked("locker")
        ben = await telegram.say(BEN, "hi")
        await telegram.reply(ben)
        go_on.set()
        await slack.reply(amy)

    assert [(post.chat, post.text) for post in slack.posts] == [(amy.chat, "For Amy.")]
    assert [(post.chat, post.text) for post in telegram.posts] == [(ben.chat, "Heard: hi")]
    assert "plum" not in model.requests[1].everything


async def test_every_part_lands_in_its_topic_and_a_plain_reply_in_the_group(world, telegram, model):
    async with world.running():
        model.will_answer("word " * 2000 + "end")
        topic = await telegram.say(BEN, "a topic", room=0)
        in_topic = await telegram.say(AMY, "here", room=0, thread=topic, mention=True)
        await telegram.reply(in_topic, "end")
        general = await telegram.say(AMY, "there", room=0, mention=True, message_thread_id=907)
        last = await telegram.reply(general, "there")

    assert [post.raw["message_thread_id"] for post in telegram.posts[:-1]] == [in_topic.thread] * 3
    assert "message_thread_id" not in last.raw
    assert last.chat == in_topic.chat


async def test_overlapping_recognisers_leave_whole_placeholders(world, telegram, model):
    async with world.running():
        await telegram.say(AMY, "call 415-555-0121, then mail jo@example.com.")
        assert "\ncall [PHONE_NUMBER_1], then mail [EMAIL_ADDRESS_1].\n" in (await model.asked()).prompt


async def test_a_value_keeps_its_placeholder_and_history_survives_a_restart(world, telegram, model):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "jo@example.com, again jo@example.com"))
    async with world.running():
        reply = await telegram.reply(await telegram.say(AMY, "cc li@example.org and Jo@Example.com"), "cc")

    assert "[EMAIL_ADDRESS_1], again [EMAIL_ADDRESS_1]" in model.requests[1].messages[1]["content"]
    assert "cc [EMAIL_ADDRESS_2] and [EMAIL_ADDRESS_1]" in model.requests[1].prompt
    assert reply.text == "Heard: cc li@example.org and jo@example.com"


async def test_a_value_is_restored_only_in_its_own_chat_and_never_in_a_url(world, telegram, model):
    async with world.running():
        model.will_answer("[EMAIL_ADDRESS_1] https://example.net/?to=[EMAIL_ADDRESS_1]", "[EMAIL_ADDRESS_1]")
        own = await telegram.reply(await telegram.say(AMY, "jo@example.com"))
        other = await telegram.reply(await telegram.say(BEN, "what is [EMAIL_ADDRESS_1]?"))

    assert own.text == "jo@example.com https://example.net/?to=[EMAIL_ADDRESS_1]"
    assert other.text == "[EMAIL_ADDRESS_1]"
    assert "what is (EMAIL_ADDRESS_AS_TYPED_1)?" in model.requests[1].prompt


async def test_each_request_begins_with_the_one_before(world, telegram, model):
    for words in (["one", "two"], ["three"]):
        async with world.running():
            for word in words:
                await telegram.reply(await telegram.say(AMY, word), word)

    assert len(model.requests) == 3
    for earlier, later in pairwise(model.requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
        assert later.body | {"messages": []} == earlier.body | {"messages": []}


async def test_a_phone_number_is_seen_only_as_a_stable_pseudonym(world, model):
    sms = await world.add("sms", allow=[])
    number = sms.user_id(AMY)
    world.channels["sms"]["allow"] = [number]
    for word in ("one", "two"):
        async with world.running():
            await sms.reply(await sms.say(AMY, word), word)
            senders = {record.sender.id for record in world.records()}

    [pseudonym] = senders
    assert f'user_id="{pseudonym}"' in model.requests[1].prompt
    everywhere = world.on_disk().decode(errors="replace") + "".join(world.log) + model.requests[1].everything
    assert number[-7:] not in everywhere


async def test_nothing_on_a_messages_way_blocks_the_event_loop(world, slack, telegram):
    async with world.running():
        for platform in (slack, telegram):  # the libraries' lazy imports happen here
            await platform.reply(await platform.say(AMY, "warm up"))
        with blockbuster_ctx(["adapters", "gates", "gateway"]):
            for platform in (slack, telegram):
                reply = await platform.reply(await platform.say(BEN, "mail jo@example.com"))
                assert reply.text == "Heard: mail jo@example.com"


async def test_a_threads_context_is_read_again_if_the_first_turn_failed(world, slack, model):
    async with world.running():
        root = await slack.say(BEN, "Picnic on Friday", room=0)
        model.will_answer(Failure(400))
        said = await slack.say(AMY, "is this still on?", room=0, thread=root, mention=True)
        await slack.reply(said, "could not answer")
        assert model.saw("Picnic on Friday")
        await slack.say(AMY, "again: is this still on?", room=0, thread=root, mention=True)
        assert "Picnic on Friday" in (await model.asked("again:")).everything


async def test_the_model_knows_the_local_date_and_its_instructions_do_not_change(world, telegram, model, monkeypatch):
    async with world.running('timezone = "Pacific/Pago_Pago"'):
        for hour in (7, 12):
            monkeypatch.setattr("gateway.agent.person.now", partial(datetime, 2027, 1, 1, hour, 30, tzinfo=UTC))
            await telegram.reply(await telegram.say(AMY, f"at {hour}"), f"at {hour}")

    first, second = model.requests
    assert "Thursday 2026-12-31 20:30 (Pacific/Pago_Pago, UTC-11:00)" in first.prompt
    assert "Friday 2027-01-01 01:30" in second.prompt
    assert second.messages[:2] == first.messages
