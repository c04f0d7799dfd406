"""Making the LINE account, and checking it."""

from collections.abc import AsyncIterator

from adapters.adapter import SetupError
from adapters.guide import Diagnosis, Guide, ok, problem, webhook_diagnosis
from adapters.line.adapter import BotInfo
from adapters.line.payloads import Wire
from adapters.line.settings import LineSettings
from adapters.rest import RestClient

WHERE = "the LINE Developers Console, under Messaging API"

STEPS = """\
1. Create a LINE Official Account, enable its Messaging API, and switch off its automatic replies.
2. In the LINE Developers Console, the channel secret under Basic settings is LINE_CHANNEL_SECRET.
3. Under Messaging API, issue a long-lived channel access token: LINE_ACCESS_TOKEN."""


class Endpoint(Wire):
    endpoint: str = ""
    active: bool = False


async def examine(settings: LineSettings, webhook_url: str) -> AsyncIterator[Diagnosis]:
    api = RestClient("LINE", str(settings.api_url), f"Bearer {settings.access_token.get_secret_value()}")
    try:
        if (answer := await api.get("/v2/bot/info")).status in (401, 403):
            raise SetupError(f"LINE rejected access_token: issue a channel access token in {WHERE}")
        name = answer.expect(BotInfo).display_name
        answer = await api.get("/v2/bot/channel/webhook/endpoint")
    finally:
        await api.close()
    yield ok(f"signed in as {name}; channel_secret is not checked, since only a webhook's signature can show it")
    hook = Endpoint() if answer.status == 404 else answer.expect(Endpoint)
    yield webhook_diagnosis(hook.endpoint, webhook_url, WHERE)
    if not hook.active:
        yield problem("webhooks are switched off", f"Switch on Use webhook and Webhook redelivery in {WHERE}.")


GUIDE = Guide(steps=STEPS, examine=examine, needs_webhook=True)
