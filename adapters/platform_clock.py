"""A platform's own time, for comparing with its timestamps on a machine whose clock is wrong."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

TOLERANCE = timedelta(seconds=5)
"""The `Date` header has whole seconds and takes time to arrive, so a clock that agrees this well is the better one."""


class PlatformClock:
    """Counts on from the `Date` header of the platform's latest answer."""

    def __init__(self) -> None:
        self.has_answer = False
        self._date = ""
        self._noted_at = 0.0

    def note(self, date: str | None) -> None:
        self.has_answer = True
        if date:
            self._date = date
            self._noted_at = time.monotonic()

    def now(self) -> datetime:
        """This machine's time, until an answer has given another."""
        own = datetime.now(UTC)
        with suppress(ValueError):
            elapsed = timedelta(seconds=time.monotonic() - self._noted_at)
            theirs = parsedate_to_datetime(self._date).astimezone(UTC) + elapsed
            if abs(theirs - own) > TOLERANCE:
                return theirs
        return own
