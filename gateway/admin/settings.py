"""The `[retention]` table."""

from pydantic import BaseModel, Field


class RetentionSettings(BaseModel, extra="forbid", frozen=True):
    """In days; 0 keeps for ever."""

    message_days: int = Field(default=90, ge=0, le=36_500, description="Verdicts, with their text, and sent replies.")
    history_days: int = Field(default=0, ge=0, le=36_500, description="The turns that the model remembers.")
    value_days: int = Field(default=0, ge=0, le=36_500, description="Hidden values, from when they were last written.")
    held_days: int = Field(default=7, ge=0, le=36_500, description="How long a held message waits for an admin.")
