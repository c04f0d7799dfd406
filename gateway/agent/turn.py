"""What goes into the agent loop and what comes out, without importing the loop's heavy libraries."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Prompt:
    tag: str
    images: Sequence[bytes] = ()


@dataclass(frozen=True)
class Answer:
    text: str
    messages: str
    """The turn's new messages, as JSON for the history."""


@dataclass(frozen=True)
class NoAnswer:
    notice: str
    """For the sender. Nothing of a failed turn enters the history, so whatever broke it cannot break the next."""
