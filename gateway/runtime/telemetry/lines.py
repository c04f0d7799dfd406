"""The sinks that write one line for each event: a file of JSON Lines, and the log."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gateway.common.errors import ConfigError, GatehouseError
from gateway.common.keys import Keys
from gateway.domain.events import Event
from gateway.runtime.telemetry.ids import span_id, trace_id

log = logging.getLogger(__name__)


class JsonLines:
    """Opens the file anew for each batch, so it may be moved or deleted at any time."""

    def __init__(self, keys: Keys, path: Path, max_bytes: float, backups: int) -> None:
        self._keys = keys
        self._path = path
        self._max_bytes = max_bytes
        self._backups = backups
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._append("")
        except OSError as error:
            raise ConfigError(f"telemetry.file: cannot write to {path}: {error.strerror}. Name another.") from None

    def __call__(self, events: Sequence[Event]) -> None:
        text = "".join(json.dumps(self._as_json(event)) + "\n" for event in events)
        try:
            if self._append(text) >= self._max_bytes:
                self._rotate()
        except OSError as error:
            raise GatehouseError(f"{error.strerror}. Check the file's folder and the free space") from None

    def _append(self, text: str) -> int:
        """Returns the file's size, which is 0 for a device."""
        with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(text.encode())
            file.flush()
            return os.fstat(file.fileno()).st_size

    def _rotate(self) -> None:
        names = [self._path, *(Path(f"{self._path}.{number + 1}") for number in range(self._backups))]
        for number in reversed(range(self._backups)):
            if names[number].exists():
                names[number].replace(names[number + 1])

    def _as_json(self, event: Event) -> dict[str, Any]:
        return {
            "time": event.start.isoformat(),
            "event": event.kind,
            "trace_id": event.chain and trace_id(self._keys, event.chain),
            "span_id": span_id(self._keys, event.name),
            "parent_id": event.parent and span_id(self._keys, event.parent),
            **_details(self._keys, event),
        }


def log_events(keys: Keys, events: Sequence[Event]) -> None:
    """They were asked for, so the log's level does not hold them back."""
    for event in events:
        details = {"trace_id": event.chain and trace_id(keys, event.chain), **_details(keys, event)}
        # Not `log.info`, which would search the stack for this line each time.
        log.handle(
            logging.LogRecord(log.name, logging.INFO, "", 0, f"event {event.kind} {json.dumps(details)}", (), None)
        )


def _details(keys: Keys, event: Event) -> dict[str, Any]:
    details = {"message_id": event.message_id, "seconds": event.seconds, **event.fields}
    if event.error:
        details["error"] = event.error
    if event.joined:
        details["joined_trace_id"] = trace_id(keys, event.joined)
    return details
