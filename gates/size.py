"""Keeps one long paste from crowding out a conversation."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from gates.verdict import Candidate, Drop, Pass, ReplyKey, Verdict


class SizeSettings(BaseModel, extra="forbid", frozen=True):
    max_characters: int = Field(default=100_000, gt=0, description="The longest message, transcript, file or quote.")


@dataclass(frozen=True)
class SizeGate:
    settings: SizeSettings
    name = "size"

    def check(self, candidate: Candidate) -> Verdict:
        size = len(candidate.message.text)
        limit = self.settings.max_characters
        if size <= limit:
            return Pass(f"{size:,} characters")
        # Refused whole, since a cut could hide half a value from redaction; and too costly to redact for the record.
        reason = f"{size:,} characters; the limit is {limit:,}"
        return Drop(reason, keep="verdict", notice=ReplyKey("admission.too_long", {"size": size, "limit": limit}))
