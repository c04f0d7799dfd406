from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.adapter import WebhookRequest
from adapters.sms.signature import MAX_FIELDS, signed_form
from tests.platforms.sms import AUTH_TOKEN, NUMBER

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

PORT_443 = "XOOtcTQid5yjGYgIiEpO29fXJTw="

PORT_8443 = "mQnuYgb0G16tk4XlOx/Z6a98t1k="

WITH_QUERY = "ioegCAH9f0C/VL+Pmc5GtNXSmU0="


def request(url, signature, body=None):
    body = urlencode(FORM).encode() if body is None else body
    return WebhookRequest(url=url, headers={"x-twilio-signature": signature}, body=body)


@pytest.mark.parametrize(
    ("url", "signature", "valid"),
    [
        (URL.format(""), NO_PORT, True),
        (URL.format(""), PORT_443, True),
        (URL.format(":443"), NO_PORT, True),
        (URL.format(":8443"), PORT_8443, True),
        (URL.format(":8443"), NO_PORT, True),
        (URL.format("") + "?a=b%20c", WITH_QUERY, True),
        (URL.format(""), PORT_8443, False),
        (URL.format(".example.org"), NO_PORT, False),
        (URL.format(""), "", False),
        (URL.format(""), "é\udcff", False),
    ],
)
def test_the_signature_is_the_one_that_the_sdk_computes(url, signature, valid):
    assert signed_form(AUTH_TOKEN, request(url, signature)) == (FORM if valid else None)


@given(st.binary(min_size=1).filter(lambda extra: extra.strip(b"&=")))
def test_nothing_can_be_added_to_a_signed_form(extra):
    assert signed_form(AUTH_TOKEN, request(URL.format(""), NO_PORT, urlencode(FORM).encode() + b"&" + extra)) is None


async def test_forged_and_overlong_forms_are_refused(sms, host):
    assert await sms.post(FORM, auth_token="guess") == 403
    assert await sms.post(FORM | {f"Extra{n}": "x" for n in range(MAX_FIELDS)}) == 403
    assert await sms.post(FORM | {"Body": "x" * 200_000}) == 403
    assert host.events == []
