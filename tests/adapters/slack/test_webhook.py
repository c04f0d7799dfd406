import json

import pytest

from adapters.adapter import WebhookRequest
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY
from tests.platforms.slack import Slack, SlackByWebhook, signed

CHALLENGE = json.dumps({"type": "url_verification", "challenge": "3eZbrw"}).encode()


@pytest.fixture
async def slack():
    async with SlackByWebhook() as platform:
        yield platform


async def post(host, body, headers):
    headers = {name.lower(): value for name, value in headers.items()}
    return await host.adapter.webhook(host, WebhookRequest(url=host.webhook_url, headers=headers, body=body))


async def test_events_and_commands_arrive_without_a_socket(slack):
    async with running(slack) as host:
        await slack.say(AMY, "héllo")
        await slack.command(AMY, "new")
    assert [each.text for each in host.messages] == ["héllo", "/new"]
    assert (slack.unacknowledged, slack.opened) == ({}, 0)


async def test_the_challenge_is_answered(slack):
    async with running(slack) as host:
        answer = await post(host, CHALLENGE, signed(CHALLENGE))
    assert (answer.status, answer.body) == (200, "3eZbrw")


@pytest.mark.parametrize("body", [CHALLENGE, b"{not json", b"\xff"])
async def test_the_signature_is_checked_before_the_body_is_read(slack, body):
    async with running(slack) as host:
        for headers in ({}, signed(body, secret="another"), signed(body, age=400), signed(body + b" ")):
            assert (await post(host, body, headers)).status == 401
    assert not host.events


async def test_a_signed_body_that_cannot_be_parsed_is_refused(slack):
    async with running(slack) as host:
        assert (await post(host, b"{not json", signed(b"{not json"))).status == 400


async def test_there_is_no_2xx_without_a_commit_and_the_message_is_not_overtaken(slack):
    async with running(slack) as host:
        host.failing = True
        await slack.say(AMY, "one")
        assert slack.unacknowledged
        host.failing = False
        await slack.say(AMY, "two")
        await until(lambda: len(host.messages) == 2)
    assert [each.text for each in host.messages] == ["one", "two"]


async def test_socket_mode_takes_no_webhooks():
    async with Slack() as slack, running(slack) as host:
        assert (await post(host, CHALLENGE, signed(CHALLENGE))).status == 404


@pytest.mark.parametrize(
    "odd", [*({"X-Slack-Request-Timestamp": each} for each in ("soon", "9" * 400)), {"X-Slack-Signature": "v0=é"}]
)
async def test_a_signature_of_the_wrong_form_is_refused(slack, odd):
    async with running(slack) as host:
        assert (await post(host, CHALLENGE, signed(CHALLENGE) | odd)).status == 401
