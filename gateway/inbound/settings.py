"""The `[context]` and `[files]` tables."""

from pydantic import BaseModel, Field


class ContextSettings(BaseModel, extra="forbid", frozen=True):
    messages: int = Field(default=20, ge=0, le=100, description="Earlier messages read on joining a thread.")
    characters: int = Field(default=4000, gt=0, description="How much of each quoted message the model reads.")


class FileSettings(BaseModel, extra="forbid", frozen=True):
    images: bool = Field(default=False, description="Show images to the model, although they cannot be redacted.")
    max_megabytes: int = Field(default=10, gt=0, description="The largest document or image that is fetched.")
