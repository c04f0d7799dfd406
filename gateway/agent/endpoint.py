"""One model at one provider, and a single request to it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import anyio
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelContextWindowExceededError
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings as RequestSettings
from pydantic_ai.tools import ToolDefinition

from gateway.agent.clients import turn_off_retries
from gateway.agent.cost.meter import MeteredRequest
from gateway.agent.ollama import window_of
from gateway.agent.reasoning_guard import ReasoningGuard
from gateway.agent.settings import ModelSettings
from gateway.agent.tokens import estimated_tokens, text_of
from gateway.agent.tool_schemas import remembering_schemas
from gateway.agent.tools.tool import Tool

_OPENAI_URL = re.compile(r"https://(\w+\.)?api\.openai\.com/")


@dataclass(frozen=True)
class Prompt:
    """Everything that the model is sent in one request."""

    instructions: str
    messages: Sequence[ModelMessage]
    tools: Sequence[Tool] = ()

    @cached_property
    def text(self) -> str:
        tools = (f"{each.name}{each.description}{each.parameters}" for each in self.tools)
        return "".join([self.instructions, *tools, text_of(self.messages)])

    @property
    def parameters(self) -> ModelRequestParameters:
        tools = [
            ToolDefinition(
                name=each.name, description=each.description, parameters_json_schema=dict(each.parameters), strict=False
            )
            for each in self.tools
        ]
        return ModelRequestParameters(instruction_parts=[InstructionPart(self.instructions)], function_tools=tools)


class Endpoint:
    """Owns a model's request settings, and what has been learnt of its behaviour."""

    def __init__(self, model: Model, settings: ModelSettings, data_folder: Path | None = None) -> None:
        """May import a provider's SDK, so call it from a worker thread."""
        self.model = remembering_schemas(model)
        self.settings = settings
        self.avoided_until = 0.0
        self._request_settings = turn_off_retries(self.model) | _limits(settings)
        self._reasoning = ReasoningGuard(settings, data_folder)
        self._ollama = window_of(model)

    @property
    def caches(self) -> bool:
        """OpenAI's fields for caching are chosen by the model's name, and a compatible server may reject them."""
        return self.settings.cache and not is_compatible_server(self.model)

    async def context_window(self) -> int | None:
        """In tokens, or None if it is not known."""
        if self._ollama:
            reported = await self._ollama.tokens()
            known = [tokens for tokens in (reported, self.settings.context_tokens) if tokens]
            return min(known, default=self._ollama.DEFAULT_TOKENS)
        return self.settings.context_tokens or (None if self.settings.is_local else self.model.context_window)

    async def request(
        self, prompt: Prompt, metered: MeteredRequest, *, cache: bool, on_event: Callable[[str | None], None]
    ) -> ModelResponse:
        """Raises `TimeoutError` once the model has been silent for too long.

        `on_event` is called for everything that the model sends: with the text so far, if there is more to show.
        """
        may_cut_silently = self._ollama or self.settings.context_tokens
        if may_cut_silently and estimated_tokens(prompt.text) > (await self.context_window() or 0):
            raise ModelContextWindowExceededError(self.settings.name, "The prompt is larger than the context window.")
        settings = self._request_settings | RequestSettings(cache=cache and self.caches)
        with anyio.fail_after(self.settings.timeout_seconds) as silence:
            if not self.settings.stream:
                return await model_request(
                    self.model, prompt.messages, model_settings=settings, model_request_parameters=prompt.parameters
                )
            written = ""
            async with model_request_stream(
                self.model, prompt.messages, model_settings=settings, model_request_parameters=prompt.parameters
            ) as events:
                try:
                    async for event in events:
                        silence.deadline = anyio.current_time() + self.settings.timeout_seconds
                        words = _text_in(event)
                        written += words
                        if _is_thinking(event):
                            self._reasoning.note_separate_reasoning()
                        on_event(written if words and self._reasoning.may_show(written) else None)
                finally:
                    metered.response = events.get()
        await self._reasoning.note_answer(written)
        return metered.response


def is_compatible_server(model: Model) -> bool:
    """It speaks OpenAI's API, but is not OpenAI."""
    return model.system == "openai" and not _OPENAI_URL.match(model.base_url or "")


def _limits(settings: ModelSettings) -> RequestSettings:
    # The SDKs' own limit on each read would otherwise end a wait that `timeout_seconds` allows.
    limits = RequestSettings(timeout=settings.timeout_seconds + 1)
    if settings.max_output_tokens:
        limits["max_tokens"] = settings.max_output_tokens
    if settings.thinking:
        limits["thinking"] = False if settings.thinking == "off" else settings.thinking
    return limits


def _text_in(event: object) -> str:
    match event:
        case PartStartEvent(part=TextPart(content=words)) | PartDeltaEvent(delta=TextPartDelta(content_delta=words)):
            return words
    return ""


def _is_thinking(event: object) -> bool:
    return isinstance(event, PartStartEvent) and event.part.part_kind == "thinking"
