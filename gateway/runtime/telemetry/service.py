"""Takes events from the queue, scrubs them, counts them, samples them and fans them out. None of it is on the loop."""

import logging
import threading
import time
from functools import partial

import anyio
from starlette.requests import Request
from starlette.responses import Response

from gateway.common.keys import Keys
from gateway.common.logs import describe
from gateway.config.model import Config
from gateway.domain.events import Event
from gateway.runtime.telemetry.lines import JsonLines, log_events
from gateway.runtime.telemetry.metrics import CONTENT_TYPE, Metrics
from gateway.runtime.telemetry.outlet import Outlet, Sink
from gateway.runtime.telemetry.sampling import Sampler
from gateway.runtime.telemetry.scrub import scrubbed
from gateway.store.database import Store

CLOSING_SECONDS = 2
log = logging.getLogger(__name__)


def configured_sinks(config: Config, keys: Keys) -> dict[str, Sink]:
    settings = config.telemetry
    sinks = dict[str, Sink]()
    if settings.log:
        sinks["log"] = partial(log_events, keys)
    if settings.file:
        path = config.folder / settings.file.expanduser()
        sinks["file"] = JsonLines(keys, path, settings.file_megabytes * 10**6, settings.file_backups)
    if settings.otlp_url:
        from gateway.runtime.telemetry.otlp import Otlp

        sinks["otlp"] = Otlp(keys, settings)
    return sinks


class Telemetry:
    def __init__(self, config: Config, store: Store) -> None:
        """Opens files and may import OpenTelemetry, so call it from a worker thread."""
        self._settings = config.telemetry
        self._events = store.events
        sinks = configured_sinks(config, store.keys)
        self._events.traced = bool(sinks)
        self._metrics = Metrics(config.access, self._events.dropped)
        self._sampler = Sampler(store.keys, self._settings.sample)
        self._outlets = [Outlet(name, sink, self._events.dropped) for name, sink in sinks.items()]
        self._events.dropped.update(dict.fromkeys(sinks, 0))
        self._flushing = threading.Lock()

    async def run(self) -> None:
        while True:
            await anyio.sleep(self._settings.flush_seconds)
            await anyio.to_thread.run_sync(self._flush)

    async def close(self) -> None:
        """Last of all, since work that is being cancelled still emits."""
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._close)

    async def metrics(self, _: Request) -> Response:
        def current() -> bytes:
            self._flush()
            return self._metrics.text()

        return Response(await anyio.to_thread.run_sync(current), media_type=CONTENT_TYPE)

    def _flush(self, *, last: bool = False) -> None:
        with self._flushing:
            kept = [each for event in self._events.take() for each in self._counted_and_sampled(event)]
            for outlet in self._outlets if kept or last else ():
                outlet.offer(kept, last=last)

    def _counted_and_sampled(self, event: Event) -> list[Event]:
        try:
            self._metrics.observe(event := scrubbed(event))
            return self._sampler.kept(event) if self._outlets else []
        except Exception as error:  # one odd event must not cost the rest of its batch
            self._events.dropped["queue"] += 1
            log.error("Telemetry: an event was dropped: %s", describe(error))
            return []

    def _close(self) -> None:
        self._flush(last=True)
        deadline = time.monotonic() + CLOSING_SECONDS
        for outlet in self._outlets:
            outlet.wait_until_done(max(deadline - time.monotonic(), 0))
