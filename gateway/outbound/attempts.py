"""One attempt to post to a platform, and when to make the next if it fails.

Attempts are counted, not timed, so a jump of the clock never uses them up. Either kind of failure is outlasted for
about a day.
"""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar

import anyio

from adapters.adapter import Outcome, Refused, Unknown
from gateway.common.logs import describe

SEND_SECONDS = 90
MINUTE = 60
HOUR = 3600

REFUSAL_WAITS: tuple[float, ...] = (1, 4, 16, *[MINUTE] * 15, *[5 * MINUTE] * 285)
"""After each refusal. The platform certainly took nothing, so frequent attempts do no harm."""
REPEAT_WAITS: tuple[float, ...] = (
    *(1, 8),
    *(minutes * MINUTE for minutes in (1, 4, 5, 5, 10, 20, 40)),
    *(hours * HOUR for hours in (2, 4, 8, 9)),
)
"""After each unknown outcome. Any repeat may show the message again, so a few are spread over the day."""
LONGEST_ASKED_WAIT = HOUR
TRUSTED_REFUSALS = 5
"""After this many, a short wait that the platform keeps asking for is stretched to ours, so as to last the day."""
REPEATS_AFTER_A_BUG = 5

Result = TypeVar("Result")
_BUGS = (TypeError, ValueError, LookupError, AttributeError, AssertionError, ArithmeticError, RuntimeError)


@dataclass(frozen=True, slots=True)
class AdapterBug(Unknown):
    """The adapter raised what no outage would, so waiting a day would only hold up the chat."""


async def guarded(call: Awaitable[Result], seconds: float | None = None) -> Result | Unknown:
    """An adapter that hangs or raises leaves the outcome unknown."""
    try:
        with anyio.fail_after(seconds or SEND_SECONDS):
            return await call
    except _BUGS as error:
        return AdapterBug(describe(error))
    except Exception as error:
        return Unknown(describe(error))


def is_final(outcome: Outcome) -> bool:
    return isinstance(outcome, Refused) and outcome.retry_after is None


def wait_after(failure: Refused | Unknown, earlier: int) -> float | None:
    """Seconds until the next attempt, or None to give up. `earlier` counts the failures of this kind before it."""
    if isinstance(failure, Unknown):
        waits = REPEAT_WAITS[:REPEATS_AFTER_A_BUG] if isinstance(failure, AdapterBug) else REPEAT_WAITS
        return waits[earlier] if earlier < len(waits) else None
    if failure.retry_after is None or earlier >= len(REFUSAL_WAITS):
        return None
    asked = min(failure.retry_after, LONGEST_ASKED_WAIT)
    return asked if asked and earlier < TRUSTED_REFUSALS else max(asked, REFUSAL_WAITS[earlier])


def longest_stored_wait(refusals: int, unknowns: int) -> float:
    """How long a wait from before a restart can still be. If a platform had asked for more, it will ask again."""
    return max([10 * MINUTE if refusals else 0, *REPEAT_WAITS[:unknowns]])
