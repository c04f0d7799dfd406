"""Gives a sink a thread and a queue of its own, so that one that hangs or raises harms nothing else."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Sequence

from gateway.common.logs import explained
from gateway.domain.events import QUEUE_SIZE, Event

Sink = Callable[[Sequence[Event]], None]
"""It may block. It raises if the events are lost."""
BATCH = 512
log = logging.getLogger(__name__)


class Outlet:
    def __init__(self, name: str, sink: Sink, dropped: Counter[str], size: int = QUEUE_SIZE) -> None:
        self._name = name
        self._sink = sink
        self._dropped = dropped
        self._size = size
        self._waiting: list[Event] = []
        self._changed = threading.Condition()
        self._closing = False
        self._failing = False
        self._thread = threading.Thread(target=self._run, name=f"telemetry {name}", daemon=True)
        self._thread.start()

    def offer(self, events: Sequence[Event], *, last: bool = False) -> None:
        with self._changed:
            room = self._size - len(self._waiting)
            self._waiting += events[:room]
            self._dropped[self._name] += max(len(events) - room, 0)
            self._closing = last
            self._changed.notify()

    def wait_until_done(self, seconds: float) -> None:
        self._thread.join(seconds)
        if self._thread.is_alive():
            log.warning("Telemetry: %s did not take its last events in time", self._name)

    def _run(self) -> None:
        while batch := self._next():
            try:
                self._sink(batch)
            except Exception as error:
                with self._changed:
                    self._dropped[self._name] += len(batch)
                if not self._failing:
                    log.warning("Telemetry: %s fails, so its events are dropped: %s", self._name, explained(error))
                self._failing = True
            else:
                if self._failing:
                    log.info("Telemetry: %s works again", self._name)
                self._failing = False

    def _next(self) -> list[Event]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            batch = self._waiting[:BATCH]
            self._waiting = self._waiting[BATCH:]
            return batch
