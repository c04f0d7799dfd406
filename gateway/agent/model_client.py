"""Gets one whole answer from a model: it retries, falls back to other models, and has a cut-off answer continued."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import anyio
import tenacity
from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse, ModelResponsePart, TextPart

from gateway.agent import cut_off
from gateway.agent.cost.budgets import OverBudgetError
from gateway.agent.cost.meter import Meter
from gateway.agent.endpoint import Endpoint, Prompt
from gateway.agent.model_errors import error_name, is_model_error, is_outage, is_overflow, is_retryable
from gateway.agent.model_markup import without_markup
from gateway.common.logs import first_cause

RETRY_SECONDS = 40
"""Retries hold one of the turns' slots, so a longer outage is waited out in the inbox instead."""
AVOID_SECONDS = 30
"""For so long after an outage, a model is asked last, so that each turn need not wait for it to fail."""
MAX_CONTINUATIONS = 2
TRIES_WHEN_UNUSABLE = 2
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Request:
    prompt: Prompt
    meter: Meter
    on_text: Callable[[str], None] | None
    may_be_blank: bool
    so_far: str = ""
    """The text that this request continues."""


class ModelClient:
    """Owns a model and its fallbacks, in the order in which they are tried."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self.endpoints = endpoints
        self.settings = endpoints[0].settings

    async def context_window(self) -> int | None:
        return await self.endpoints[0].context_window()

    async def ask(
        self,
        prompt: Prompt,
        meter: Meter,
        *,
        on_text: Callable[[str], None] | None = None,
        if_blank: str | None = None,
    ) -> ModelResponse:
        """Returns text without the model's own markup, or tool calls, or both. Check it with `cut_off.is_cut_off`.

        `on_text` is given the raw text so far, from the start again on a retry.
        """
        request = _Request(prompt, meter, on_text, may_be_blank=if_blank is not None)
        meter.turn.model_silent_since = anyio.current_time()
        try:
            response = await self._continued(request, await self._with_retries(request))
        except cut_off.BrokenOffError as error:
            if not without_markup(error.response.text or "").strip():
                raise
            response = cut_off.as_cut_off(error.response)
        finally:
            meter.turn.model_silent_since = None
        response = with_text(response, without_markup(response.text or ""))
        if response.text or response.tool_calls:
            return response
        if cut_off.is_cut_off(response) or if_blank is None:
            raise exceptions.OutputTokenLimitExceeded("The output limit was reached before any answer.")
        return replace(response, parts=[TextPart(if_blank)])

    async def _continued(self, request: _Request, response: ModelResponse) -> ModelResponse:
        for _ in range(0 if self.settings.is_local else MAX_CONTINUATIONS):
            if not cut_off.is_cut_off(response):
                break
            so_far = response.text or ""
            messages = [*request.prompt.messages, *cut_off.request_to_continue(so_far)]
            prompt = replace(request.prompt, messages=messages)
            try:
                more = await self._with_retries(replace(request, prompt=prompt, so_far=so_far, may_be_blank=False))
            except (exceptions.AgentRunError, OverBudgetError) as error:
                if is_outage(error):
                    raise
                break
            response = with_text(more, cut_off.joined(so_far, more.text or ""))
        return cut_off.as_cut_off(response) if cut_off.is_cut_off(response) else response

    async def _with_retries(self, request: _Request) -> ModelResponse:
        # It refers to itself, so whatever it holds waits for a garbage collection. The prompt is kept out of it.
        retrying = tenacity.AsyncRetrying(
            retry=partial(_is_worth_another_try, in_outage=request.meter.turn.in_outage),
            wait=_seconds_to_wait,
            stop=lambda state: state.attempt_number >= self.settings.attempts or _is_out_of_time(state),
            before_sleep=lambda state: log.warning("The model failed (%s); trying again", error_name(_error_of(state))),
            reraise=True,
        )
        return await retrying(self._with_fallbacks, request)

    async def _with_fallbacks(self, request: _Request) -> ModelResponse:
        """If all fail, it raises a retryable error if there was one, so that they are all tried again."""
        errors: list[BaseException] = []
        now = anyio.current_time()
        for endpoint in sorted(self.endpoints, key=lambda each: each.avoided_until > now):
            if errors:
                log.warning("The model failed (%s); asking %s", error_name(errors[-1]), endpoint.settings.name)
            try:
                return await _ask_once(endpoint, request)
            except Exception as error:
                cause = first_cause(error)
                if not _another_model_may_answer(cause):
                    raise
                if is_retryable(cause):
                    endpoint.avoided_until = anyio.current_time() + AVOID_SECONDS
                errors.append(cause)
        raise min(errors, key=lambda each: (not is_retryable(each), not is_outage(each)))


def with_text(response: ModelResponse, text: str) -> ModelResponse:
    """Puts `text` in the place of the response's own. Providers reject a history with blank text, so none is kept."""
    parts: list[ModelResponsePart] = [
        part for part in response.parts if not isinstance(part, TextPart) or part.content.strip()
    ]
    if len(parts) == len(response.parts) and text == (response.text or ""):
        return response
    first = next((part for part in parts if isinstance(part, TextPart)), TextPart(""))
    parts = [part for part in parts if not isinstance(part, TextPart)]
    if text.strip():
        before_the_calls = len(parts) - len(response.tool_calls)
        parts.insert(before_the_calls, replace(first, content=text))
    return replace(response, parts=parts)


async def _ask_once(endpoint: Endpoint, request: _Request) -> ModelResponse:
    def on_event(written: str | None) -> None:
        request.meter.turn.model_silent_since = anyio.current_time()
        if written and request.on_text:
            request.on_text(request.so_far + written)

    async with request.meter.request(endpoint.settings, lambda: request.prompt.text) as metered:
        # Writing to a cache costs extra, and a summary is asked for only once.
        cache = request.meter.purpose == "turn"
        response = await endpoint.request(request.prompt, metered, cache=cache, on_event=on_event)
        metered.response = response
        metered.whole = True
        if response.finish_reason == "content_filter":
            raise exceptions.ContentFilterError("The provider refused to answer.")
        if cut_off.broke_off(response, streamed=endpoint.settings.stream):
            raise cut_off.BrokenOffError(response)
        has_content = response.tool_calls or without_markup(response.text or "").strip()
        if not (has_content or request.may_be_blank or cut_off.is_cut_off(response)):
            raise exceptions.UnexpectedModelBehavior("The answer is blank.")
        return response


def _another_model_may_answer(error: BaseException) -> bool:
    """What is too long is shortened instead, and what one provider refuses is not taken to the next."""
    return is_model_error(error) and not (is_overflow(error) or isinstance(error, exceptions.ContentFilterError))


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    error = state.outcome.exception() if state.outcome else None
    return error and first_cause(error)


def _is_worth_another_try(state: tenacity.RetryCallState, *, in_outage: bool) -> bool:
    error = _error_of(state)
    if isinstance(error, exceptions.UnexpectedModelBehavior) and not isinstance(error, exceptions.ContentFilterError):
        return state.attempt_number < TRIES_WHEN_UNUSABLE
    return is_retryable(error) and not in_outage


def _is_out_of_time(state: tenacity.RetryCallState) -> bool:
    return is_retryable(_error_of(state)) and (state.seconds_since_start or 0) + state.upcoming_sleep > RETRY_SECONDS


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    asked: float = getattr(_error_of(state), "retry_after", None) or 0
    return max(asked, tenacity.wait_exponential_jitter(jitter=0.5)(state))
