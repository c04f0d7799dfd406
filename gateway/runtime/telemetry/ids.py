"""Trace and span ids. They are derived, so every daemon and every restart arrives at the same ones."""

from functools import lru_cache

from gateway.common.keys import Keys
from gateway.domain.events import SpanName


@lru_cache(2048)  # each sink asks, for each event
def trace_id(keys: Keys, chain: int) -> str:
    """The message's id, encrypted: it tells outsiders nothing, and finding the message needs no index."""
    tag = keys.digest("trace", str(chain))[:8]
    return f"{chain ^ _mask(keys, tag):016x}{tag.hex()}"


def chain_of(keys: Keys, trace: str) -> int | None:
    """`trace` is 32 hex digits. None if it was not made with these keys."""
    chain = int(trace[:16], 16) ^ _mask(keys, bytes.fromhex(trace[16:]))
    return chain if trace_id(keys, chain) == trace.lower() else None


@lru_cache(2048)
def span_id(keys: Keys, name: SpanName) -> str:
    return keys.digest("span", name[0], str(name[1]))[:8].hex()


def _mask(keys: Keys, tag: bytes) -> int:
    return int.from_bytes(keys.digest("trace mask", tag.hex())[:8])
