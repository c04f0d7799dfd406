import json

import pytest

from adapters.adapter import WebhookRequest
from tests.adapters.harness import running
from tests.platforms.slack import signed

CHALLENGE = json.dumps({"type": "url_verification", "challenge": "3eZbrw"}).encode()


async def post(host, body, headers):
    headers = {name.lower(): value for name, value in headers.items()}
    return await host.adapter.webhook(host, WebhookRequest(url=host.webhook_url, headers=headers, body=body))


@pytest.mark.parametrize("body", [CHALLENGE, b"{not json", b"\xff"])
async def test_the_signature_is_checked_before_the_body_is_read(hooked, body):
    async with running(hooked) as host:
        for headers in ({}, signed(body, secret="another"), signed(body, age=400), signed(body + b" ")):
            assert (await post(host, body, headers)).status == 401
    assert not host.events


@pytest.mark.parametrize(
    "odd", [*({"X-Slack-Request-Timestamp": each} for each in ("soon", "9" * 400)), {"X-Slack-Signature": "v0=é"}]
)
async def test_a_signature_of_the_wrong_form_is_refused(hooked, odd):
    async with running(hooked) as host:
        assert (await post(host, CHALLENGE, signed(CHALLENGE) | odd)).status == 401
