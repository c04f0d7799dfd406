"""One entry of `[[gates.rules]]`."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import re2
from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from gates.chats import ChatReference, is_name
from gates.redaction.settings import Listed
from gates.rules.condition import Condition
from gates.rules.recipes import with_recipe
from gates.sample import Sample
from gates.sources import Direction

_Lower = BeforeValidator(lambda value: str(value).strip().lower())
RuleAction = Annotated[Literal["allow", "drop", "hold", "rewrite", "label", "route", "revise"], _Lower]
_NEEDS = {"rewrite": ("pattern", "replace"), "label": ("label",), "route": ("agent",)}
_ONLY_FOR = {
    "pattern": ("rewrite",),
    "replace": ("rewrite",),
    "label": ("label",),
    "agent": ("route",),
    "reply": ("drop", "hold", "revise"),
    "advice": ("revise",),
}
_ONLY_ON = {"route": ["message"], "revise": ["reply"], "label": ["message", "tool_result"]}
_Singular = BeforeValidator(
    lambda value: "_".join(str(value).lower().replace("-", " ").split()).replace("replies", "reply").removesuffix("s")
)


class Example(Sample, extra="forbid", frozen=True):
    matches: bool = Field(default=True, description="Whether the rule should apply to it.")
    role: str = Field(default="member", description="The sender's role.")
    outside_text: bool = Field(default=False, description="Whether it is from a file, a quote or a tool.")
    tool: str = Field(default="", description="For a tool's result: the tool.")
    becomes: str | None = Field(default=None, description="For a rewrite: the text afterwards.")


class Rule(BaseModel, extra="forbid", frozen=True):
    name: str = Field(min_length=1, max_length=80, description="Shown in verdicts, as `rule:<name>`.")
    recipe: str | None = Field(
        default=None, description="A ready-made rule, which fills in the keys that are left out."
    )
    enabled: bool = Field(default=True, description="False keeps the rule, and switches it off.")
    on: Annotated[tuple[Annotated[Direction, _Singular], ...], Listed] = Field(
        default=("message",), min_length=1, description="Which texts it meets: message, reply or tool_result."
    )
    chats: Annotated[tuple[ChatReference, ...], Listed] = Field(
        default=(), description='Only in these chats, such as "#finance" or "slack:C0123". Default: in all.'
    )
    except_chats: Annotated[tuple[ChatReference, ...], Listed] = Field(default=(), description="Not in these chats.")
    when: str = Field(default="true", description="A CEL expression that is true or false.")
    about: str | None = Field(
        default=None, max_length=2000, description="A topic in plain words, which a model judges on the redacted text."
    )
    action: RuleAction = Field(
        description="`allow` skips the later rules, but never redaction. `revise` sends a reply back to the model once."
    )
    advice: str | None = Field(default=None, description="For `revise`: what the model is told. Default: `about`.")
    reply: str | None = Field(
        default=None, description="What the sender is told. Without it, a message is dropped silently."
    )
    pattern: str | None = Field(default=None, description="For a rewrite: an RE2 pattern.")
    replace: str | None = Field(default=None, description=r"For a rewrite: what each match becomes; `\1` is a group.")
    label: str | None = Field(default=None, description="For a label: the words that the model reads in the tag.")
    agent: Annotated[str, _Lower] | None = Field(default=None, description="For a route: who answers.")
    shadow: bool = Field(default=False, description="Only record what the rule would have done.")
    examples: tuple[Example, ...] = Field(default=(), description="Verified whenever the rule is loaded.")

    @cached_property
    def condition(self) -> Condition:
        return Condition(self.when)

    @property
    def chat_names(self) -> dict[str, str]:
        """The chats that it names as people do, each with the key under which it does."""
        listed = {each: key for key in ("chats", "except_chats") for each in getattr(self, key) if is_name(each)}
        return dict.fromkeys(self.condition.chat_names, "when") | listed

    @property
    def can_change_text(self) -> bool:
        """Whether it can stop or rewrite a text."""
        return self.enabled and not self.shadow and self.action in ("drop", "hold", "rewrite", "revise")

    @property
    def advice_for_the_model(self) -> str:
        return self.advice or f"It must not hold this: {self.about}."

    @cached_property
    def _regex(self) -> Any:
        return _compile(self.pattern)

    def rewritten(self, text: str) -> str:
        return str(self._regex.sub(_template(self.replace), text))

    @model_validator(mode="before")
    @classmethod
    def _from_recipe(cls, given: object) -> object:
        return with_recipe(given) if isinstance(given, dict) and given.get("recipe") is not None else given

    @field_validator("about")
    @classmethod
    def _not_blank(cls, about: str | None) -> str | None:
        if about is not None and not about.strip():
            raise ValueError('say what to look for, such as "what a named person earns", or remove it')
        return about and " ".join(about.split())

    @field_validator("when")
    @classmethod
    def _valid_condition(cls, source: str) -> str:
        condition = Condition(source)
        _ = condition.chat_names  # raises for one that is malformed
        condition.try_on_a_plain_message()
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
        if not set(self.on) <= set(fitting := _ONLY_ON.get(self.action, self.on)):
            raise ValueError(f'action "{self.action}" works only on {" and ".join(fitting)}: correct `on`')
        if self.action == "revise" and not (self.about or self.advice):
            raise ValueError('action "revise" needs `advice` or `about`, to tell the model what to change: add one')
        if self.action == "allow" and self.about:
            raise ValueError("a judge cannot let a text past other rules: say in `about` what is to be stopped")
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
