"""A client of OpenAI's SDK that costs less CPU for each request. Importing the SDK is slow, so import this late."""

from functools import cached_property
from typing import Any

import httpx2
from openai import AsyncOpenAI, DefaultAioHttpClient
from openai.resources.chat import AsyncChat, AsyncCompletions

CONNECT_SECONDS = 5


def http_client() -> httpx2.AsyncClient:
    """The SDK's aiohttp transport saves 6% of a message's CPU."""
    return DefaultAioHttpClient(follow_redirects=False, event_hooks={"request": [_limit_connecting]})


async def _limit_connecting(request: httpx2.Request) -> None:
    """A request's one time limit is meant for the answer. A host that cannot be reached should fail much sooner."""
    request.extensions["timeout"] = request.extensions.get("timeout", {}) | {"connect": CONNECT_SECONDS}


class QuickClient(AsyncOpenAI):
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
    async def create(self, *, messages: Any, **rest: Any) -> Any:
        """The SDK walks every message against its type hints, to change nothing. `extra_body` is sent as it is given.

        In a long conversation that walk is a fifth of a message's CPU.
        """
        body = {"messages": tuple(messages)}  # a list would be searched for large images, which is one more walk
        if rest.get("tools"):
            body["tools"] = tuple(rest.pop("tools"))
        rest["extra_body"] = body | (rest.get("extra_body") or {})
        return await super().create(messages=[], **rest)
