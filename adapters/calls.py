"""The error for a failed call to a platform, and how it becomes a send's outcome, a retry or the end of a run."""

import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

import aiohttp
import tenacity

from adapters.adapter import ConnectionLostError, DownloadError, Refused, SetupError, Unknown

Failure = Literal["refused", "credentials", "later", "unknown"]
"""`refused` is permanent. With `later` the call certainly had no effect. With `unknown` it may have had one."""
Call = TypeVar("Call", bound=Callable[..., Awaitable[Any]])


class CallError(ConnectionLostError):
    """`reason` is in our own words. `code` is the platform's name or number for the error, if it answered."""

    def __init__(self, failure: Failure, reason: str, *, retry_after: float = 0, code: str | int = "") -> None:
        super().__init__(reason, retry_after=retry_after)
        self.failure = failure
        self.code = code

    @property
    def final(self) -> bool:
        """Whether a retry is pointless. With rejected credentials it is not, since an admin may fix them."""
        return self.failure == "refused"

    @property
    def outcome(self) -> Refused | Unknown:
        """What this failure means if the call was a send."""
        if self.failure == "unknown":
            return Unknown(str(self))
        return Refused(str(self), None if self.final else self.retry_after)

    def for_download(self) -> DownloadError:
        return DownloadError(str(self), passing=not self.final)


def no_answer(platform: str, cause: BaseException | None) -> CallError:
    """Names only the cause's type: its text holds the URL, and a URL can hold a token."""
    if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError):
        return CallError("later", f"{platform} cannot be reached ({type(cause).__name__})")
    return CallError("unknown", f"{platform} did not answer ({type(cause).__name__})")


def bad_status(platform: str, status: int, headers: Mapping[str, str]) -> CallError:
    """The error for an HTTP status that the caller did not expect."""
    if status == 429:
        return CallError(
            "later", f"{platform} is limiting the rate", retry_after=retry_after_seconds(headers), code=status
        )
    if status == 401:
        return CallError("credentials", f"{platform} rejected the credentials", code=status)
    failure: Failure = "refused" if 300 <= status < 500 else "unknown"
    return CallError(
        failure, f"{platform} answered with status {status}", retry_after=retry_after_seconds(headers), code=status
    )


def retry_after_seconds(headers: Mapping[str, str]) -> float:
    seconds = headers.get("Retry-After", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else 0


def with_retries(attempts: int, longest_wait: float = math.inf) -> Callable[[Call], Call]:
    """A decorator for calls that are safe to repeat. It waits as long as the platform asks, up to `longest_wait`."""

    def is_retryable(error: BaseException) -> bool:
        return (
            isinstance(error, CallError) and error.failure in ("later", "unknown") and error.retry_after <= longest_wait
        )

    def pause(state: tenacity.RetryCallState) -> float:
        return getattr(state.outcome and state.outcome.exception(), "retry_after", 0) or state.attempt_number / 4

    stop = tenacity.stop_after_attempt(attempts)
    return tenacity.retry(retry=tenacity.retry_if_exception(is_retryable), wait=pause, stop=stop, reraise=True)


@contextmanager
def ending_the_run() -> Iterator[None]:
    """Unwraps a task group's first failure, and turns rejected credentials into a `SetupError`."""
    try:
        yield
    except (CallError, ExceptionGroup) as raised:
        error: Exception = raised
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, CallError) and error.failure == "credentials":
            error = SetupError(str(error))
        raise error from None
