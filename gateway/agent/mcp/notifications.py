"""The messages that a channel server has sent and the gateway has not stored yet.

The protocol has no acknowledgement, so a server never sends one again.
"""

import json
import uuid
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

import anyio

from gateway.common.clock import now

MESSAGE = "notifications/claude/channel"
VERDICT = "notifications/claude/channel/permission"
MAX_WAITING = 10_000
MAX_CHARACTERS = 32_000_000


@dataclass(frozen=True, slots=True)
class Notification:
    method: str
    params: Mapping[str, Any] = field(repr=False)
    size: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """It becomes the message's key, so one that is offered again after a crash is seen as a duplicate."""
    at: datetime = field(default_factory=now)

    def to_json(self) -> str:
        return json.dumps([self.method, dict(self.params), self.id, str(self.at)])

    @classmethod
    def from_json(cls, line: str | bytes) -> Self:
        method, params, own_id, at = json.loads(line)
        return cls(method, params, len(line), own_id, datetime.fromisoformat(at))


class NotificationQueue:
    """It is open from the start, since a server may write before we have read that it is a channel."""

    def __init__(self) -> None:
        self.waiting: deque[Notification] = deque()
        self.lost = 0
        """How many were turned away because the queue was full."""
        self._size = 0
        self._open = True
        self._changed = anyio.Event()

    @property
    def changed(self) -> anyio.Event:
        """It is set at the next change. Take it before looking at the queue, so that none is missed."""
        return self._changed

    def add(self, method: str, params: Mapping[str, Any]) -> None:
        if not (self._open and method in (MESSAGE, VERDICT)):
            return
        size = len(json.dumps(dict(params), ensure_ascii=False))
        if len(self.waiting) < MAX_WAITING and self._size + size <= MAX_CHARACTERS:
            self.waiting.append(Notification(method, params, size))
            self._size += size
        else:
            self.lost += 1
        self.wake()

    def put_first(self, earlier: Sequence[Notification]) -> None:
        self.waiting.extendleft(reversed(earlier))
        self._size += sum(each.size for each in earlier)
        self.wake()

    def remove_first(self) -> None:
        self._size -= self.waiting.popleft().size
        self.wake()

    def wake(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    def close(self) -> None:
        self._open = False
        self.waiting.clear()
