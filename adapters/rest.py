"""A small HTTP client for the platforms that are called without an SDK."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import aiohttp
from pydantic import BaseModel, ValidationError
from yarl import URL

from adapters.adapter import ConnectionLostError
from adapters.calls import CallError, bad_status, no_answer
from adapters.download import download
from adapters.proxy import proxy_for

CALL_SECONDS = 20
CONNECT_SECONDS = 10

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Answer:
    """An HTTP response, read whole."""

    platform: str
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    def read(self, model: type[Model]) -> Model | None:
        try:
            return model.model_validate_json(self.body)
        except ValidationError:
            return None

    def expect(self, model: type[Model]) -> Model:
        if self.status != 200:
            raise self.error()
        if (content := self.read(model)) is None:
            raise ConnectionLostError(f"{self.platform}'s answer could not be read: check api_url")
        return content

    def error(self) -> CallError:
        return bad_status(self.platform, self.status, self.headers)


class RestClient:
    """A call raises `CallError` only if no answer comes."""

    def __init__(self, platform: str, url: str, authorization: str = "") -> None:
        self.url = url.rstrip("/")
        self._platform = platform
        self._proxy = proxy_for(self.url)
        self._credentials = {"Authorization": authorization} if authorization else {}
        self._session: aiohttp.ClientSession | None = None

    async def get(self, path: str) -> Answer:
        """`path` is already encoded, and may have a query."""
        return await self._call("GET", path, {})

    async def post(
        self,
        path: str,
        *,
        json: object = None,
        form: Mapping[str, str] | aiohttp.FormData | None = None,
        headers: Mapping[str, str] | None = None,
        seconds: float = CALL_SECONDS,
    ) -> Answer:
        return await self._call("POST", path, headers or {}, json, form, seconds)

    async def download(self, url: str, limit: int, redirects: Collection[str] = ()) -> bytes:
        """`url` gets the credentials, so it must be one that the adapter built."""
        return await download(self._open(), url, origins=[url, *redirects], limit=limit, credentials=self._credentials)

    async def close(self) -> None:
        if self._session is not None:
            session = self._session
            self._session = None
            await session.close()

    async def _call(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        json: object = None,
        form: object = None,
        seconds: float = CALL_SECONDS,
    ) -> Answer:
        url = URL(self.url + path, encoded=True)
        headers = {**headers, **self._credentials}
        timeout = aiohttp.ClientTimeout(total=seconds, connect=CONNECT_SECONDS)
        try:
            async with self._open().request(
                method,
                url,
                headers=headers,
                json=json,
                data=form,
                allow_redirects=False,
                timeout=timeout,
                proxy=self._proxy,
            ) as response:
                return Answer(self._platform, response.status, response.headers, await response.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise no_answer(self._platform, error) from None

    def _open(self) -> aiohttp.ClientSession:
        # Adapters are built in a worker thread, and a session needs the event loop.
        if self._session is None:
            self._session = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        return self._session
