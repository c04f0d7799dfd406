"""The former place of these names, until their callers have moved."""

from gateway.inbound.files import load_transcriber
from gateway.inbound.reader import Reader

__all__ = ["Reader", "load_transcriber"]
