"""Reads the Twilio account's log for texts whose webhook never arrived."""

from contextlib import aclosing
from datetime import UTC, datetime, timedelta

from adapters.adapter import Host
from adapters.message import Malformed
from adapters.sms.api import Api
from adapters.sms.payloads import Record, Text
from adapters.sms.translate import Translator

MAX_BACKFILL = 10_000
OVERLAP = timedelta(minutes=5)
"""Each reading of the log goes back this far before the last, for clock drift and for records that show late."""


class Backfill:
    """Lasts for one run, and knows how far the log has been read."""

    def __init__(self, api: Api, translator: Translator, own_number: str, host: Host, since: datetime) -> None:
        self._api = api
        self._translator = translator
        self._number = own_number
        self._host = host
        self._since = since

    async def catch_up(self) -> None:
        started = self._api.clock.now()
        await self._offer_since(self._since.astimezone(UTC).replace(microsecond=0))
        self._since = max(self._since, started - OVERLAP)

    async def _offer_since(self, since: datetime) -> None:
        for record in reversed(await self._log_since(since)):
            if isinstance(record, Malformed):
                await self._host.accept(record)
            elif record.has_arrived and not self._translator.has_offered(record.sid):
                media = await self._api.media(record)
                text = Text(
                    sid=record.sid,
                    number=record.sender,
                    body=record.body or "",
                    sent_at=record.date_created,
                    media=media,
                )
                await self._translator.offer(self._host, text)

    async def _log_since(self, since: datetime) -> list[Record | Malformed]:
        records: list[Record | Malformed] = []
        async with aclosing(self._api.pages({"To": self._number, "DateSent>": f"{since:%Y-%m-%dT%H:%M:%SZ}"})) as pages:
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
