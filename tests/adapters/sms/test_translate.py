from dataclasses import asdict

import pytest

from adapters.message import Malformed, Undelivered
from tests.platforms.platform import AMY, Upload
from tests.platforms.sms import NUMBER

FORM = {
    "To": NUMBER,
    "From": "+14155550101",
    "Body": "café & 1+1=2 🎈",
    "MessageSid": "SM1",
    "FromCity": "",
    "NumMedia": "0",
}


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
async def test_a_status_callback_is_not_a_message(sms, host, status, monkeypatch):
    monkeypatch.setattr("adapters.sms.adapter.SETTLING_SECONDS", 0)
    assert await sms.post(FORM | {"MessageStatus": status, "SmsStatus": status}) == 200
    assert [type(each) for each in host.events] == [Undelivered] * (status in ("undelivered", "failed"))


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
