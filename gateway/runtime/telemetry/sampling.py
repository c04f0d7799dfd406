"""Keeps a share of the traces, and every trace in which something went wrong."""

from cachetools import LRUCache

from gateway.common.keys import Keys
from gateway.domain.events import Event
from gateway.runtime.telemetry.ids import trace_id

REMEMBERED = 10_000


class Sampler:
    def __init__(self, keys: Keys, share: float) -> None:
        self._keys, self._share = keys, share
        self._failed: LRUCache[int, bool] = LRUCache(REMEMBERED)
        # An error explains little without the steps before it, so those that were passed over are kept a while.
        self._passed_over: LRUCache[int, list[Event]] = LRUCache(REMEMBERED, getsizeof=len)

    def kept(self, event: Event) -> list[Event]:
        if self._share == 1 or (chain := event.chain) is None or self._is_drawn(chain) or self._failed.get(chain):
            return [event]
        so_far = [*self._passed_over.pop(chain, []), event]
        if event.error:
            self._failed[chain] = True
            return so_far
        self._passed_over[chain] = so_far[-REMEMBERED:]
        return []

    def _is_drawn(self, chain: int) -> bool:
        """The rule of OpenTelemetry's `TraceIdRatioBased`, whose import every start would have to wait for."""
        return int(trace_id(self._keys, chain)[16:], 16) < self._share * 2**64
