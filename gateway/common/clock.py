"""The time, as the gateway stores and compares it."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
