from dataclasses import replace

import pytest

from adapters.adapter import ConnectionLostError, Delivered, DownloadError, Refused, Unknown
from adapters.markup.document import Span
from adapters.message import Address
from tests.adapters.harness import running
from tests.platforms.platform import AMY, BEN, Fault, Upload
from tests.platforms.slack import Slack

ANSWER = (Span("the answer"),)


@pytest.mark.parametrize("label", ["audio/mp4", "video/mp4"])
async def test_c15_a_voice_clip_is_audio_whatever_its_label_and_is_fetched_with_the_token(slack, label):
    async with running(slack) as host:
        await slack.say(AMY, "", upload=Upload("audio_message.mp4", b"AAC in MP4", label, voice=True))
        [clip] = (await host.message()).attachments
        assert (clip.kind, slack.downloads) == ("audio", 0)
        assert await host.adapter.download(clip, 100) == b"AAC in MP4"


async def test_the_token_goes_to_no_other_host(slack):
    async with Slack() as elsewhere, running(slack) as host:
        await slack.write(AMY, "", files=[elsewhere.upload(Upload("plan.txt", b"plan"))])
        [file] = (await host.message()).attachments
        with pytest.raises(DownloadError, match="not the platform's own"):
            await host.adapter.download(file, 100)
    assert elsewhere.downloads == 0


async def test_a_sign_in_page_is_an_error_but_an_uploaded_page_is_a_file(slack):
    page = b"<!DOCTYPE html><p>Our menu"
    async with running(slack) as host:
        await slack.say(AMY, "", upload=Upload("menu.html", page, "text/html"))
        [file] = (await host.message()).attachments
        assert await host.adapter.download(file, 100) == page
        slack.files.clear()
        with pytest.raises(DownloadError, match="sign-in page"):
            await host.adapter.download(file, 100)


@pytest.mark.parametrize(("errors", "kind"), [([], "audio"), (["internal_error"], "file")])
async def test_a_file_whose_details_are_withheld_is_looked_up(slack, errors, kind):
    details = slack.upload(Upload("clip.m4a", b"sound", "audio/mp4", voice=True))
    slack.errors["files.info"] += errors
    async with running(slack) as host:
        await slack.write(AMY, "", files=[{"id": details["id"], "file_access": "check_file_info"}])
        [file] = (await host.message()).attachments
        assert (file.kind, await host.adapter.download(file, 100)) == (kind, b"sound")


async def test_earlier_gives_the_root_and_the_latest_replies(slack):
    slack.page_size = 2
    root = await slack.say(BEN, "Picnic on Friday, ask jo@example.com", room=0)
    for number in range(6):
        await slack.say(BEN, f"reply {number}", thread=root)
    async with running(slack) as host:
        await slack.say(AMY, "is this still on?", thread=root, mention=True)
        await slack.say(BEN, "later", thread=root)
        message = await host.message("still on")
        quotes = await host.adapter.earlier(message, 3)
        assert [each.text for each in quotes] == ["Picnic on Friday, ask jo@example.com", "reply 4", "reply 5"]
        assert {(each.kind, each.sender.name) for each in quotes} == {("earlier", "Ben")}
        assert [each.left_out for each in quotes] == [4, 0, 0]
        assert [each.left_out for each in await host.adapter.earlier(message, 50)] == [0] * 7
        slack.errors["conversations.replies"].append("missing_scope")
        with pytest.raises(ConnectionLostError, match="missing_scope"):
            await host.adapter.earlier(message, 3)


async def test_typing_is_a_status_in_the_pane_and_a_reaction_elsewhere(slack):
    async with running(slack) as host:
        top = await slack.say(AMY, "top")
        await slack.say(AMY, "pane", thread=top)
        messages = [await host.message("top"), await host.message("pane")]
        for message in messages:
            await host.adapter.show_typing(message, True)
        assert (slack.reactions, slack.statuses) == ({(top.chat, top.id, "eyes")}, {top.id: "processing"})
        for message in messages:
            await host.adapter.show_typing(message, False)
        assert (slack.reactions, slack.statuses) == (set(), {top.id: "active"})


@pytest.mark.parametrize("room", [None, 0])
async def test_an_unknown_send_is_found_by_its_key_and_never_posted_blindly(slack, room):
    async with running(slack) as host:
        await slack.say(AMY, "hello", room=room)
        address, send = (await host.message()).address, host.adapter.send
        slack.faults.append(Fault("lose"))
        assert isinstance(await send(address, ANSWER, key="a", repeat=False), Unknown)
        slack.errors["conversations.history" if room is None else "conversations.replies"].append("internal_error")
        assert (await send(address, ANSWER, key="a", repeat=True)).retry_after == 0
        assert await send(address, ANSWER, key="a", repeat=True) == Delivered(slack.posts[0].id)
        assert len(slack.attempts) == 1
        assert await send(address, ANSWER, key="b", repeat=True) == Delivered(slack.posts[1].id)
    assert (slack.posts[0].raw["unfurl_links"], slack.posts[0].raw["unfurl_media"]) == ("false", "false")


async def test_a_command_in_a_chat_without_the_bot_is_answered_to_its_sender(slack):
    async with Slack() as elsewhere, running(slack) as host:
        await slack.command(AMY, "help", "CELSEWHERE")
        address = (await host.message()).address
        sent = await host.adapter.send(address, ANSWER, key="a", repeat=False)
        assert sent.message_id  # a draft without an id would be posted again with each update
        assert (await host.adapter.edit(address, sent.message_id, ANSWER)).retry_after is None
        foreign = replace(address, route={"response_url": f"{elsewhere.url}/response"})
        assert isinstance(await host.adapter.send(foreign, ANSWER, key="b", repeat=False), Refused)
    assert ([each["text"] for each in slack.responses], elsewhere.responses) == (["the answer"], [])


async def test_a_reply_waits_for_a_new_token(slack):
    async with running(slack) as host:
        slack.errors["chat.postMessage"].append("token_revoked")
        outcome = await host.adapter.send(Address(channel="slack", chat_id="CROOM0"), ANSWER, key="a", repeat=False)
    assert (type(outcome), outcome.retry_after) == (Refused, 0)
    assert "(token_revoked): set bot_token" in outcome.reason
