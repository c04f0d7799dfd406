from dataclasses import asdict
from urllib.parse import urlencode

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from adapters.adapter import DownloadError, WebhookRequest
from adapters.message import Malformed
from adapters.sms import api
from adapters.sms.settings import SmsSettings
from adapters.sms.signature import MAX_FIELDS, signed_form
from tests.platforms.loopback import LoopbackServer
from tests.platforms.platform import AMY, Upload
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
# Computed for FORM by twilio 9.14.1, with the stand-in's token.
NO_PORT, PORT_443, PORT_8443 = (
    "E0VPKWcVArKwHExd2rG3CIk8+ig=",
    "XOOtcTQid5yjGYgIiEpO29fXJTw=",
    "mQnuYgb0G16tk4XlOx/Z6a98t1k=",
)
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


async def test_a_text_is_answered_with_empty_twiml(host):
    answer = await host.adapter.webhook(host, request(URL.format(""), NO_PORT))
    assert (answer.status, answer.body, answer.content_type) == (200, "<Response/>", "text/xml")
    assert [message.text for message in host.messages] == [FORM["Body"]]


async def test_forged_and_overlong_forms_are_refused(sms, host):
    assert await sms.post(FORM, auth_token="guess") == 403
    assert await sms.post(FORM | {f"Extra{n}": "x" for n in range(MAX_FIELDS)}) == 403
    assert await sms.post(FORM | {"Body": "x" * 200_000}) == 403
    assert host.events == []


@pytest.mark.parametrize(
    ("key", "value", "fix"),
    [
        ("auth_token", " ", "copy it again"),
        ("account_sid", "SK123", "start with AC"),
        ("from_number", 15005550006, "quotes"),
    ],
)
def test_bad_settings_name_their_fix(key, value, fix):
    with pytest.raises(ValidationError, match=fix):
        SmsSettings(**{"account_sid": "AC1", "auth_token": "t", "from_number": NUMBER, key: value})


def test_the_number_may_be_pasted_as_the_console_shows_it():
    assert SmsSettings(account_sid="AC1", auth_token="t", from_number="+1 (500) 555-0006").from_number == NUMBER


async def test_the_number_is_only_in_the_private_id_and_the_route(sms, host):
    said = await sms.say(AMY, "hi", upload=Upload("a.txt", b"a", "text/plain"))
    [message] = host.messages
    assert message.sender.id == message.address.chat_id == host.pseudonym(said.chat)
    rest = asdict(message)
    assert rest["sender"].pop("private_id") == rest["address"]["route"].pop("number") == said.chat
    assert said.chat[-10:] not in f"{rest} {message!r}"


@pytest.mark.parametrize(
    "word",
    [
        "STOP",
        " stop\n",
        "StopAll",
        "unsubscribe",
        "cancel",
        "END",
        "quit",
        "revoke",
        "optout",
        "START",
        "unstop",
        "help",
        "Info",
    ],
)
async def test_keywords_never_become_messages(sms, host, word):
    await sms.say(AMY, word)
    assert (host.events, sms.unacknowledged) == ([], {})


async def test_the_accounts_own_keywords_never_become_messages(sms, host):
    await sms.deliver(sms.receive("+14155550101", "ARRET") | {"OptOutType": "STOP"})
    assert host.events == []


@pytest.mark.parametrize("text", ["stop the build", "/stop", "/help", "yes"])
async def test_near_keywords_are_messages(sms, host, text):
    await sms.say(AMY, text)
    assert [message.text for message in host.messages] == [text]


async def test_yes_is_a_keyword_only_from_someone_who_opted_out(sms, host):
    await sms.say(AMY, "STOP")
    await sms.redeliver(await sms.say(AMY, "YES"))
    await sms.say(AMY, "yes")
    assert [message.text for message in host.messages] == ["yes"]


@pytest.mark.parametrize("status", ["queued", "sent", "delivered", "undelivered", "failed"])
async def test_a_status_callback_is_not_a_message(sms, host, status):
    assert await sms.post(FORM | {"MessageStatus": status, "SmsStatus": status}) == 200
    assert host.events == []


@pytest.mark.parametrize(
    "change", [{"To": "+15005550007"}, {"NumMedia": "many"}, {"NumMedia": "1"}, {"MessageSid": "../x"}]
)
async def test_a_form_that_makes_no_sense_is_recorded_without_its_numbers(sms, host, change):
    assert await sms.post(FORM | change) == 200
    [event] = host.events
    assert isinstance(event, Malformed)
    assert "555" not in event.reason


async def test_a_short_code_is_a_bot_and_our_own_number_is_nobody(sms, host):
    for number in ("22395", NUMBER, "+14155550101"):
        await sms.deliver(sms.receive(number, "hello"))
    assert [(each.sender.private_id, each.sender.is_bot) for each in host.messages] == [
        ("22395", True),
        ("+14155550101", False),
    ]


async def test_each_of_an_mms_s_media_is_an_attachment(sms, host):
    uploads = [Upload("", b"a", "audio/amr"), Upload("", b"b", "image/png"), Upload("", b"c", "text/csv")]
    await sms.deliver(sms.receive("+14155550101", "", uploads))
    attachments = host.messages[0].attachments
    assert [each.kind for each in attachments] == ["audio", "image", "file"]
    assert attachments[2].name == "file.csv"
    assert [await host.adapter.download(each, 10) for each in attachments] == [b"a", b"b", b"c"]


class OtherHost(LoopbackServer):
    def __init__(self):
        self.authorizations = []

    def routes(self):
        async def serve(request):
            self.authorizations.append(request.headers.get("Authorization"))
            return web.Response(body=b"from the other host")

        return [web.get("/{path:.*}", serve)]


async def test_a_redirect_is_followed_only_to_twilios_hosts_and_without_credentials(sms, host, monkeypatch):
    await sms.say(AMY, "", upload=Upload("", b"a", voice=True))
    [attachment] = host.messages[0].attachments
    async with OtherHost() as other:
        sms.media_url = other.url
        with pytest.raises(DownloadError, match="not the platform's own"):
            await host.adapter.download(attachment, 100)
        monkeypatch.setattr(api, "MEDIA_ORIGINS", [other.url])
        assert await host.adapter.download(attachment, 100) == b"from the other host"
    assert other.authorizations == [None]


async def test_the_host_that_a_media_url_names_is_never_asked(sms, host):
    form = sms.receive("+14155550101", "", [Upload("", b"ours", voice=True)])
    async with OtherHost() as other:
        await sms.deliver(form | {"MediaUrl0": form["MediaUrl0"].replace(sms.url, other.url)})
        assert await host.adapter.download(host.messages[0].attachments[0], 100) == b"ours"
    assert other.authorizations == []
