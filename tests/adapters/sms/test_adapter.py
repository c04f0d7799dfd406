from urllib.parse import urlencode

from adapters.adapter import WebhookRequest
from tests.platforms.sms import NUMBER

URL = "https://bot.example.com{}/webhooks/sms"

FORM = {
    "To": NUMBER,
    "From": "+14155550101",
    "Body": "café & 1+1=2 🎈",
    "MessageSid": "SM1",
    "FromCity": "",
    "NumMedia": "0",
}

# Computed for FORM by twilio 9.14.1, with the fake's token.
NO_PORT = "E0VPKWcVArKwHExd2rG3CIk8+ig="


def request(url, signature, body=None):
    body = urlencode(FORM).encode() if body is None else body
    return WebhookRequest(url=url, headers={"x-twilio-signature": signature}, body=body)


async def test_a_text_is_answered_with_empty_twiml(host):
    answer = await host.adapter.webhook(host, request(URL.format(""), NO_PORT))
    assert (answer.status, answer.body, answer.content_type) == (200, "<Response/>", "text/xml")
    assert [message.text for message in host.messages] == [FORM["Body"]]
