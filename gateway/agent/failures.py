"""Decides what becomes of a turn whose agent loop has raised an error: it waits, it fails, or it leaves nothing."""

import logging
from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage

from gateway.agent.context import TurnContext
from gateway.agent.cost.budgets import OverBudgetError
from gateway.agent.model_errors import (
    cause_for_sender,
    error_name,
    is_model_error,
    is_outage,
    is_refusal,
    provider_message,
)
from gateway.agent.tokens import text_of
from gateway.agent.tools.executor import HookStopError
from gateway.agent.turn import Delayed, NoAnswer
from gateway.common.errors import AbandonedError
from gateway.domain.notices import turns as notices
from gateway.inbound.screener import Screener
from gateway.store.database import StoreError

log = logging.getLogger(__name__)


async def result_of_failure(
    error: BaseException, context: TurnContext, sent: Sequence[ModelMessage], screener: Screener
) -> NoAnswer | Delayed | None:
    """`sent` are the messages of the turn's last request."""
    # Once the model has taken the question and made calls, the question cannot be what has failed.
    was_accepted = bool(sent) and any(part.part_kind in ("tool-call", "tool-return") for part in sent[-1].parts)
    match error:
        case StoreError():
            raise error
        case AbandonedError():
            return None
        case OverBudgetError():
            # In the history, a refused question would be read on somebody else's budget.
            return NoAnswer(error.notice, keeps_question=was_accepted)
        case HookStopError():
            return NoAnswer(notices.STOPPED_BY_PLUGIN(reason=str(error)), keeps_question=was_accepted)
    cause = cause_for_sender(error)
    reason = await _reason_for_admins(error, context, sent, screener)
    if is_outage(error):
        model = context.config.model.for_agent(context.agent.model).name
        return Delayed(model=model, cause=cause, reason=reason, retry_after=getattr(error, "retry_after", None) or 0)
    log.error("A turn failed: %s (%s)", cause.text, reason)
    is_harmless = is_model_error(error) and not is_refusal(error)
    return NoAnswer(notices.FAILED(cause=cause), keeps_question=was_accepted or is_harmless)


async def _reason_for_admins(
    error: BaseException, context: TurnContext, sent: Sequence[ModelMessage], screener: Screener
) -> str:
    """The status and the provider's own words, without the request, the key or any private value."""
    words = provider_message(error, text_of(sent))
    if not words:
        return error_name(error)
    for model in context.config.model.for_agent(context.agent.model).chain:
        if key := model.api_key and model.api_key.get_secret_value():
            words = words.replace(key, "[hidden]")
    return f"{error_name(error)}: {await screener.mask('tool_description', words, context.address)}"
