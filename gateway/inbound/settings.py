"""The `[context]` and `[files]` tables."""

from typing import Literal

from pydantic import BaseModel, Field

Images = Literal["text", "masked"] | bool


class ContextSettings(BaseModel, extra="forbid", frozen=True):
    messages: int = Field(default=20, ge=0, le=100, description="Earlier messages read on joining a thread.")
    characters: int = Field(default=4000, gt=0, description="How much of each quoted message the model reads.")


class FileSettings(BaseModel, extra="forbid", frozen=True):
    images: Images = Field(
        default="text",
        description="What the model gets of a picture: its redacted `text`; that and the `masked` picture; with `true` "
        "the picture as it is, unredacted; with `false` nothing.",
    )
    max_megabytes: int = Field(default=10, gt=0, description="The largest document or image that is fetched.")
    max_characters: int = Field(default=2_000_000, gt=0, description="The longest text that is read from a file.")
    max_table_characters: int = Field(default=20_000_000, gt=0, description="The same for a file's tables together.")
