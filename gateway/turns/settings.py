"""The `[turns]` table."""

from typing import Literal

from pydantic import BaseModel, Field


class TurnSettings(BaseModel, extra="forbid", frozen=True):
    concurrent: int = Field(default=64, ge=1, description="Turns that may wait on the model at once.")
    mid_turn: Literal["collect", "steer", "interrupt"] = Field(
        default="collect", description="Whether a message that comes mid-turn waits, joins that turn, or restarts it."
    )
    max_requests: int = Field(default=25, ge=1, description="Model requests in one turn, after which it is stopped.")
    history_characters: int = Field(
        default=400_000, ge=0, description="Past this much stored history, the older half is summarised."
    )
