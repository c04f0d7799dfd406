"""The fakes that the contract suite runs on, and the steps that its tests share."""

import traceback
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from adapters.markup.document import Span
from tests.adapters.posting import post_part
from tests.platforms.discord import Discord
from tests.platforms.line import Line
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Upload
from tests.platforms.slack import Slack, SlackByWebhook
from tests.platforms.sms import Sms
from tests.platforms.telegram import Telegram, TelegramByWebhook

FAKES = {each.name: each for each in (Slack, Discord, Telegram, Line, Sms)} | {
    "slack-webhook": SlackByWebhook,
    "telegram-webhook": TelegramByWebhook,
}
UPLOADS = {
    "audio": Upload("note.ogg", b"OggS" + bytes(range(256)) * 8, "audio/ogg", voice=True),
    "image": Upload("a.png", b"\x89PNG", "image/png"),
    "file": Upload("a.csv", b"a,b\r\n", "text/csv"),
}


def on(*features, lacking="", but=""):
    """Runs a test on each platform that has the features."""
    ids = [
        name
        for name, each in FAKES.items()
        if each.features >= set(features) and lacking not in each.features and each.name != but
    ]
    return pytest.mark.parametrize("platform", ids, indirect=True)


def a_minute_ago():
    return datetime.now(UTC) - timedelta(minutes=1)


def texts(host):
    return [message.text for message in host.messages]


async def hear(platform, host, text, person=AMY, **how):
    """Says something and waits for it. As in the gateway, its conversation is known from then on."""
    said = await platform.say(person, text, **how)
    message = await host.message(text)
    host.known.insert(0, message.address)
    return said, message


async def attachment_of(platform, host, upload):
    await platform.say(AMY, "", upload=upload)
    [attachment] = (await until(lambda: host.messages))[0].attachments
    return attachment


async def send(host, message, text, key=None, repeat=False):
    return await post_part(host.adapter, message.address, (Span(text),), key=key or str(uuid4()), repeat=repeat)


async def first(host, kind):
    return await until(lambda: next((event for event in host.events if isinstance(event, kind)), None))


def assert_no_credential(settings, problem):
    shown = "".join(traceback.format_exception(problem)) if isinstance(problem, Exception) else repr(problem)
    credentials = [value for key, value in settings.items() if "token" in key or "secret" in key]
    assert credentials
    assert not [each for each in credentials if each in shown]
