"""One request to the model: retry what may pass, and word what does not."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import anyio
import tenacity
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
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

from gateway.agent.settings import ModelSettings
from gateway.agent.turn import NoAnswer
from gateway.logs import describe, first_cause
from gateway.store.progress import Usage
from gateway.tools.tool import Tool

LONGEST_WAIT = 60
_EMPTY_TRIES = 2
_ONE_TRY: RequestSettings = {"max_retries": 0}  # the SDK's retries would multiply ours
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    TimeoutError,
)
_REASONS: dict[type[BaseException] | tuple[type[BaseException], ...], str] = {
    exceptions.ModelAuthenticationError: "the model's provider does not accept my key, which an admin must check",
    exceptions.ModelQuotaExceededError: "the account with the model's provider is out of credit",
    exceptions.ModelNotFoundError: "the provider does not know the configured model, which an admin must check",
    exceptions.ModelContextWindowExceededError: "it is too long for the model",
    exceptions.ContentFilterError: "the model's provider refused it",
    exceptions.ModelRequestRejectedError: "the model's provider rejected the request",
    _PASSING: "the model is not responding",
    exceptions.UnexpectedModelBehavior: "the model gave no usable answer",
}
log = logging.getLogger(__name__)


class Asker:
    def __init__(self, model: Model, settings: ModelSettings) -> None:
        self._model, self._settings = model, settings
        self.is_local, self.context_window = settings.is_local, None if settings.is_local else model.context_window

    async def ask(
        self,
        messages: Sequence[ModelMessage],
        instructions: str,
        tools: Sequence[Tool],
        *,
        on_text: Callable[[str], None] | None,
        on_usage: Callable[[Usage], None],
        if_blank: str | None = None,
    ) -> ModelResponse:
        """The response has text or tool calls. `on_text` is given its text so far, from the start again on a retry."""
        parameters = ModelRequestParameters(
            instruction_parts=[InstructionPart(content=instructions)],
            function_tools=[
                ToolDefinition(
                    name=each.name,
                    description=each.description,
                    parameters_json_schema=dict(each.parameters),
                    strict=False,
                )
                for each in tools
            ],
        )

        async def attempt() -> ModelResponse:
            with anyio.fail_after(self._settings.timeout_seconds):
                response = await self._request(messages, parameters, on_text)
            counts = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
            on_usage(Usage(model=self._settings.name, **{name: getattr(response.usage, name) for name in counts}))
            return _usable(response, if_blank)

        retrying = tenacity.AsyncRetrying(
            retry=_worth_another_try,
            wait=_wait,
            stop=tenacity.stop_after_attempt(self._settings.attempts),
            before_sleep=lambda state: log.warning("The model failed (%s); trying again", named(_error_of(state))),
            reraise=True,
        )
        return await retrying(attempt)

    async def _request(
        self,
        messages: Sequence[ModelMessage],
        parameters: ModelRequestParameters,
        on_text: Callable[[str], None] | None,
    ) -> ModelResponse:
        model, written = self._model, ""
        if on_text is None:
            return await model_request(model, messages, model_settings=_ONE_TRY, model_request_parameters=parameters)
        async with model_request_stream(
            model, messages, model_settings=_ONE_TRY, model_request_parameters=parameters
        ) as events:
            async for event in events:
                match event:
                    case (
                        PartStartEvent(part=TextPart(content=words))
                        | PartDeltaEvent(delta=TextPartDelta(content_delta=words))
                    ):
                        on_text(written := written + words)
            return events.get()


def _usable(response: ModelResponse, if_blank: str | None) -> ModelResponse:
    """Providers reject a history that holds blank text, so none is kept."""
    if response.finish_reason == "content_filter":
        raise exceptions.ContentFilterError("refused")
    parts = [part for part in response.parts if not isinstance(part, TextPart) or part.content.strip()]
    response = replace(response, parts=parts)
    if response.text or response.tool_calls:
        return response
    if if_blank is None:
        raise exceptions.UnexpectedModelBehavior("blank")
    return replace(response, parts=[TextPart(if_blank)])


def overflowed(error: Exception) -> bool:
    return isinstance(error, exceptions.ModelContextWindowExceededError) or getattr(error, "status_code", 0) == 413


def no_answer(error: BaseException) -> NoAnswer:
    reason = next((why for kind, why in _REASONS.items() if isinstance(error, kind)), "something went wrong on my side")
    log.error("A turn failed: %s (%s)", reason, named(error))
    return NoAnswer(f"I could not answer that: {reason}. Please send it again later.")


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    error = state.outcome.exception() if state.outcome else None
    return error and first_cause(error)


def _worth_another_try(state: tenacity.RetryCallState) -> bool:
    error = _error_of(state)
    if isinstance(error, exceptions.UnexpectedModelBehavior) and not isinstance(error, exceptions.ContentFilterError):
        return state.attempt_number < _EMPTY_TRIES
    return isinstance(error, _PASSING)


def _wait(state: tenacity.RetryCallState) -> float:
    asked = getattr(_error_of(state), "retry_after", None) or 0
    return min(max(asked, tenacity.wait_exponential_jitter(jitter=0.5)(state)), LONGEST_WAIT)


def named(error: BaseException | None) -> str:
    """A provider's own words are left out, since they can quote the request."""
    if status := getattr(error, "status_code", None):
        return f"status {status}"
    if error is None or isinstance(error, exceptions.AgentRunError | TimeoutError):
        return type(error).__name__
    return describe(error)
