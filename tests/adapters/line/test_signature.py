import pytest

from adapters.adapter import WebhookRequest

# Computed by line-bot-sdk 3.27.0 with the fake's secret.
BODY = '{"destination":"U0","events":[],"note":"こんにちは 🎈"}'.encode()

SIGNATURE = "+nV18Ox452Abf5qv6N/uSlHF3vGGoE9KkYjwJijfFbs="


@pytest.mark.parametrize(
    ("body", "signature", "status"),
    [(BODY, SIGNATURE, 200), (BODY + b" ", SIGNATURE, 403), (BODY, "", 403), (BODY, "é\udcff", 403), (b"{", "x", 403)],
)
async def test_the_signature_is_the_one_that_the_sdk_computes(host, body, signature, status):
    request = WebhookRequest(url=host.webhook_url, headers={"x-line-signature": signature}, body=body)
    assert (await host.adapter.webhook(host, request)).status == status
    assert host.events == []
