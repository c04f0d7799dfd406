"""Sorts the ways in which a model request fails, and words each for senders and for admins."""

from pydantic_ai import exceptions

from gateway.common.logs import describe
from gateway.domain.notices import model as notices
from gateway.domain.notices.catalogue import Notice, Sentence

LONGEST_REASON = 300
SHORTEST_QUOTATION = 16
"""So many characters that also stand in the request are taken for a quotation of it."""
_RETRYABLE = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    TimeoutError,
)
_NEEDS_AN_ADMIN = (
    exceptions.ModelAuthenticationError,
    exceptions.ModelQuotaExceededError,
    exceptions.ModelNotFoundError,
)
_CAUSES: dict[type[BaseException], Sentence] = {
    exceptions.ModelAuthenticationError: notices.WRONG_KEY,
    exceptions.ModelQuotaExceededError: notices.NO_CREDIT,
    exceptions.ModelNotFoundError: notices.UNKNOWN_MODEL,
    exceptions.ContentFilterError: notices.REFUSED,
    exceptions.ModelRequestRejectedError: notices.REJECTED,
    exceptions.OutputTokenLimitExceeded: notices.OUTPUT_LIMIT,
    exceptions.UnexpectedModelBehavior: notices.UNUSABLE,
}


def is_model_error(error: BaseException) -> bool:
    return isinstance(error, exceptions.AgentRunError | TimeoutError)


def is_retryable(error: BaseException | None) -> bool:
    """The same request may well succeed in a few seconds."""
    return (isinstance(error, _RETRYABLE) and not _takes_no_pictures(error)) or getattr(error, "status_code", 0) == 408


def is_outage(error: BaseException) -> bool:
    """It is no fault of the request, which can succeed once the provider is back or an admin has acted."""
    if is_retryable(error) or isinstance(error, _NEEDS_AN_ADMIN):
        return True
    unusable = isinstance(error, exceptions.UnexpectedModelBehavior)
    return isinstance(error, exceptions.ModelAPIError) and not (unusable or is_refusal(error))


def is_refusal(error: BaseException) -> bool:
    """The provider will not take this request, however often it is sent."""
    if isinstance(error, _NEEDS_AN_ADMIN) or is_retryable(error):
        return False
    is_rejected = isinstance(error, exceptions.ModelRequestRejectedError | exceptions.ContentFilterError)
    return is_rejected or is_overflow(error) or _takes_no_pictures(error)


def is_overflow(error: BaseException) -> bool:
    return (
        isinstance(error, exceptions.ModelContextWindowExceededError)
        or getattr(error, "status_code", 0) == 413
        or getattr(error, "provider_error_type", None) == "exceed_context_size_error"  # llama.cpp's server
    )


def _takes_no_pictures(error: BaseException | None) -> bool:
    """llama.cpp's server says so with status 500, as if the fault were its own and could pass."""
    return error is not None and provider_message(error, "").startswith("image input is not supported")


def cause_for_sender(error: BaseException) -> Notice:
    if is_overflow(error):
        return notices.TOO_LONG()
    if _takes_no_pictures(error):
        return notices.REJECTED()
    if is_outage(error) and not isinstance(error, _NEEDS_AN_ADMIN):
        return notices.NOT_RESPONDING()
    return next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), notices.INTERNAL_ERROR)()


def error_name(error: BaseException | None) -> str:
    """For the log. A provider's own words are left out, since they can quote the request."""
    if status := getattr(error, "status_code", None):
        return f"status {status}"
    if error is None or is_model_error(error):
        return type(error).__name__
    return describe(error)


def provider_message(error: BaseException, sent: str) -> str:
    """The provider's own explanation, up to where it begins to quote the text that was `sent`. It is not screened."""
    body = getattr(error, "body", None)
    while isinstance(body, dict | list) and body:
        body = body[0] if isinstance(body, list) else body.get("error") or body.get("message") or body.get("detail")
    words = body[:LONGEST_REASON].strip() if isinstance(body, str) else ""
    for start in range(len(words) - SHORTEST_QUOTATION + 1):
        if words[start : start + SHORTEST_QUOTATION] in sent:
            words = f"{words[:start].rstrip()} …"
            break
    return " ".join(words.split())
