"""The `[turns]` table."""

from typing import Literal

from pydantic import BaseModel, Field


class TurnSettings(BaseModel, extra="forbid", frozen=True):
    concurrent: int = Field(default=64, ge=1, description="Turns that may wait on the model at once.")
    mid_turn: Literal["collect", "steer", "interrupt"] = Field(
        default="collect", description="Whether a message that comes mid-turn waits, joins that turn, or restarts it."
    )
    max_requests: int = Field(default=25, ge=1, description="Model requests in one turn, after which it is stopped.")
    wait_minutes: float = Field(
        default=60,
        ge=0,
        le=10_080,
        description="How long a message waits for a model that is down. 0 gives up at once.",
    )
    history_characters: int = Field(
        default=400_000, ge=0, description="Past this much stored history, the older half is summarised."
    )
