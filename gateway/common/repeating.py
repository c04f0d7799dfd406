"""Work that goes on for as long as the daemon does, through any failure."""

import logging
from collections.abc import Awaitable, Callable

import anyio

from gateway.common.logs import explained

REST_SECONDS, LONG_REST_SECONDS = 2, 10
log = logging.getLogger(__name__)


async def every(
    seconds: float, chore: Callable[[], Awaitable[None]], what: str, rest_seconds: float = LONG_REST_SECONDS
) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            await rest(error, what, rest_seconds)
        else:
            await anyio.sleep(seconds)


async def rest(error: Exception, what: str = "Work", seconds: float = REST_SECONDS) -> None:
    log.error("%s was put off and will be tried again: %s", what, explained(error))
    await anyio.sleep(seconds)
