"""The tables that shape a message's way from the inbox onward."""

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


class ContextSettings(BaseModel, extra="forbid", frozen=True):
    messages: int = Field(default=20, ge=0, le=100, description="Earlier messages read on joining a thread.")
    characters: int = Field(default=4000, gt=0, description="How much of each quoted message the model reads.")


class FileSettings(BaseModel, extra="forbid", frozen=True):
    images: bool = Field(default=False, description="Show images to the model, although they cannot be redacted.")
    max_megabytes: int = Field(default=10, gt=0, description="The largest document or image that is fetched.")


class RetentionSettings(BaseModel, extra="forbid", frozen=True):
    """In days; 0 keeps for ever."""

    message_days: int = Field(default=90, ge=0, le=36_500, description="Verdicts, with their text, and sent replies.")
    history_days: int = Field(default=0, ge=0, le=36_500, description="The turns that the model remembers.")
    value_days: int = Field(default=0, ge=0, le=36_500, description="Hidden values, from when they were last written.")
    held_days: int = Field(default=7, ge=0, le=36_500, description="How long a held message waits for an admin.")
