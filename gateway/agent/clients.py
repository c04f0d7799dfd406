"""A provider's SDK client: how it is made, with no retries of its own, and how it is closed."""

from collections.abc import Mapping
from typing import Any

import anyio
from pydantic_ai.models import Model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.settings import ModelSettings as RequestSettings

_WITH_QUICK_CLIENT = ("openai", "openai-chat", "openai-responses", "ollama")


def make_provider(name: str, arguments: Mapping[str, str]) -> Provider[Any]:
    """Raises `TypeError` for an argument that the provider does not take."""
    if name not in _WITH_QUICK_CLIENT:
        return infer_provider_class(name)(**arguments) if arguments else infer_provider(name)
    from gateway.agent.openai_client import QuickClient, http_client

    kind: Any = infer_provider_class(name)
    http = http_client()
    usual = kind(**arguments, http_client=http).client  # the provider knows its variables, and when no key is needed
    quick = QuickClient(base_url=usual.base_url, api_key=usual.api_key, http_client=http)
    provider: Provider[Any] = kind(openai_client=quick)
    return provider


def turn_off_retries(model: Model) -> RequestSettings:
    """The SDK's retries would multiply ours. Returns what each request must carry where the client has no switch."""
    client: Any = getattr(model, "client", None)
    if not hasattr(client, "max_retries"):
        return {"max_retries": 0}
    client.max_retries = 0  # as a request's setting, it would have the client copied each time
    return {}


async def close_model(model: Model) -> None:
    with anyio.CancelScope(shield=True):
        async with model:  # on leaving, Pydantic AI closes the HTTP client if it made that itself
            if model.system in _WITH_QUICK_CLIENT:
                await model.client.close()  # type: ignore[attr-defined]
