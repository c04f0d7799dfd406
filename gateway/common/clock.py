"""The one clock for every time that the gateway stores or compares with a stored time.

It is the system's clock on SQLite. On PostgreSQL it is the database server's, so that daemons agree whatever their own
clocks say. Either can be stepped, so read a stored retry time with `seconds_until`, and time anything that stays within
one process with `anyio.current_time`.
"""

import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

TOLERANCE = timedelta(seconds=5)
"""How far in the future a fresh timestamp can seem to be without the clock having been set back."""


class Reading(NamedTuple):
    time: datetime
    monotonic: float

    def jump_since(self, earlier: "Reading") -> timedelta:
        """How far the clock was stepped forward between the two."""
        step = self.time - earlier.time - timedelta(seconds=self.monotonic - earlier.monotonic)
        return step if step > TOLERANCE else timedelta()


_last_reading: Reading | None = None


def now() -> datetime:
    if reading := _last_reading:
        return reading.time + timedelta(seconds=time.monotonic() - reading.monotonic)
    return datetime.now(UTC)


def seconds_until(moment: datetime, *, longest: float) -> float:
    """What is left of a stored wait that was set to at most `longest` seconds.

    A moment further off than that was computed while the clock was fast, so the wait counts as over.
    """
    left = (moment - now()).total_seconds()
    return left if 0 < left <= longest + TOLERANCE.total_seconds() else 0


def read() -> Reading:
    return Reading(now(), time.monotonic())


def follow_server(server_time: datetime) -> None:
    """Makes `now` count on from the time that the database server has just given."""
    global _last_reading
    _last_reading = Reading(server_time.astimezone(UTC), time.monotonic())


def follow_system() -> None:
    global _last_reading
    _last_reading = None
