"""The `[judge]` table."""

from typing import Any

from pydantic import BaseModel, Field, field_validator

from gateway.agent.settings import ModelSettings


class JudgeSettings(BaseModel, extra="forbid", frozen=True):
    model: str | ModelSettings | None = Field(
        default=None, description="Judges rules with `about`: a name, or a table like `[model]`. Default: `[model]`."
    )
    timeout_seconds: float = Field(default=30, gt=0, description="How long it may take before the text is held.")

    @field_validator("model", mode="plain", json_schema_input_type=str | ModelSettings | None)
    @classmethod
    def _name_or_table(cls, model: Any) -> str | ModelSettings | None:
        """By hand, since a union would report each mistake twice."""
        if isinstance(model, str):
            return ModelSettings(name=model).name
        return None if model is None else ModelSettings.model_validate(model)
