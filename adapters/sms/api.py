"""The calls to Twilio's REST API."""

from collections.abc import AsyncGenerator, Mapping
from typing import TypeVar
from urllib.parse import urlencode

import aiohttp
from pydantic import BaseModel, ValidationError

from adapters.adapter import Delivered, Outcome, Refused, SetupError
from adapters.calls import CallError
from adapters.platform_clock import PlatformClock
from adapters.rest import RestClient
from adapters.sms.failures import TEMPLATES_ONLY, reason_for
from adapters.sms.payloads import Media, MediaPage, Page, Record, SendResult
from adapters.sms.settings import SmsSettings

MEDIA_ORIGINS = ("https://mms.twiliocdn.com", "https://s3-external-1.amazonaws.com")
"""Where the API redirects to for media that need authentication, and for older ones that do not."""
PAGE_SIZE = 200

OPTED_OUT = Refused("the recipient has opted out (Twilio error 21610): only they can undo that, by texting START")

Model = TypeVar("Model", bound=BaseModel)


class Api:
    def __init__(self, settings: SmsSettings) -> None:
        authorization = aiohttp.encode_basic_auth(settings.account_sid, settings.auth_token.get_secret_value())
        self._client = RestClient("Twilio", str(settings.api_url), authorization)
        self._messages = f"/2010-04-01/Accounts/{settings.account_sid}/Messages"
        self._number = settings.from_number
        self.clock = PlatformClock()
        self.status_callback = ""
        """Where Twilio is to report what becomes of each text."""

    async def send(self, number: str, text: str) -> Outcome:
        form = {"To": number, "From": self._number, "Body": text}
        if self.status_callback:
            form["StatusCallback"] = self.status_callback
        try:
            answer = await self._client.post(f"{self._messages}.json", form=form)
        except CallError as error:
            return error.outcome
        result = answer.read(SendResult) or SendResult()
        if answer.status in (200, 201) and result.sid:
            return Delivered(result.sid)
        if result.code == 21610:
            return OPTED_OUT
        if result.code and (answer.status == 400 or result.code == TEMPLATES_ONLY):
            return Refused(reason_for(result.code))
        return answer.error().outcome

    async def pages(self, filters: Mapping[str, str]) -> AsyncGenerator[list[Record | None], None]:
        """The log, newest first. None stands for a record that cannot be read."""
        path: str | None = f"{self._messages}.json?{urlencode({**filters, 'PageSize': PAGE_SIZE})}"
        while path:
            page = await self._get(path, Page)
            yield [_record(raw) for raw in page.messages]
            path = page.next_page_uri

    async def read_clock(self) -> None:
        await self._get(f"{self._messages}.json?{urlencode({'To': self._number, 'PageSize': 1})}", Page)

    async def media(self, record: Record) -> list[Media]:
        if not record.num_media:
            return []
        answer = await self._client.get(f"{self._messages}/{record.sid}/Media.json")
        return [] if answer.status == 404 else answer.expect(MediaPage).media_list

    async def download(self, message_sid: str, media_sid: str, limit: int) -> bytes:
        url = f"{self._client.url}{self._messages}/{message_sid}/Media/{media_sid}"
        return await self._client.download(url, limit, MEDIA_ORIGINS)

    async def close(self) -> None:
        await self._client.close()

    async def _get(self, path: str, model: type[Model]) -> Model:
        answer = await self._client.get(path)
        if answer.status in (401, 403, 404):
            raise SetupError("Twilio rejected account_sid or auth_token: copy the live pair from the Twilio Console")
        content = answer.expect(model)
        self.clock.note(answer.headers.get("Date"))
        return content


def _record(raw: object) -> Record | None:
    try:
        return Record.model_validate(raw)
    except ValidationError:
        return None
