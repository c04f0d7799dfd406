"""Chooses which of a thread's earlier messages an adapter returns, and records how many it left out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from adapters.message import Quote

Item = TypeVar("Item")


def first_and_last(thread: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` messages: the first, which says what the thread is about, and the latest."""
    return [*thread[:1], *thread[max(1, len(thread) - limit + 1) :]]


def with_left_out(quotes: Sequence[Quote], count: int) -> list[Quote]:
    return [replace(quotes[0], left_out=count), *quotes[1:]] if quotes else []
