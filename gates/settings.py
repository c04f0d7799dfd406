"""The `[gates]` table."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from pydantic import BaseModel, Field, create_model, field_validator

from gates.rate import RateSettings
from gates.redaction.settings import RedactSettings
from gates.rules.settings import Rule
from gates.size import SizeSettings


class GateSettings(BaseModel, extra="forbid", frozen=True):
    size: SizeSettings = Field(default_factory=SizeSettings)
    rate: RateSettings = Field(default_factory=RateSettings)
    rules: tuple[Rule, ...] = Field(default=(), description="Applied in order.")
    redact: RedactSettings = Field(default_factory=RedactSettings)
    timeout_seconds: float = Field(
        default=10, gt=0, description="How long a gate from another package may take before the message is held."
    )

    @property
    def can_change_replies(self) -> bool:
        """Whether a rule can stop or rewrite a reply in some chat. Then no notice may quote the model unreviewed."""
        return any("reply" in rule.on and rule.can_change_text for rule in self.rules)

    @field_validator("rules")
    @classmethod
    def _distinct_names(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        names = [rule.name for rule in rules]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'two rules are named "{twice}": rename one')
        return rules


@cache
def gate_settings() -> type[GateSettings]:
    """Adds a table for each gate that another package offers: a Pydantic model that is also a `Gate`."""
    offered: dict[str, Any] = {each.name: (each.load() | None, None) for each in entry_points(group="gatehouse.gates")}
    return create_model("GateSettings", __base__=GateSettings, **offered)
