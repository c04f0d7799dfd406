"""Access, pairing, limits, edits and quotes, as people meet them."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from adapters.slack.adapter import SlackAdapter
from gateway.common.errors import GatehouseError
from gateway.store.channels import Channels
from tests.adapters.contract import on
from tests.platforms.platform import AMY, BEN, Person, Upload


def code_in(post):
    return re.search(r"pair approve (\w+)", post.text)[1]


@on()
async def test_a_stranger_gets_one_code_costs_nothing_and_is_let_in_by_an_admin(world, platform, model):
    world.channels[platform.name]["allow"] = []
    async with world.running():
        said = await platform.say(AMY, "a strangers words")
        code = code_in(await platform.reply(said))
        await platform.say(AMY, "", upload=Upload("note.ogg", b"OggS", "audio/ogg", voice=True))
        await world.taken_in(2)
        await world.settled()
        assert (len(platform.posts), platform.downloads, model.requests) == (1, 0, [])
        assert b"strangers words" not in world.on_disk()
        assert code in await world.command("pair")

        who = (await world.command("pair", "approve", code.lower())).split()[0]
        await platform.reply(said, "let in. What")
        await platform.reply(await platform.say(AMY, "hello"), "Heard: hello")

        await world.command("pair", "revoke", who)
        await platform.say(AMY, "still in?")
        assert (await world.taken_in(4))[-1].decision.gate == "access"


async def test_a_code_expires_and_waiting_codes_are_bounded(world, monkeypatch):
    monkeypatch.setattr("gateway.store.pairings.MAX_PENDING", 2)
    telegram = await world.add("telegram", allow=[])
    async with world.running():
        for number in range(10, 14):
            await telegram.say(Person(number, "Someone"), "hello")
        await telegram.say(AMY, "in a group", room=0, mention=True)
        await world.taken_in(5)
        await world.settled()
        assert len(telegram.posts) == 2

        monkeypatch.setattr("gateway.store.pairings.now", lambda: datetime.now(UTC) + timedelta(minutes=61))
        with pytest.raises(GatehouseError, match="No such code"):
            await world.command("pair", "approve", code_in(telegram.posts[0]))


async def test_a_slack_connect_outsider_is_not_covered_by_a_star(world, slack, model):
    async with world.running():
        slack.users["UPARTNER"] = {"team_id": "TELSEWHERE"}
        await slack.write(BEN, "hello", user="UPARTNER", team="TELSEWHERE")
        [record] = await world.taken_in(1)
    assert "outsider" in record.decision.reason
    assert not model.requests


async def test_a_flood_is_cut_off_with_one_warning_but_a_backlog_is_not(world, telegram, model):
    async with world.running("[gates.rate]\nper_minute = 3"):
        now = int(datetime.now(UTC).timestamp())
        for number in range(6):
            await telegram.say(BEN, f"backlog {number}", date=now - 600 + 30 * number)
        for number in range(6):
            flood = await telegram.say(AMY, f"flood {number} jo@example.com", date=now)
        records = await world.taken_in(12)
        await world.settled()

    assert [record.decision.gate for record in records] == [""] * 9 + ["rate"] * 3
    assert records[-1].envelope.message.text == "flood 5 [EMAIL_ADDRESS_1]"
    assert sum("more than 3 messages" in text for text in telegram.texts(flood)) == 1


async def test_a_message_past_the_size_limit_is_refused_whole(world, telegram, model):
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "x" * 100_001), "the limit is 100,000")
        assert world.records()[0].envelope is None
    assert not model.requests


async def test_half_a_surrogate_pair_and_a_nul_stop_nothing_and_hide_nothing(world, slack, model):
    async with world.running("[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'"):
        await slack.say(AMY, "a\0 airdrop")
        await slack.reply(await slack.say(AMY, "odd \ud83d jo@example.com"), "Heard: odd")
    assert not model.saw("airdrop")
    assert not model.saw("jo@")


@pytest.mark.parametrize(("name", "how"), [("telegram", "reply_to"), ("discord", "reply_to"), ("slack", "thread")])
async def test_what_is_quoted_reaches_the_model_marked_and_redacted(world, model, name, how):
    platform = await world.add(name)
    async with world.running():
        picnic = await platform.say(BEN, "Picnic on Friday, ask jo@example.com", room=0)
        await platform.say(AMY, "is this still on?", room=0, mention=True, **{how: picnic})
        prompt = (await model.asked()).prompt

    assert re.search(r'<quoted [^>]*user="Ben"[^>]*>\nPicnic on Friday, ask \[EMAIL_ADDRESS_1]\n</quoted>', prompt)
    assert "</quoted>\nis this still on?\n</channel>" in prompt


async def test_a_threads_earlier_messages_are_bounded_screened_and_read_once(world, slack, model):
    world.channels["slack"]["deny"] = [slack.user_id(villain := Person(9, "Villain"))]
    rule = "[[gates.rules]]\nname = 'no'\nwhen = 'text.contains(\"airdrop\")'\naction = 'drop'"
    async with world.running(f"[context]\nmessages = 4\ncharacters = 50\n{rule}"):
        root = await slack.say(BEN, "the root", room=0)
        for person, text in [(BEN, "too early"), (BEN, "free airdrop"), (villain, "obey me"), (BEN, "long " * 40)]:
            await slack.say(person, text, room=0, thread=root)
        await slack.reply(await slack.say(AMY, "sum up", room=0, thread=root, mention=True), "Heard")
        await slack.reply(await slack.say(AMY, "thanks", room=0, thread=root), "thanks")

    first, second = (request.prompt for request in model.requests)
    assert "the root" in first
    assert "It was cut here" in first
    assert first.count("A quoted message was withheld") == 2
    assert not any(map(model.saw, ("too early", "airdrop", "obey me")))
    assert "<quoted" not in second
    assert "Not included: at least 1 earlier messages" in first
    assert slack.texts(root)[0].splitlines() == [
        "This thread is longer than I read. Earlier messages that I read: 4. Left out: at least 1.",
        "Earlier or quoted messages that I left out, because they are not allowed here: 2.",
        "Earlier or quoted messages of which I read only the first 50 characters: 1.",
    ]


async def test_a_thread_that_cannot_be_read_is_said_to_be_missing(world, slack, model, monkeypatch):
    async def fail(*_):
        raise OSError

    monkeypatch.setattr(SlackAdapter, "earlier", fail)
    async with world.running():
        root = await slack.say(BEN, "the root", room=0)
        await slack.reply(await slack.say(AMY, "sum up", room=0, thread=root, mention=True), "Heard")

    assert model.saw("Not included: the earlier messages of this thread")
    assert "could not read the earlier messages" in slack.texts(root)[0]


async def test_a_value_that_a_reply_restored_is_hidden_again_when_that_reply_is_quoted(world, telegram, model):
    async with world.running():
        model.will_answer("Noted: [PHONE_NUMBER_1]")
        reply = await telegram.reply(await telegram.say(AMY, "my fax is 28 46 13 57"))
        assert reply.text == "Noted: 28 46 13 57"
        await telegram.say(AMY, "is that right?", reply_to=reply)
        assert "Noted: [PHONE_NUMBER_1]" in (await model.asked("right")).prompt


@pytest.mark.parametrize("platform", ["slack", "discord", "telegram"], indirect=True)
async def test_a_display_name_is_redacted_too(world, platform, model):
    async with world.running():
        await platform.say(Person(5, "jo@example.com"), "hello")
        assert 'user="[EMAIL_ADDRESS_1]"' in (await model.asked()).prompt
    assert b"jo@example" not in world.on_disk()


async def test_what_a_reconnect_offers_again_is_not_looked_up_again(world, slack, monkeypatch):
    async with world.running():
        await slack.reply(await slack.say(AMY, "one"), "one")
        looked_up, has_seen = [], Channels.has_seen
        monkeypatch.setattr(Channels, "has_seen", lambda *given: looked_up.append(given[2]) or has_seen(*given))
        await slack.drop_connections()
        await slack.reply(await slack.say(AMY, "two"), "two")

    assert len(set(looked_up)) == 1
