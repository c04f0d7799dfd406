"""SMS through Twilio: texts come by webhook, and the account's log fills the gaps."""

import time
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from functools import partial

from cachetools import LRUCache

from adapters.adapter import (
    Adapter,
    Capabilities,
    ConnectionLostError,
    Delivered,
    Host,
    Outcome,
    Refused,
    SetupError,
    WebhookRequest,
    WebhookResponse,
)
from adapters.arrivals import Arrivals
from adapters.markup.document import Document
from adapters.message import Address, Attachment, Malformed
from adapters.sms.api import OPTED_OUT, Record, Twilio
from adapters.sms.settings import SmsSettings
from adapters.sms.signature import signed_form
from adapters.sms.translate import Inbound, Text, read_form

MAX_BACKFILL = 10_000
OVERLAP = timedelta(minutes=5)
"""Each reading of the log goes back this far before the last, for clock drift and for records that show late."""
RECONCILE_SECONDS = 3600
TRIAL_PREFIX = "Sent from your Twilio trial account - "
EMPTY_TWIML = WebhookResponse(200, "<Response/>", "text/xml")


class SmsAdapter(Adapter):
    capabilities = Capabilities(text_limit=1600, previews="uncontrolled")
    listens_alone = False

    def __init__(self, settings: SmsSettings) -> None:
        self._auth_token = settings.auth_token
        self._number = settings.from_number
        self._twilio = Twilio(settings)
        self._inbound = Inbound(settings.from_number)
        self._arrivals = Arrivals(backfills=True)
        self._key_of_sent: LRUCache[str, str] = LRUCache(10_000)

    async def run(self, host: Host, since: datetime) -> None:
        async def catch_up() -> None:
            nonlocal since
            started = datetime.now(UTC)
            await self._backfill(host, since.astimezone(UTC).replace(microsecond=0))
            since = max(since, started - OVERLAP)

        await self._arrivals.serve(host, catch_up)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        form = signed_form(self._auth_token.get_secret_value(), request)
        if form is None:
            return WebhookResponse(403, "The signature does not match: check auth_token and http.public_url.")
        text = read_form(form, self._number)
        if isinstance(text, Malformed):
            await host.accept(text)
        elif text and not await self._arrivals.take([partial(self._inbound.offer, host, text)], [text.number]):
            return WebhookResponse(503, "Earlier messages are still being fetched. This one will be too.")
        return EMPTY_TWIML

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        number, text = address.route.get("number"), self.render(part)
        if number is None:
            return Refused("this chat's phone number is not known: only someone who has texted the bot can be reached")
        try:
            outcome = await self._find_sent(address, text, key) if repeat else None
        except (ConnectionLostError, SetupError) as error:
            return Refused(f"an earlier attempt could not be looked up: {error}", retry_after=0)
        outcome = outcome or await self._twilio.send(number, text)
        if isinstance(outcome, Delivered):
            self._key_of_sent[outcome.message_id] = key
        elif outcome == OPTED_OUT:
            self._inbound.note_opt_out(number)
        return outcome

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await self._twilio.download(attachment.reference["message"], attachment.reference["media"], limit)

    async def close(self) -> None:
        await self._twilio.close()

    async def _backfill(self, host: Host, since: datetime) -> None:
        for record in reversed(await self._log_since(since)):
            if isinstance(record, Malformed):
                await host.accept(record)
            elif record.has_arrived and not self._inbound.has_offered(record.sid):
                media = await self._twilio.media(record)
                text = Text(
                    sid=record.sid,
                    number=record.sender,
                    body=record.body or "",
                    sent_at=record.date_created,
                    media=media,
                )
                await self._inbound.offer(host, text)

    async def _log_since(self, since: datetime) -> list[Record | Malformed]:
        records: list[Record | Malformed] = []
        async with aclosing(
            self._twilio.pages({"To": self._number, "DateSent>": f"{since:%Y-%m-%dT%H:%M:%SZ}"})
        ) as pages:
            async for page in pages:
                for record in page:
                    # Twilio documents its filter for whole days only.
                    if record and record.date_sent and record.date_sent < since:
                        return records
                    if len(records) == MAX_BACKFILL:
                        reason = f"more than {MAX_BACKFILL:,} messages were missed: the oldest were not fetched"
                        return [*records, Malformed(channel="sms", reason=reason)]
                    records.append(record or Malformed(channel="sms", reason="a record of the log could not be read"))
        return records

    async def _find_sent(self, address: Address, text: str, key: str) -> Outcome | None:
        """Twilio takes no idempotency key, so this looks for the same words, sent since the question was asked."""
        earliest = max(float(address.route.get("asked_at", 0)), time.time() - RECONCILE_SECONDS)
        # No filter by date: a message that is still queued has not been sent on any.
        async with aclosing(self._twilio.pages({"To": address.route["number"], "From": self._number})) as pages:
            newest = await anext(pages)
        for record in filter(None, newest):
            if (
                (record.body or "").removeprefix(TRIAL_PREFIX).strip() == text.strip()
                and record.date_created.timestamp() >= earliest
                and record.status not in ("failed", "undelivered", "canceled")
                and self._key_of_sent.get(record.sid, key) == key
            ):
                return Delivered(record.sid)
        return None
