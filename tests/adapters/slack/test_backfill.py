from datetime import UTC, datetime

from adapters.message import Address
from adapters.slack.backfill import BURST
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN


def texts(host, said):
    place = (said.chat, said.thread)
    return [each.text for each in host.messages if (each.address.chat_id, each.address.thread_id) == place]


async def test_backfill_pages_through_dms_new_threads_and_known_threads(slack):
    old = await slack.say(AMY, "answered long ago", room=0)
    since = datetime.now(UTC)
    slack.page_size = 2
    new = await slack.say(BEN, "root", room=3)
    numbers = list("12345")
    for number in numbers:
        dm = await slack.say(AMY, number)
        await slack.say(AMY, number, thread=old)
        await slack.say(AMY, number, thread=new)
    known = [Address(channel="slack", chat_id=old.chat, thread_id=old.thread)]
    async with running(slack, since=since, known=known) as host:
        assert [texts(host, said) for said in (dm, old, new)] == [numbers, numbers, ["root", *numbers]]


async def test_backfill_obeys_retry_after_and_skips_a_chat_that_it_cannot_read(slack):
    since = datetime.now(UTC)
    dm = await slack.say(AMY, "missed")
    slack.errors["conversations.history"] += ["not_in_channel", 1]
    async with running(slack, since=since) as host:
        assert (texts(host, dm), host.errors) == (["missed"], [])
    times = [moment for method, _, moment in slack.calls if method == "conversations.history"]
    assert times[2] - times[1] >= 1


async def test_hundreds_of_chats_do_not_hold_up_the_start_or_a_live_message(slack):
    since = datetime.now(UTC)
    slack.history.update({f"DOTHER{number}": {} for number in range(400)})
    slack.tiers.enforce_all()
    dm = await slack.say(AMY, "missed")
    async with running(slack, since=since) as host:
        assert (len(slack.called("conversations.history")), host.messages) == (BURST, [])
        await slack.say(AMY, "live")
        await host.message("live")
    assert (texts(host, dm), slack.tiers.refused) == (["missed", "live"], [])


async def test_the_cursor_is_held_until_the_rest_is_read_even_across_a_restart(slack, monkeypatch):
    since = datetime.now(UTC)
    slack.history.update({f"DOTHER{number}": {} for number in range(BURST)})
    await slack.say(AMY, "missed")
    async with running(slack, since=since) as host:
        pass
    assert (host.catching_up, host.messages) == (True, [])

    monkeypatch.setattr("adapters.slack.backfill.PAUSE_SECONDS", 0)
    async with running(slack, since=since) as host:
        await until(lambda: not host.catching_up)
        assert [each.text for each in host.messages] == ["missed"]


async def test_the_cursor_stays_held_when_the_rest_could_not_be_stored(slack, monkeypatch):
    since = datetime.now(UTC)
    slack.history.update({f"DOTHER{number}": {} for number in range(BURST)})
    await slack.say(AMY, "missed")
    monkeypatch.setattr("adapters.slack.backfill.PAUSE_SECONDS", 0)
    async with running(slack, since=since, wait=False) as host:
        host.failing = True
        await until(lambda: host.errors)
        assert host.catching_up
        host.failing = False
        await until(lambda: not host.catching_up)
        assert [each.text for each in host.messages] == ["missed"]


async def test_a_message_that_was_not_accepted_comes_again_first_even_in_an_unknown_thread(slack):
    root = await slack.say(BEN, "an old thread", room=0)
    async with running(slack) as host:
        host.failing = True
        await slack.say(AMY, "one", thread=root, mention=True)
        await until(lambda: host.errors)
        assert slack.unacknowledged
        slack.unacknowledged.clear()  # Slack's own retry may be minutes away
        host.failing = False
        await until(lambda: host.connected)
        await slack.say(AMY, "two", thread=root)
        await host.message("two")
    assert texts(host, root) == ["one", "two"]


async def test_a_broadcast_reply_and_the_root_of_a_dms_thread_keep_their_places(slack):
    old = await slack.say(BEN, "an old thread", room=0)
    since = datetime.now(UTC)
    await slack.say(AMY, "one", thread=old)
    await slack.write(AMY, "two", thread=old, subtype="thread_broadcast")
    dm = await slack.say(AMY, "one")
    root = await slack.say(AMY, "two")
    await slack.say(AMY, "in the thread", thread=root)
    # In this order, the DM's thread is read before its top level.
    known = [Address(channel="slack", chat_id=old.chat), Address(channel="slack", chat_id=root.chat, thread_id=root.id)]
    async with running(slack, since=since, known=known) as host:
        assert texts(host, old) == texts(host, dm) == ["one", "two"]
