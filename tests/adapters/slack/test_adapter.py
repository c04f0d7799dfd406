import json

import pytest
from aiohttp import web

from adapters.adapter import ConnectionLostError, DownloadError, WebhookRequest
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, BEN, Upload
from tests.platforms.slack import Slack, signed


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


async def test_enterprise_grids_second_file_host_gets_the_token_too(slack, monkeypatch):
    class Redirecting(Slack):
        async def _download(self, request):
            raise web.HTTPFound(f"{slack.url}{request.path}")

    async with Redirecting() as first_host, running(slack) as host:
        monkeypatch.setattr("adapters.slack.adapter.FILE_ORIGINS", (first_host.url, slack.url))
        details = slack.upload(Upload("plan.txt", b"plan"))
        await slack.write(
            AMY, "", files=[details | {"url_private_download": f"{first_host.url}/files/{details['id']}"}]
        )
        [file] = (await host.message()).attachments
        assert await host.adapter.download(file, 100) == b"plan"


CHALLENGE = json.dumps({"type": "url_verification", "challenge": "3eZbrw"}).encode()


async def post(host, body, headers):
    headers = {name.lower(): value for name, value in headers.items()}
    return await host.adapter.webhook(host, WebhookRequest(url=host.webhook_url, headers=headers, body=body))


async def test_events_and_commands_arrive_without_a_socket(hooked):
    async with running(hooked) as host:
        await hooked.say(AMY, "héllo")
        await hooked.command(AMY, "new")
    assert [each.text for each in host.messages] == ["héllo", "/new"]
    assert (hooked.unacknowledged, hooked.opened) == ({}, 0)


async def test_the_challenge_is_answered(hooked):
    async with running(hooked) as host:
        answer = await post(host, CHALLENGE, signed(CHALLENGE))
    assert (answer.status, answer.body) == (200, "3eZbrw")


async def test_a_signed_body_that_cannot_be_parsed_is_refused(hooked):
    async with running(hooked) as host:
        assert (await post(host, b"{not json", signed(b"{not json"))).status == 400


async def test_there_is_no_2xx_without_a_commit_and_the_message_is_not_overtaken(hooked):
    async with running(hooked) as host:
        host.failing = True
        await hooked.say(AMY, "one")
        assert hooked.unacknowledged
        host.failing = False
        await hooked.say(AMY, "two")
        await until(lambda: len(host.messages) == 2)
    assert [each.text for each in host.messages] == ["one", "two"]


async def test_socket_mode_takes_no_webhooks():
    async with Slack() as slack, running(slack) as host:
        assert (await post(host, CHALLENGE, signed(CHALLENGE))).status == 404
