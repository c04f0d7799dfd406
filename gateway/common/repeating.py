"""Repeats a background job for as long as the daemon runs, and logs and retries when it fails."""

import logging
from collections.abc import Awaitable, Callable

import anyio

from gateway.common.logs import explained

RETRY_SECONDS = 2
LONG_RETRY_SECONDS = 10
log = logging.getLogger(__name__)


async def every(
    seconds: float, job: Callable[[], Awaitable[None]], what: str, retry_seconds: float = LONG_RETRY_SECONDS
) -> None:
    """`what` names the job in the log."""
    while True:
        try:
            await job()
        except Exception as error:
            await log_and_pause(error, what, retry_seconds)
        else:
            await anyio.sleep(seconds)


async def log_and_pause(error: Exception, what: str = "Work", seconds: float = RETRY_SECONDS) -> None:
    log.error("%s was put off and will be tried again: %s", what, explained(error))
    await anyio.sleep(seconds)
