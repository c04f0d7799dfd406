"""What travels with work that the gateway gives itself."""

from dataclasses import dataclass
from typing import Literal

from adapters.message import Message

Origin = Literal["handoff", "feedback", "task", "result", "schedule"]


@dataclass(frozen=True, kw_only=True)
class Delegation:
    origin: Origin
    to: str
    by: str = ""
    senders: tuple[Message, ...]
    """The people whose messages began it, without their text. It never has more rights than they do."""
    upstream: tuple[str, ...] = ()
    """Every agent that it has passed through. It never has more rights than they do, either."""
    trail: tuple[str, ...] = ()
    """The handoffs that led here. Feedback goes back to the last."""
    chain: int = 0
    """The message that began it all; 0 if this one does."""
    depth: int = 0
    authors: frozenset[str] = frozenset()
    """Everyone whose words it may hold, so that it is erased with them."""
    scheduled: bool = False
    """A schedule began the chain."""
    configured: bool = False
    """A schedule of the configuration began it, so there is no person whose access could be checked."""
    outside_text: bool = False
    """It was written by a model that had read text which its senders did not write."""
