"""Slack's rate limits: calls a minute to each method, for one app in one workspace.

The tiers are those that Slack's Java SDK lists. It lacks `agents.sessions.setStatus`, to which slack-morphism gives 50.
"""

import math
import time
from collections import defaultdict, deque

TIERS = {
    3: "apps.connections.open",  # one a minute, with a small burst
    20: "chat.startStream chat.stopStream reactions.remove usergroups.list users.conversations users.list",
    50: """agents.sessions.setStatus assistant.threads.setSuggestedPrompts chat.delete chat.update conversations.history
        conversations.info conversations.open conversations.replies reactions.add""",
    60: "chat.postMessage",  # one a second in each chat
    100: """chat.appendStream chat.postEphemeral conversations.members files.completeUploadExternal
        files.getUploadURLExternal files.info users.info views.open""",
    300: "auth.test",  # "hundreds"
}
PER_MINUTE = {method: limit for limit, methods in TIERS.items() for method in methods.split()}
HURRIED = {
    *("apps.connections.open", "auth.test", "usergroups.list", "users.conversations", "users.info"),
    *("conversations.history", "conversations.info", "conversations.replies", "chat.postMessage"),
}
"""Each start or message calls these. A test that fits hours of restarts or talk into seconds would wait for minutes."""


class Tiers:
    """Stricter than Slack, which lets a burst through. `refused` names the method of each call that was over."""

    def __init__(self):
        self.per_minute = {method: limit for method, limit in PER_MINUTE.items() if method not in HURRIED}
        self.refused = []
        self._taken = defaultdict(deque)

    def enforce_all(self):
        """For a test that keeps a real pace, or that is about a burst."""
        self.per_minute = dict(PER_MINUTE)

    def wait_before(self, method, chat):
        """Counts the call, or returns the seconds for Retry-After."""
        if method not in self.per_minute:
            return 0
        taken = self._taken[method, chat if method == "chat.postMessage" else None]
        while taken and taken[0] <= time.monotonic() - 60:
            taken.popleft()
        if len(taken) >= self.per_minute[method]:
            self.refused.append(method)
            return math.ceil(taken[0] + 60 - time.monotonic()) if taken else 60
        taken.append(time.monotonic())
        return 0
