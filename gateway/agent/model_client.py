"""One request to the model: fall back or retry where that may help, and word what is left."""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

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

from gateway.agent.clients import tune
from gateway.agent.cost.meter import Meter, Reading, text_of
from gateway.agent.settings import ModelSettings
from gateway.agent.tools.tool import Tool
from gateway.agent.turn import NoAnswer
from gateway.common.logs import describe, first_cause

LONGEST_WAIT = 60
REST_SECONDS = 30
"""For so long after an outage, a model is asked last, so that each turn need not wait for it to fail."""
_EMPTY_TRIES = 2
_OPENAI_URL = re.compile(r"https://(\w+\.)?api\.openai\.com/")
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


@dataclass
class Link:
    """One model of a chain."""

    model: Model
    settings: ModelSettings
    rests_until: float = 0

    def __post_init__(self) -> None:
        self.usual = tune(self.model)

    @property
    def caches(self) -> bool:
        """OpenAI's fields for it are chosen by the model's name, and a compatible server may reject them."""
        compatible = self.model.system == "openai" and not _OPENAI_URL.match(self.model.base_url or "")
        return self.settings.cache and not compatible


class ModelClient:
    def __init__(self, chain: Sequence[Link]) -> None:
        self._chain, self._settings = chain, chain[0].settings
        self.is_local = self._settings.is_local
        self.context_window = None if self.is_local else chain[0].model.context_window

    async def ask(
        self,
        messages: Sequence[ModelMessage],
        instructions: str,
        tools: Sequence[Tool],
        *,
        on_text: Callable[[str], None] | None,
        meter: Meter,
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

        def sent() -> str:
            offered = (f"{each.name}{each.description}{each.parameters}" for each in tools)
            return "".join([instructions, *offered, text_of(messages)])

        async def ask_one(link: Link) -> ModelResponse:
            # Writing to a cache costs extra, and a summary is asked for once.
            settings = link.usual | RequestSettings(cache=link.caches and meter.purpose == "turn")
            async with meter.request(link.settings, sent) as reading:
                with anyio.fail_after(self._settings.timeout_seconds):
                    response = await _request(link.model, messages, settings, parameters, on_text, reading)
                reading.response, reading.whole = response, True
                return _usable(response, if_blank)

        retrying = tenacity.AsyncRetrying(
            retry=_worth_another_try,
            wait=_wait,
            stop=tenacity.stop_after_attempt(self._settings.attempts),
            before_sleep=lambda state: log.warning("The model failed (%s); trying again", named(_error_of(state))),
            reraise=True,
        )
        return await retrying(self._down_the_chain, ask_one)

    async def _down_the_chain(self, ask_one: Callable[[Link], Awaitable[ModelResponse]]) -> ModelResponse:
        """If all fail, it raises an error that may pass if there was one, so that the chain is tried again."""
        errors: list[BaseException] = []
        now = anyio.current_time()
        for link in sorted(self._chain, key=lambda each: each.rests_until > now):
            if errors:
                log.warning("The model failed (%s); asking %s", named(errors[-1]), link.settings.name)
            try:
                return await ask_one(link)
            except Exception as error:
                if not _another_may_answer(cause := first_cause(error)):
                    raise
                if isinstance(cause, _PASSING):
                    link.rests_until = anyio.current_time() + REST_SECONDS
                errors.append(cause)
        raise next((each for each in errors if isinstance(each, _PASSING)), errors[0])


async def _request(
    model: Model,
    messages: Sequence[ModelMessage],
    settings: RequestSettings,
    parameters: ModelRequestParameters,
    on_text: Callable[[str], None] | None,
    reading: Reading,
) -> ModelResponse:
    if on_text is None:
        return await model_request(model, messages, model_settings=settings, model_request_parameters=parameters)
    written = ""
    async with model_request_stream(
        model, messages, model_settings=settings, model_request_parameters=parameters
    ) as events:
        try:
            async for event in events:
                match event:
                    case (
                        PartStartEvent(part=TextPart(content=words))
                        | PartDeltaEvent(delta=TextPartDelta(content_delta=words))
                    ):
                        on_text(written := written + words)
        finally:
            reading.response = events.get()
        return reading.response


def _another_may_answer(error: BaseException) -> bool:
    """What is too long is shortened instead, and what one provider refuses is not taken to the next."""
    refused = overflowed(error) or isinstance(error, exceptions.ContentFilterError)
    return isinstance(error, exceptions.AgentRunError | TimeoutError) and not refused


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


def overflowed(error: BaseException) -> bool:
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
