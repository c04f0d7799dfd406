"""The allowlist. A sink is given nothing but what `scrubbed` returns."""

import math
import re
from dataclasses import replace
from typing import Any

from gateway.domain.events import Event
from gateway.domain.usage import TOKENS

WORDS = frozenset(
    {"channel", "origin", "action", "gate", "agent", "to_agent", "intent", "provider", "model", "purpose", "tool"}
    | {"outcome", "reply", "language", "findings"}
)
"""Our own vocabulary, and names from the configuration."""
NUMBERS = frozenset({*TOKENS, "cost_usd", "unpriced", "estimated", "audio_seconds", "parts", "repeats"})
_WORD = re.compile(r"[\w@][\w .:@/+-]{0,127}")
_ERROR = re.compile(r"status (\d{3})|([A-Za-z_]{1,64})")


def scrubbed(event: Event) -> Event:
    fields = {name: value for name, value in event.fields.items() if _is_allowed(name, value)}
    return replace(event, fields=fields, error=event.error and _error_type(event.error))


def _is_allowed(name: str, value: Any) -> bool:
    if isinstance(value, list):
        return name == "findings" and bool(value) and all(_is_allowed(name, each) for each in value)
    if isinstance(value, str):
        return name in WORDS and _WORD.fullmatch(value) is not None
    return name in NUMBERS and isinstance(value, int | float) and value is not False and math.isfinite(value)


def _error_type(error: str) -> str:
    """An HTTP status or one word. `_OTHER` is OpenTelemetry's name for the rest."""
    found = _ERROR.fullmatch(error)
    return found[1] or found[2] if found else "_OTHER"
