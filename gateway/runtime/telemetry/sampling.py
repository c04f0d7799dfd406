"""Keeps a share of the traces, and every trace in which something went wrong."""

from cachetools import LRUCache

from gateway.common.keys import Keys
from gateway.domain.events import Event
from gateway.runtime.telemetry.ids import trace_id

REMEMBERED = 10_000


class Sampler:
    def __init__(self, keys: Keys, share: float) -> None:
        self._keys = keys
        self._share = share
        self._failed: LRUCache[int, bool] = LRUCache(REMEMBERED)
        # An error explains little without the steps before it, so those that were skipped are kept a while.
        self._skipped: LRUCache[int, list[Event]] = LRUCache(REMEMBERED, getsizeof=len)

    def kept(self, event: Event) -> list[Event]:
        if self._share == 1 or (chain := event.chain) is None or self._is_sampled(chain) or self._failed.get(chain):
            return [event]
        so_far = [*self._skipped.pop(chain, []), event]
        if event.error:
            self._failed[chain] = True
            return so_far
        self._skipped[chain] = so_far[-REMEMBERED:]
        return []

    def _is_sampled(self, chain: int) -> bool:
        """The rule of OpenTelemetry's `TraceIdRatioBased`, whose import every start would have to wait for."""
        return int(trace_id(self._keys, chain)[16:], 16) < self._share * 2**64
