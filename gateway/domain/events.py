"""A telemetry event, which is one step of a message's trace, and the bounded queue in which events wait."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeVarTuple

Kind = Literal[
    "accepted", "verdict", "transcription", "turn", "model_call", "tool_call", "approval", "handoff", "delivery"
]
SpanName = tuple[Kind, int | str]
"""Made of stored ids, so that any process can name a span without having seen it."""
Rows = TypeVarTuple("Rows")
QUEUE_SIZE = 10_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    kind: Kind
    key: int | str
    """Tells it from the others of its kind."""
    chain: int | None
    """The message that began its trace. None for a notice that is about no message."""
    message_id: int | None
    parent: SpanName | None
    start: datetime
    end: datetime | None
    """None for a stored step that is still open. Such a one is not emitted."""
    error: str = ""
    """A word for what went wrong, never an error's own text."""
    joined: int | None = None
    """The earlier message whose turn took this one along."""
    fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> SpanName:
        return self.kind, self.key

    @property
    def seconds(self) -> float | None:
        """Two machines' clocks may differ, but no step takes less than no time."""
        return max((self.end - self.start).total_seconds(), 0) if self.end else None


class Events:
    """Any thread may emit. One at a time may take."""

    def __init__(self, size: int = QUEUE_SIZE) -> None:
        self._size = size
        self._waiting: deque[Event] = deque()
        self.dropped: Counter[str] = Counter()
        """By where: this queue, or a sink."""
        self.traced = True
        """False once it is known that no sink shows traces, which saves looking up where a step belongs."""

    def emit(self, step: Callable[[*Rows], Event], *rows: *Rows) -> None:
        """Never blocks and never raises, which is why the event is made here."""
        if len(self._waiting) >= self._size:
            self.dropped["queue"] += 1
            return
        try:
            self._waiting.append(step(*rows))
        except Exception:
            self.dropped["queue"] += 1

    def take(self) -> list[Event]:
        return [self._waiting.popleft() for _ in range(len(self._waiting))]
