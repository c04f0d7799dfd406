"""The `[tools]` table."""

from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, field_validator

from gates.people import Ids
from gates.rules.condition import Condition

Permission = Literal["allow", "ask", "deny"]


def named_by(patterns: frozenset[str], tool: str) -> bool:
    return any(fnmatchcase(tool.casefold(), pattern) for pattern in patterns)


class ToolRule(BaseModel, extra="forbid", frozen=True):
    tool: Ids = Field(min_length=1, description="Full names, or patterns with `*`.")
    action: Annotated[Permission, BeforeValidator(lambda value: str(value).strip().lower())] = Field(
        description="`ask` waits for an approver."
    )
    roles: Ids = Field(default=frozenset(), description="Only for senders who have one of these roles.")
    channels: Ids = Field(default=frozenset(), description="Only on these channels.")
    agents: Ids = Field(default=frozenset(), description="Only for these agents.")
    when: str | None = Field(default=None, description="Only if this CEL expression, over `arguments` too, is true.")

    @cached_property
    def condition(self) -> Condition | None:
        return Condition(self.when, "call") if self.when else None

    @field_validator("when")
    @classmethod
    def _valid_condition(cls, source: str | None) -> str | None:
        Condition(source or "true", "call")
        return source


class ToolSettings(BaseModel, extra="forbid", frozen=True):
    rules: tuple[ToolRule, ...] = Field(default=(), description="The first that matches decides.")
    real_values: Ids = Field(
        default=frozenset(),
        description="Tools that get real values without an approval. A remote agent is `agent:NAME`.",
    )
    keep_placeholders: Ids = Field(
        default=frozenset(), description="Tools that get placeholders, and never real values. It beats `real_values`."
    )
    any_address: Ids = Field(
        default=frozenset(), description="Tools that may be given an address that the model made up, without approval."
    )
    approvers: Ids = Field(default=frozenset({"admin", "approver"}), description="The roles that may approve a call.")
    approval_minutes: float = Field(default=60, gt=0, le=100_000, description="How long a request stays open.")
    result_characters: int = Field(default=30_000, gt=0, description="How much of a result the model reads.")
    description_characters: int = Field(default=1000, gt=0, description="How much of a description it reads.")
    defer_above: int = Field(default=20, ge=0, description="With more tools than this, the model searches for them.")
