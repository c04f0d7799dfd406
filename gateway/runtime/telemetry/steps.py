"""Moved to `gateway.domain.trace_steps`."""

from gateway.domain.trace_steps import NOT_OFFERED

__all__ = ["NOT_OFFERED"]
