"""Adjusts a provider's SDK client: a cheaper transport, no retries of its own, no needless pass over the history."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import anyio
import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings as RequestSettings

CONNECT_SECONDS = 5
_WITH_AIOHTTP = ("openai", "openai-chat", "openai-responses", "ollama")


def http_client_for(provider: str) -> httpx2.AsyncClient | None:
    """None where the provider is to make its own. The SDK's aiohttp transport saves 6% of a message's CPU."""
    if provider not in _WITH_AIOHTTP:
        return None
    from openai import DefaultAioHttpClient

    return DefaultAioHttpClient(follow_redirects=False, event_hooks={"request": [_limit_connecting]})


async def _limit_connecting(request: httpx2.Request) -> None:
    """A request's one time limit is meant for the answer. A host that cannot be reached should fail much sooner."""
    request.extensions["timeout"] = request.extensions.get("timeout", {}) | {"connect": CONNECT_SECONDS}


async def close_model(model: Model) -> None:
    with anyio.CancelScope(shield=True):
        async with model:  # on leaving, Pydantic AI closes the HTTP client if it made that itself
            if _uses_openai_sdk(model):
                await model.client.close()  # type: ignore[attr-defined]


def _uses_openai_sdk(model: Model) -> bool:
    return type(getattr(model, "client", None)).__module__.partition(".")[0] == "openai"


def tune(model: Model) -> RequestSettings:
    """Returns the settings that each request must still carry. The SDK's retries go, since they would multiply ours."""
    client: Any = getattr(model, "client", None)
    if not hasattr(client, "max_retries"):
        return {"max_retries": 0}
    client.max_retries = 0  # as a request's setting, it would have the client copied each time
    if _uses_openai_sdk(model):
        client.chat.completions.create = partial(_create_untransformed, client.chat.completions.create)
    return {}


def _create_untransformed(create: Callable[..., Awaitable[Any]], *, messages: list[Any], **rest: Any) -> Awaitable[Any]:
    """OpenAI's SDK walks every message against its type hints, to change nothing, but leaves `extra_body` alone.

    In a long conversation that walk is a fifth of a message's CPU. This relies on the SDK's internals, so it is pinned.
    """
    body = {"messages": tuple(messages)}  # a list would be searched for large images, which is one more walk
    if rest.get("tools"):
        body["tools"] = tuple(rest.pop("tools"))
    rest["extra_body"] = body | (rest.get("extra_body") or {})
    return create(messages=[], **rest)
