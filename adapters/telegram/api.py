"""Calls to the Bot API, with failures in our own words: Telegram's descriptions can quote a message.

No SDK is used. The adapter needs a few methods and reads their JSON itself, while importing aiogram builds a model for
every type of the API, which takes seconds and over 100 MB.
"""

import io
import json
from functools import partial
from typing import Any
from urllib.parse import quote

import aiohttp
from pydantic import BaseModel

from adapters.calls import CallError, Failure
from adapters.rest import Answer, RestClient
from adapters.telegram.settings import TelegramSettings
from adapters.upload import OutboundFile

CALL_SECONDS = 20
BAD_TOKEN = "Telegram rejects the token: set channels.telegram.token to the one that @BotFather shows, or check api_url"
NOT_THE_BOT_API = "the answer was not one of the Bot API's"
BAD_REQUESTS = {
    "chat not found": "the chat does not exist, or the bot is not in it",
    "thread not found": "the topic was deleted",
    "topic_closed": "the topic is closed",
    "rights": "the bot lacks a permission in this chat",
    "too long": "the message is too long",
    "not found": "the message no longer exists",
}


class Parameters(BaseModel, frozen=True):
    retry_after: int = 0
    migrate_to_chat_id: int | None = None


class Response(BaseModel):
    """The envelope of every answer."""

    ok: bool
    error_code: int = 0
    result: Any = None
    description: str = ""
    parameters: Parameters = Parameters()


class BotApiError(CallError):
    """`moved_to` is the chat's new id, if the call failed because its group has become a supergroup."""

    def __init__(self, method: str, failure: Failure, reason: str, response: Response | None = None) -> None:
        response = response or Response(ok=False)
        super().__init__(failure, f"{method} failed: {reason}", retry_after=response.parameters.retry_after)
        self.moved_to = response.parameters.migrate_to_chat_id
        self.is_unknown_method = response.error_code == 404
        """As a Bot API server of an older version answers. So does Telegram's own, to a malformed token."""
        self._description = "" if failure == "unknown" else response.description.lower()

    def says(self, *phrases: str) -> bool:
        """Whether Telegram's description has any of the phrases. It has no codes that tell refusals apart."""
        return any(phrase in self._description for phrase in phrases)


class Api:
    def __init__(self, settings: TelegramSettings) -> None:
        self._client = RestClient("Telegram", str(settings.api_url))
        self._token = settings.token

    async def call(self, method: str, *, seconds: float | None = None, **arguments: object) -> Any:
        """Makes one attempt of at most `seconds`, and returns the result as JSON. Raises `BotApiError`."""
        path = f"/bot{self._token.get_secret_value()}/{method}"
        given = {name: value for name, value in arguments.items() if value is not None}
        post = partial(self._client.post, path, seconds=seconds or CALL_SECONDS)
        has_file = any(isinstance(value, OutboundFile) for value in given.values())
        try:
            answer = await (post(form=_form(given)) if has_file else post(json=given))
        except CallError as error:
            raise BotApiError(method, error.failure, str(error)) from None
        if (response := _read(answer)) is None:
            raise BotApiError(method, "unknown", NOT_THE_BOT_API)
        if answer.status != 200 or not response.ok:
            raise BotApiError(method, *_explain(answer.status, response), response)
        return response.result

    async def download(self, file_path: str, limit: int) -> bytes:
        url = f"{self._client.url}/file/bot{self._token.get_secret_value()}/{quote(file_path)}"
        return await self._client.download(url, limit)

    async def close(self) -> None:
        await self._client.close()


def _form(arguments: dict[str, object]) -> aiohttp.FormData:
    form = aiohttp.FormData(quote_fields=False)
    for name, value in arguments.items():
        if isinstance(value, OutboundFile):
            form.add_field(name, io.BytesIO(value.content), filename=value.name, content_type=value.media_type)
        else:
            form.add_field(name, value if isinstance(value, str) else json.dumps(value))
    return form


def _read(answer: Answer) -> Response | None:
    # Pydantic's own parser refuses half an emoji, so one such message would block every later update.
    try:
        return Response.model_validate(json.loads(answer.body))
    except (ValueError, RecursionError):
        return None


def _explain(status: int, response: Response) -> tuple[Failure, str]:
    if response.parameters.retry_after or status == 429:
        return "later", f"Telegram asks for a pause of {response.parameters.retry_after} s"
    if response.parameters.migrate_to_chat_id:
        return "refused", "the group has become a supergroup"
    match status:
        case 401 | 404:
            return "credentials", BAD_TOKEN
        case 409:
            # Worth another try: the other poller may be our own last process.
            return "later", "another program is reading this bot's updates: stop it, or give each its own bot"
        case 403:
            return "refused", "the bot was blocked or removed, or the user never started it"
        case 400 | 413:
            known = (words for phrase, words in BAD_REQUESTS.items() if phrase in response.description.lower())
            return "refused", next(known, "Telegram calls it a bad request")
    return "unknown", "Telegram had a server error" if status >= 500 else NOT_THE_BOT_API
