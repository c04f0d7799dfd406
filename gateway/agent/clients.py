"""Takes work that is done again for every request out of a provider's client."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings as RequestSettings

_Customize = Callable[[ModelRequestParameters], ModelRequestParameters]


def tune(model: Model) -> RequestSettings:
    """Returns what each request must still say. The SDK's retries go, since they would multiply ours."""
    client: Any = getattr(model, "client", None)
    if not hasattr(client, "max_retries"):
        return {"max_retries": 0}
    client.max_retries = 0  # as a request's setting, it would have the client copied each time
    if type(client).__module__.partition(".")[0] == "openai":
        client.chat.completions.create = partial(_as_they_are, client.chat.completions.create)
        vars(model)["customize_request_parameters"] = _like_last_time(model.customize_request_parameters)
    return {}


def _as_they_are(create: Callable[..., Awaitable[Any]], *, messages: list[Any], **rest: Any) -> Awaitable[Any]:
    """The SDK walks the whole history against its type hints, to change nothing. It leaves `extra_body` alone."""
    body = {"messages": messages} | ({"tools": rest.pop("tools")} if rest.get("tools") else {})
    return create(messages=[], **rest | {"extra_body": body | (rest.get("extra_body") or {})})


def _like_last_time(customize: _Customize) -> _Customize:
    """It rewrites every tool's schema, and one request nearly always offers the same tools as the one before."""
    last: list[ModelRequestParameters] = []

    def remembering(parameters: ModelRequestParameters) -> ModelRequestParameters:
        if not last or last[0] != parameters:
            last[:] = parameters, customize(parameters)
        return last[1]

    return remembering
