"""A small client for platforms that need no SDK, and what its answers mean for a send."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import aiohttp
from pydantic import BaseModel, ValidationError
from yarl import URL

from adapters.adapter import ConnectionLostError, Refused, Unknown
from adapters.download import download

TIMEOUT = aiohttp.ClientTimeout(total=20, connect=10)
REJECTED_CREDENTIALS_SECONDS = 60

Model = TypeVar("Model", bound=BaseModel)


class NoAnswerError(ConnectionLostError):
    def __init__(self, platform: str, cause: Exception) -> None:
        super().__init__(f"{platform} did not answer ({type(cause).__name__})")
        never_left = isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
        self.outcome = Refused(str(self), retry_after=0) if never_left else Unknown(str(self))


@dataclass(frozen=True, slots=True)
class Answer:
    platform: str
    status: int
    retry_after: float
    body: bytes = field(repr=False)

    def read(self, model: type[Model]) -> Model | None:
        try:
            return model.model_validate_json(self.body)
        except ValidationError:
            return None

    def expect(self, model: type[Model]) -> Model:
        if self.status != 200:
            raise ConnectionLostError(self._reason, retry_after=self.retry_after)
        if (content := self.read(model)) is None:
            raise ConnectionLostError(f"{self.platform}'s answer could not be read: check api_url")
        return content

    def failure(self) -> Refused | Unknown:
        """The outcome of a send that was not confirmed."""
        if self.status == 429:
            return Refused(f"{self.platform} is limiting the rate", self.retry_after)
        if self.status == 401:
            # Not for good: the reply should still go out once an admin has put them right.
            return Refused(f"{self.platform} rejected the credentials", REJECTED_CREDENTIALS_SECONDS)
        return Refused(self._reason) if 300 <= self.status < 500 else Unknown(self._reason)

    @property
    def _reason(self) -> str:
        return f"{self.platform} answered with status {self.status}"


class RestClient:
    def __init__(self, platform: str, url: str, authorization: str) -> None:
        self.url = url.rstrip("/")
        self._platform = platform
        self._credentials = {"Authorization": authorization}
        self._session: aiohttp.ClientSession | None = None

    async def get(self, path: str) -> Answer:
        """`path` is already encoded, and may have a query."""
        return await self._call("GET", path, {})

    async def post(
        self,
        path: str,
        *,
        json: object = None,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        return await self._call("POST", path, headers or {}, json, form)

    async def download(self, url: str, limit: int, redirects: Collection[str] = ()) -> bytes:
        """`url` gets the credentials, so it must be one that the adapter built."""
        return await download(self._open(), url, origins=[url, *redirects], limit=limit, credentials=self._credentials)

    async def close(self) -> None:
        if self._session is not None:
            session, self._session = self._session, None
            await session.close()

    async def _call(
        self, method: str, path: str, headers: Mapping[str, str], json: object = None, form: object = None
    ) -> Answer:
        url, headers = URL(self.url + path, encoded=True), {**headers, **self._credentials}
        try:
            async with self._open().request(
                method, url, headers=headers, json=json, data=form, allow_redirects=False, timeout=TIMEOUT
            ) as response:
                wait = response.headers.get("Retry-After", "")
                return Answer(
                    self._platform, response.status, float(wait) if wait.isdecimal() else 0, await response.read()
                )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoAnswerError(self._platform, error) from None

    def _open(self) -> aiohttp.ClientSession:
        # Adapters are built in a worker thread, and a session needs the event loop.
        if self._session is None:
            self._session = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        return self._session
