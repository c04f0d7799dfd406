"""A client of OpenAI's SDK that costs less CPU for each request. Importing the SDK is slow, so import this late."""

from functools import cached_property
from typing import Any

import aiohttp
import httpx2
from openai import AsyncOpenAI, AsyncStream, DefaultAioHttpClient, NotGiven, Omit, RequestOptions
from openai.resources.chat import AsyncChat, AsyncCompletions
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic_core import to_json

CONNECT_SECONDS = 5


def http_client() -> httpx2.AsyncClient:
    """The SDK's aiohttp transport saves 6% of a message's CPU."""
    return _HttpClient(follow_redirects=False, event_hooks={"request": [_limit_connecting]})


class _HttpClient(DefaultAioHttpClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Sends the request once more, at once, if the server closed the connection without answering.

        llama.cpp's server closes a kept connection after each stream, so the next request may find it dead. Taken for
        an outage, that would delay the answer or send it to a fallback model.
        """
        try:
            return await super().send(request, **options)
        except httpx2.TransportError as error:
            if not _was_closed_unanswered(error.__cause__):
                raise
        return await super().send(request, **options)


def _was_closed_unanswered(error: BaseException | None) -> bool:
    was_open = not isinstance(error, aiohttp.ClientConnectorError)
    return was_open and isinstance(
        error, aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | aiohttp.ClientConnectionResetError
    )


async def _limit_connecting(request: httpx2.Request) -> None:
    """A request's one time limit is meant for the answer. A host that cannot be reached should fail much sooner."""
    request.extensions["timeout"] = request.extensions.get("timeout", {}) | {"connect": CONNECT_SECONDS}


class QuickClient(AsyncOpenAI):
    """The SDK's client, with `_Completions` as its `chat.completions`."""

    @cached_property
    def chat(self) -> AsyncChat:
        return _Chat(self)


class _Chat(AsyncChat):
    def __init__(self, client: AsyncOpenAI) -> None:
        super().__init__(client)
        self._completions = _Completions(client)

    @cached_property
    def completions(self) -> AsyncCompletions:
        return self._completions


class _Completions(AsyncCompletions):
    """The SDK's own `create` walks every message against its type hints, to change nothing.

    In a long conversation that is a fifth of a message's CPU, so this uses the SDK's way to post a ready body.
    """

    def __init__(self, client: AsyncOpenAI) -> None:
        super().__init__(client)
        self._poster = client

    async def create(self, **fields: Any) -> Any:
        options = RequestOptions(
            headers=fields.pop("extra_headers", None) or {},
            timeout=fields.pop("timeout", self._poster.timeout),
            security={"bearer_auth": True},  # never an admin's key from the environment
        )
        fields |= fields.pop("extra_body", None) or {}
        body = {name: value for name, value in fields.items() if not isinstance(value, Omit | NotGiven)}
        return await self._poster.post(
            "/chat/completions",
            content=to_json(body),
            options=options,
            cast_to=ChatCompletion,
            stream=bool(body.get("stream")),
            stream_cls=AsyncStream[ChatCompletionChunk],
        )
