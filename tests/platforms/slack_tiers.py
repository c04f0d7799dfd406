"""Slack's published rate tiers: calls a minute to each method, for one app in one workspace."""

import math
import time
from collections import defaultdict, deque

TIERS = {
    20: "chat.startStream chat.stopStream reactions.remove",
    50: "chat.delete chat.update conversations.open reactions.add",
    100: "chat.appendStream chat.postEphemeral views.open",
}
PER_MINUTE = {method: limit for limit, methods in TIERS.items() for method in methods.split()}


class Tiers:
    """Stricter than Slack, which lets a burst through. `refused` names the method of each call that was over."""

    def __init__(self):
        self.per_minute = dict(PER_MINUTE)
        self.refused = []
        self._taken = defaultdict(deque)

    def wait_before(self, method):
        """Counts the call, or returns the seconds for Retry-After."""
        if method not in self.per_minute:
            return 0
        taken = self._taken[method]
        while taken and taken[0] <= time.monotonic() - 60:
            taken.popleft()
        if len(taken) >= self.per_minute[method]:
            self.refused.append(method)
            return math.ceil(taken[0] + 60 - time.monotonic()) if taken else 60
        taken.append(time.monotonic())
        return 0
