"""What a channel server has sent and the gateway has not stored yet. Nothing is acknowledged, so none comes twice."""

import json
import uuid
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import anyio

MESSAGE, VERDICT = "notifications/claude/channel", "notifications/claude/channel/permission"
MAX_WAITING, MAX_CHARACTERS = 10_000, 32_000_000


@dataclass(frozen=True, slots=True)
class Notice:
    method: str
    params: Mapping[str, Any] = field(repr=False)
    size: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    at: datetime = field(default_factory=lambda: datetime.now(UTC))


class Notices:
    """Open from the start, since a server may write before we have read that it is a channel."""

    def __init__(self) -> None:
        self.waiting: deque[Notice] = deque()
        self.lost = 0
        self.news = anyio.Event()
        self._size, self._open = 0, True

    def add(self, method: str, params: Mapping[str, Any]) -> None:
        if not (self._open and method in (MESSAGE, VERDICT)):
            return
        size = len(json.dumps(dict(params), ensure_ascii=False))
        if len(self.waiting) < MAX_WAITING and self._size + size <= MAX_CHARACTERS:
            self.waiting.append(Notice(method, params, size))
            self._size += size
        else:
            self.lost += 1
        self.news.set()

    def remove_first(self) -> None:
        self._size -= self.waiting.popleft().size

    def close(self) -> None:
        self._open = False
        self.waiting.clear()


def as_lines(notices: Iterable[Notice]) -> str:
    return "".join(f"{json.dumps([each.method, dict(each.params), each.id, str(each.at)])}\n" for each in notices)


def from_lines(lines: str) -> list[Notice]:
    fields = map(json.loads, lines.splitlines())
    return [Notice(method, params, 0, own_id, datetime.fromisoformat(at)) for method, params, own_id, at in fields]
