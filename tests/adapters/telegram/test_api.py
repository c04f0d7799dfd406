import pytest

from adapters.adapter import ApprovalRequest, Refused, Unknown
from adapters.markup.parse import parse
from adapters.message import Address
from adapters.telegram.settings import TelegramSettings
from tests.adapters.contract import hear, send
from tests.adapters.harness import running
from tests.adapters.posting import post_part
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Upload
from tests.platforms.telegram import ApiError, Telegram, TelegramByWebhook


async def test_every_call_is_one_that_aiograms_models_of_the_bot_api_accept(telegram):
    from aiogram import methods  # It takes seconds, which only this test should pay.

    async with TelegramByWebhook() as hooked, running(hooked):
        pass
    async with running(telegram) as host:
        root = await telegram.say(AMY, "a topic", room=0)
        _, message = await hear(telegram, host, "hi", thread=root, upload=Upload("a.txt", b"a"))
        request = ApprovalRequest(code="abcde", tool="delete_file", preview="{}")
        sent = await post_part(
            host.adapter, message.address, parse("**May** I?"), approval=request, key="a", repeat=False
        )
        await telegram.press(AMY, telegram.posts[0], "Approve")
        await until(lambda: not telegram.spinning)
        await host.adapter.edit(message.address, sent.message_id, parse("[Done](https://example.com)"))
        await host.adapter.delete(message.address, sent.message_id)
        await host.adapter.show_typing(message, True)
        await host.adapter.download(message.attachments[0], 10)

    calls = telegram.calls | hooked.calls
    assert len(calls) == 10
    for name, made in calls.items():
        for arguments in made:
            # An argument that the Bot API does not know would be kept as an extra.
            assert not getattr(methods, name[0].upper() + name[1:])(**arguments).model_extra


async def test_half_an_emoji_in_a_polled_update_stops_nothing(telegram, host):
    await telegram.say(AMY, "cut \ud83c here")
    await hear(telegram, host, "still there?")

    assert host.errors == []


async def send_markdown(host, message, markdown):
    return await post_part(host.adapter, message.address, parse(markdown), key="", repeat=False)


@pytest.mark.parametrize(
    ("status", "description", "kind", "words"),
    [
        (400, "Bad Request: message thread not found", Refused, "the topic was deleted"),
        (400, "Bad Request: something about plum", Refused, "bad request"),
        (502, None, Unknown, "not one of the Bot API's"),
    ],
)
async def test_other_failures_are_not_resent_and_are_put_in_our_words(telegram, host, status, description, kind, words):
    _, message = await hear(telegram, host, "hi")
    telegram.errors["sendMessage"].append(ApiError(status, description))
    outcome = await send_markdown(host, message, "**plum**")

    assert (type(outcome), len(telegram.calls["sendMessage"])) == (kind, 1)
    assert words in outcome.reason
    assert "plum" not in outcome.reason


async def test_a_revoked_token_does_not_give_up_the_reply(telegram, host):
    _, message = await hear(telegram, host, "hi")
    telegram.errors["sendMessage"].append(ApiError(401, "Unauthorized"))
    assert (await send(host, message, "hello")).retry_after == 0


async def test_a_send_that_could_not_connect_certainly_did_not_arrive():
    async with Telegram() as telegram:
        adapter = TelegramSettings(**telegram.settings()).build()
    outcome = await post_part(adapter, Address(channel="telegram", chat_id="1"), parse("hi"), key="", repeat=False)
    await adapter.close()

    assert (type(outcome), outcome.retry_after) == (Refused, 0)
