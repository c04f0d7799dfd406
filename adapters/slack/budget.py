"""How many more calls Slack's rate tiers allow. Slack counts each method by the minute, for the whole workspace."""

import time
from collections import defaultdict, deque

TIER_2 = 20
TIER_3 = 50
TIER_4 = 100
PER_MINUTE = {
    "agents.sessions.setStatus": TIER_3,
    "chat.startStream": TIER_2,
    "chat.appendStream": TIER_4,
    "chat.stopStream": TIER_2,
    "chat.update": TIER_3,
    "reactions.add": TIER_3,
    "reactions.remove": TIER_2,
}
"""The methods whose calls can be done without, or be promised for later."""
WINDOW_SECONDS = 62.0
"""A little over a minute, since a call reaches Slack later than we count it."""


class Budget:
    def __init__(self) -> None:
        self._calls: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=TIER_4))
        self._limited_until: dict[str, float] = {}

    def spend(self, method: str) -> None:
        if method in PER_MINUTE:
            self._calls[method].append(time.monotonic())

    def note_limit(self, method: str, seconds: float) -> None:
        self._limited_until[method] = time.monotonic() + seconds

    def limited_for(self, method: str) -> float:
        """What is left of the last wait that Slack asked for."""
        return max(self._limited_until.get(method, 0) - time.monotonic(), 0)

    def left(self, method: str) -> int:
        since = time.monotonic() - WINDOW_SECONDS
        spent = sum(moment > since for moment in self._calls[method])
        return 0 if self.limited_for(method) else max(PER_MINUTE[method] - spent, 0)
