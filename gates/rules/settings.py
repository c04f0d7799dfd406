"""One entry of `[[gates.rules]]`."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import re2
from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from gates.rules.condition import Condition
from gates.sample import Sample

_Lower = BeforeValidator(lambda value: str(value).strip().lower())
RuleAction = Annotated[Literal["allow", "drop", "hold", "rewrite", "label", "route"], _Lower]
_NEEDS = {"rewrite": ("pattern", "replace"), "label": ("label",), "route": ("agent",)}
_ONLY_FOR = {
    "pattern": ("rewrite",),
    "replace": ("rewrite",),
    "label": ("label",),
    "agent": ("route",),
    "reply": ("drop", "hold"),
}


class Example(Sample, extra="forbid", frozen=True):
    matches: bool = Field(default=True, description="Whether the rule should apply to it.")
    role: str = Field(default="member", description="The sender's role.")
    becomes: str | None = Field(default=None, description="For a rewrite: the text afterwards.")


class Rule(BaseModel, extra="forbid", frozen=True):
    name: str = Field(min_length=1, max_length=80, description="Shown in verdicts, as `rule:<name>`.")
    when: str = Field(default="true", description="A CEL expression that is true or false.")
    action: RuleAction = Field(description="`allow` skips the later rules, but never redaction.")
    reply: str | None = Field(default=None, description="What the sender is told. Without it, a drop is silent.")
    pattern: str | None = Field(default=None, description="For a rewrite: an RE2 pattern.")
    replace: str | None = Field(default=None, description=r"For a rewrite: what each match becomes; `\1` is a group.")
    label: str | None = Field(default=None, description="For a label: the words that the model reads in the tag.")
    agent: Annotated[str, _Lower] | None = Field(default=None, description="For a route: who answers.")
    shadow: bool = Field(default=False, description="Only record what the rule would have done.")
    examples: tuple[Example, ...] = Field(default=(), description="Verified whenever the rule is loaded.")

    @cached_property
    def condition(self) -> Condition:
        return Condition(self.when)

    @cached_property
    def _regex(self) -> Any:
        return _compile(self.pattern)

    def rewritten(self, text: str) -> str:
        return str(self._regex.sub(_template(self.replace), text))

    @field_validator("when")
    @classmethod
    def _valid_condition(cls, source: str) -> str:
        Condition(source)
        return source

    @field_validator("pattern")
    @classmethod
    def _valid_pattern(cls, pattern: str | None) -> str | None:
        _compile(pattern)
        return pattern

    @model_validator(mode="after")
    def _keys_fit_the_action(self) -> Self:
        if missing := [key for key in _NEEDS.get(self.action, ()) if getattr(self, key) is None]:
            raise ValueError(f'action "{self.action}" needs `{missing[0]}`: add it')
        for key, actions in _ONLY_FOR.items():
            if getattr(self, key) is not None and self.action not in actions:
                raise ValueError(f'`{key}` has no effect with action "{self.action}": remove it')
        try:
            # The library reads a template only once the pattern has matched, as this one always does.
            _compile(f"|{self.pattern or ''}").sub(_template(self.replace), "")
        except IndexError:
            raise ValueError("`replace` names a group that `pattern` does not have") from None
        except UnicodeError:
            raise ValueError(r"`replace` has a backslash that starts no escape: write \\ for one") from None
        return self


def _template(replacement: str | None) -> str:
    """The library would garble all but ASCII, and reads escapes well."""
    return (replacement or "").encode("ascii", "backslashreplace").decode()


def _compile(pattern: str | None) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern or "", options)
    except re2.error as error:
        raise ValueError(f"not an RE2 pattern: {error.args[0].decode(errors='replace')}") from None
