"""Adjusts a provider's SDK client: no retries of its own, and no needless pass over the history."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings as RequestSettings


def tune(model: Model) -> RequestSettings:
    """Returns the settings that each request must still carry. The SDK's retries go, since they would multiply ours."""
    client: Any = getattr(model, "client", None)
    if not hasattr(client, "max_retries"):
        return {"max_retries": 0}
    client.max_retries = 0  # as a request's setting, it would have the client copied each time
    if type(client).__module__.partition(".")[0] == "openai":
        client.chat.completions.create = partial(_create_untransformed, client.chat.completions.create)
    return {}


def _create_untransformed(create: Callable[..., Awaitable[Any]], *, messages: list[Any], **rest: Any) -> Awaitable[Any]:
    """OpenAI's SDK walks every message against its type hints, to change nothing, but leaves `extra_body` alone.

    In a long conversation that walk is a fifth of a message's CPU. This relies on the SDK's internals, so it is pinned.
    """
    body = {"messages": messages}
    if rest.get("tools"):
        body["tools"] = rest.pop("tools")
    rest["extra_body"] = body | (rest.get("extra_body") or {})
    return create(messages=[], **rest)
