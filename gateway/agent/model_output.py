"""Screens what the model has written, before any of it is stored or reaches a tool.

The model reads only placeholders, but it can still write a private value: one that it saw in an image, put together
from pieces, or knows from its training.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import ModelResponse, ModelResponsePart, ThinkingPart, ToolCallPart

from gates.pipeline import sanitised
from gateway.agent.history import PRIVATE_REASONING
from gateway.agent.model_client import with_text
from gateway.inbound.screener import Screener
from gateway.store.inbox import InboxItem


class UnscreenedOutputError(Exception):
    """The search for private values failed, so the response can be neither stored nor acted on."""


async def screened(screener: Screener, response: ModelResponse, cause: InboxItem) -> ModelResponse:
    """The response with placeholders for the values in its text and its calls."""
    text = response.text or ""
    reasoning = [each for part in response.parts if isinstance(part, ThinkingPart) for each in _reasoning_in(part)]
    in_calls = [each for call in response.tool_calls for each in _texts_in([call.tool_name, _arguments(call)])]
    texts = list(dict.fromkeys(filter(None, [text, *reasoning, *in_calls])))
    results = await screener.screen_all("model_output", texts, cause)
    if any(result.stopped for result in results):
        raise UnscreenedOutputError
    redacted = {
        raw: result.text for raw, result in zip(texts, results, strict=True) if result.text not in (raw, sanitised(raw))
    }
    if not redacted:
        return response
    # Signed reasoning cannot be edited. It stays in memory for this turn, where its provider may demand it back.
    metadata = {PRIVATE_REASONING: True} if any(each in redacted for each in reasoning) else response.metadata
    response = replace(response, parts=[_redacted_call(part, redacted) for part in response.parts], metadata=metadata)
    return with_text(response, redacted.get(text, text))


def _reasoning_in(part: ThinkingPart) -> Iterator[str]:
    yield part.content
    yield from _texts_in((part.provider_details or {}).get("raw_content"))


def _arguments(call: ToolCallPart) -> Any:
    """Arguments that are not a JSON object are stored all the same, so they are screened as one text."""
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        return call.args


def _texts_in(value: Any) -> Iterator[str]:
    """Keys and numbers count too, since a card number can be either."""
    if isinstance(value, dict):
        yield from _texts_in([*value, *value.values()])
    elif isinstance(value, list):
        for each in value:
            yield from _texts_in(each)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _redacted_call(part: ModelResponsePart, redacted: Mapping[str, str]) -> ModelResponsePart:
    if not isinstance(part, ToolCallPart):
        return part
    arguments = _arguments(part)
    if not any(each in redacted for each in _texts_in([part.tool_name, arguments])):
        return part
    name = "unknown_tool" if part.tool_name in redacted else part.tool_name
    call: ToolCallPart = part
    return replace(call, tool_name=name, args=_redacted_value(arguments, redacted))


def _redacted_value(value: Any, redacted: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {redacted.get(key, key): _redacted_value(each, redacted) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted_value(each, redacted) for each in value]
    return redacted.get(str(value), value)
