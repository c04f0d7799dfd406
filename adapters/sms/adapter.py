"""SMS through Twilio: texts come by webhook, and the account's log fills the gaps."""

from datetime import datetime
from functools import partial

import anyio

from adapters.adapter import (
    Adapter,
    Capabilities,
    Host,
    Outcome,
    WebhookRequest,
    WebhookResponse,
)
from adapters.feed import Step, WebhookFeed
from adapters.markup.document import Document
from adapters.message import Address, Attachment, Malformed
from adapters.sms.api import Api
from adapters.sms.backfill import Backfill
from adapters.sms.posting import Poster
from adapters.sms.settings import SmsSettings
from adapters.sms.signature import signed_form
from adapters.sms.translate import Translator, read_failure, read_form

EMPTY_TWIML = WebhookResponse(200, "<Response/>", "text/xml")
SETTLING_SECONDS = 2.0
"""A report of failure can overtake the answer to the send, so it waits until the text is on record as sent."""


class SmsAdapter(Adapter):
    capabilities = Capabilities(text_limit=1600, previews="uncontrolled")
    listens_alone = False

    def __init__(self, settings: SmsSettings) -> None:
        self._auth_token = settings.auth_token
        self._number = settings.from_number
        self._api = Api(settings)
        self._translator = Translator(settings.from_number)
        self._poster = Poster(self._api, settings.from_number, self._translator.note_opt_out)
        self._feed = WebhookFeed(waits_for_backfill=True)

    async def run(self, host: Host, since: datetime) -> None:
        # Twilio refuses a text whose callback it could not reach, such as one on localhost.
        if host.webhook_url.startswith("https://"):
            self._api.status_callback = host.webhook_url
        backfill = Backfill(self._api, self._translator, self._number, host, since)
        await self._feed.serve(host, backfill.catch_up)

    async def platform_time(self) -> datetime:
        if not self._api.clock.has_answer:
            await self._api.read_clock()
        return self._api.clock.now()

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        form = signed_form(self._auth_token.get_secret_value(), request)
        if form is None:
            return WebhookResponse(403, "The signature does not match: check auth_token and http.public_url.")
        self._api.status_callback = host.webhook_url
        if failure := read_failure(form, host):
            await anyio.sleep(SETTLING_SECONDS)
            await host.accept(failure)
        text = read_form(form, self._number, self._api.clock.now())
        if isinstance(text, Malformed):
            await host.accept(text)
        elif text and not await self._feed.take([Step(text.number, partial(self._translator.offer, host, text))]):
            return WebhookResponse(503, "Earlier messages are still being fetched. This one will be too.")
        return EMPTY_TWIML

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        return await self._poster.send(address, self.render(part), key=key, repeat=repeat)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await self._api.download(attachment.reference["message"], attachment.reference["media"], limit)

    async def close(self) -> None:
        await self._api.close()
