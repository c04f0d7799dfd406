"""The `[judge]` table."""

from pydantic import BaseModel, Field

from gateway.agent.settings import OwnModel


class JudgeSettings(BaseModel, extra="forbid", frozen=True):
    model: OwnModel = Field(
        default=None, description="Judges rules with `about`: a name, or a table like `[model]`. Default: `[model]`."
    )
    timeout_seconds: float = Field(default=30, gt=0, description="How long it may take before the text is held.")
