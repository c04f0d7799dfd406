from adapters.adapter import ApprovalRequest
from adapters.markup.parse import parse
from tests.adapters.contract import hear
from tests.adapters.harness import running
from tests.platforms.loopback import until
from tests.platforms.platform import AMY, Upload
from tests.platforms.telegram import TelegramByWebhook


async def test_every_call_is_one_that_aiograms_models_of_the_bot_api_accept(telegram):
    from aiogram import methods  # It takes seconds, which only this test should pay.

    async with TelegramByWebhook() as hooked, running(hooked):
        pass
    async with running(telegram) as host:
        root = await telegram.say(AMY, "a topic", room=0)
        _, message = await hear(telegram, host, "hi", thread=root, upload=Upload("a.txt", b"a"))
        request = ApprovalRequest(code="abcde", tool="delete_file", preview="{}")
        sent = await host.adapter.ask(message.address, parse("**May** I?"), request, key="a", repeat=False)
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
