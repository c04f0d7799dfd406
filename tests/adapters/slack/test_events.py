import time

import pytest

from adapters.message import Deletion, Edit, Malformed, Message
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN


async def test_c2_one_post_in_four_envelopes_is_one_message(slack):
    async with running(slack) as host:
        said = await slack.write(AMY, "<@UBOT> read <https://example.com/menu>", room=0)
        await slack.redeliver(said)
        await slack.change(said, attachments=[{"from_url": "https://example.com/menu", "title": "Menu"}])
        await until(lambda: not slack.unacknowledged)
    assert [type(event) for event in host.events] == [Message] * 3
    [message] = host.messages
    assert (message.text, message.mentioned) == ("read https://example.com/menu", True)


async def test_each_kind_of_chat_has_its_address(slack):
    async with running(slack) as host:
        await slack.say(AMY, "dm")
        group = await slack.say(AMY, "group dm", room="GTRIO", mention=True)
        pane = await slack.write(AMY, "New Assistant Thread", subtype="assistant_app_thread")
        await slack.say(AMY, "pane", thread=pane)
        await until(lambda: not slack.unacknowledged)
    assert {each.text: (each.address.thread_id, each.address.direct) for each in host.messages} == {
        "dm": ("", True),
        "group dm": (group.id, False),
        "pane": (pane.id, True),
    }


async def test_a_reply_under_the_bots_post_is_addressed_to_it(slack):
    async with running(slack) as host:
        own = await slack.write(AMY, "the daily report", room=0, user="UBOT", bot_id="BBOT")
        await slack.say(AMY, "thanks", thread=own)
        assert (await host.message()).mentioned
    assert [each.text for each in host.messages] == ["thanks"]


async def test_mentions_read_as_names_but_a_private_channels_name_is_not_given_away(slack):
    async with running(slack) as host:
        await slack.write(AMY, "<@UBOT>: ask <@UPERSON2> or <@UGONE> in <#CROOM1|> or <#GSECRET>, <@UBOT>", room=0)
        message = await host.message()
    assert (message.sender.name, message.text) == ("Amy", "ask @Ben or @UGONE in #room1 or #GSECRET, @Gatehouse")


async def test_a_shared_message_is_a_quote_and_an_apps_layout_is_text(slack):
    share = {"is_share": True, "author_id": "UPERSON2", "text": "mail <mailto:jo@example.com|jo@example.com>"}
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Disk full"}}]
    async with running(slack) as host:
        await slack.write(AMY, "see this", attachments=[share])
        await slack.write(BEN, "Alert", blocks=blocks, attachments=[{"fields": [{"title": "Host", "value": "db1"}]}])
        [quote] = (await host.message("see this")).quotes
        alert = await host.message("Alert")
    assert (quote.kind, quote.sender.name, quote.text) == ("forward", "Ben", "mail jo@example.com")
    assert alert.text == "Alert\nDisk full\nHost: db1"


async def test_a_slow_look_up_neither_delays_the_acknowledgement_nor_reorders(slack, monkeypatch):
    monkeypatch.setattr("adapters.slack.directory.LOOKUP_SECONDS", 0.3)
    async with running(slack) as host:
        await slack.say(BEN, "known", room=0)
        await host.message("known")
        slack.stalled.add("users.info")
        for number in range(60):
            await slack.write(AMY, f"{number}", room=0, user=f"UNEW{number}")
        await slack.say(BEN, "last", room=0)
        await until(lambda: not slack.unacknowledged, 12)  # one deadline after another would take 18 s
    assert [each.text for each in host.messages] == ["known", *map(str, range(60)), "last"]
    assert [call["user"] for call in slack.called("users.info")].count("UPERSON2") == 1


async def test_a_deleted_root_and_a_removed_file_take_effect(slack):
    async with running(slack) as host:
        root = await slack.write(AMY, "root", room=0, files=[{"id": "F1"}])
        await slack.change(root, files=[{"id": "F1", "mode": "tombstone"}])
        await slack.change(root, subtype="tombstone", text="This message was deleted.")
        await until(lambda: not slack.unacknowledged)
    message, edit, deletion = host.events
    assert isinstance(edit, Edit)
    assert (len(message.attachments), edit.message.attachments) == (1, ())
    assert deletion == Deletion(channel="slack", key=message.key)


@pytest.mark.parametrize(("typed", "text"), [("", "/help"), ("new", "/new"), (" /status  now", "/status  now")])
async def test_the_slash_command_is_offered_as_a_message(slack, typed, text):
    async with running(slack) as host:
        await slack.command(AMY, typed, "CROOM0")
        await until(lambda: not slack.unacknowledged)
    [message] = host.messages
    assert (message.text, message.mentioned, message.sender.external) == (text, True, False)
    assert (message.address.chat_id, message.address.thread_id) == ("CROOM0", "")


@pytest.mark.parametrize("event", ["text", {"type": "message", "channel": "D1", "user": "U1", "ts": "9" * 30 + ".0"}])
async def test_an_unreadable_event_is_recorded_and_acknowledged(slack, event):
    async with running(slack) as host:
        await slack.sockets[0].send_str("{not json")
        await slack.deliver({"type": "event_callback", "event": event})
        await slack.say(AMY, "still there?")
        await until(lambda: not slack.unacknowledged)
    assert [type(event) for event in host.events] == [Malformed, Message]
    assert not host.errors


async def test_events_need_no_further_sign_in_and_ignore_oauth_variables(slack, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "unrelated")
    async with running(slack) as host:
        slack.errors["auth.test"].append("internal_error")
        await slack.say(AMY, "hello")
        assert abs((await host.message("hello")).sent_at.timestamp() - time.time()) < 30
    assert len(slack.called("auth.test")) == 1


async def test_the_panes_stop_button_is_the_stop_command(slack):
    async with running(slack) as host:
        pane = await slack.say(AMY, "a long job", thread=await slack.say(AMY, "hello"))
        press = {"channel": pane.chat, "thread_ts": pane.thread, "user": "UPERSON1", "event_ts": f"{time.time():.6f}"}
        await slack.emit({"type": "agent_session_stopped", **press})
        job = await host.message("a long job")
        stop = await host.message("/stop")
    assert (stop.address, stop.sender) == (job.address, job.sender)
