"""Making the LINE account, and checking it."""

from collections.abc import AsyncIterator

from adapters.guide import Diagnosis, Guide, ok, problem, webhook_diagnosis
from adapters.line.api import CONSOLE, Api
from adapters.line.payloads import Wire
from adapters.line.settings import LineSettings

STEPS = """\
1. Create a LINE Official Account, enable its Messaging API, and switch off its automatic replies.
2. In the LINE Developers Console, the channel secret under Basic settings is LINE_CHANNEL_SECRET.
3. Under Messaging API, issue a long-lived channel access token: LINE_ACCESS_TOKEN."""


class Endpoint(Wire):
    endpoint: str = ""
    active: bool = False


async def examine(settings: LineSettings, webhook_url: str) -> AsyncIterator[Diagnosis]:
    api = Api(settings)
    try:
        name = (await api.bot_info()).display_name
        answer = await api.get("/v2/bot/channel/webhook/endpoint")
    finally:
        await api.close()
    yield ok(f"signed in as {name}; channel_secret is not checked, since only a webhook's signature can show it")
    hook = Endpoint() if answer.status == 404 else answer.expect(Endpoint)
    yield webhook_diagnosis(hook.endpoint, webhook_url, CONSOLE)
    if not hook.active:
        yield problem("webhooks are switched off", f"Switch on Use webhook and Webhook redelivery in {CONSOLE}.")


GUIDE = Guide(steps=STEPS, examine=examine, needs_webhook=True)
