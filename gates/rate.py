"""Limits each sender's messages by when they were sent, so that a backlog is not a flood."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from gates.verdict import Candidate, Drop, Pass, ReplyKey, Verdict


class RateSettings(BaseModel, extra="forbid", frozen=True):
    per_minute: int = Field(default=30, ge=0, description="Messages from one sender. 0 turns the limit off.")


@dataclass(frozen=True)
class RateGate:
    settings: RateSettings
    name = "rate"

    def check(self, candidate: Candidate) -> Verdict:
        facts = candidate.facts
        limit = self.settings.per_minute
        if not limit:
            return Pass("no limit")
        if facts.recent < limit:
            return Pass(f"message {facts.recent + 1} of {limit} in a minute")
        warning = None if facts.warned else ReplyKey("admission.too_fast", {"limit": limit})
        return Drop(f"more than {limit} messages in a minute", notice=warning)
