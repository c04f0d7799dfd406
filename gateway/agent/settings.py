"""The `[model]` table."""

import os
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, HttpUrl, PlainValidator, SecretStr, model_validator

LOCAL = "local:"
FIRST_RUN_MODEL = f"{LOCAL}HuggingFaceTB/SmolLM2-360M-Instruct"
USUAL_KEYS = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai:gpt-6.2-sol",
    "GOOGLE_API_KEY": "google:gemini-3.8-flash",
    "GEMINI_API_KEY": "google:gemini-3.8-flash",
}


def _usual_model() -> str:
    return next((model for key, model in USUAL_KEYS.items() if os.environ.get(key, "").strip()), FIRST_RUN_MODEL)


def _check_name(name: str) -> None:
    if not all(name.partition(":")):
        raise ValueError('write `name` as provider:model, such as "ollama:qwen3" or "openai-chat:some-model"')


class Fallback(BaseModel, extra="forbid", frozen=True):
    name: str = Field(description="As in `[model]`. Alone, it shares that table's address and key with its provider.")
    base_url: HttpUrl | None = Field(default=None, description="Where the provider's API is.")
    api_key: SecretStr | None = Field(default=None, description="Default: the provider's usual variable.")

    @model_validator(mode="after")
    def _hosted(self) -> Self:
        _check_name(self.name)
        if self.name.startswith(LOCAL):
            raise ValueError("the built-in local model has no tools, so it cannot take a turn over: name another")
        return self


class ModelSettings(BaseModel, extra="forbid", frozen=True):
    name: str = Field(
        default_factory=_usual_model,
        description="Pydantic AI's `provider:model`. Default: by the provider's key that is set, else the local model.",
    )
    base_url: HttpUrl | None = Field(default=None, description="Where the provider's API is.")
    api_key: SecretStr | None = Field(default=None, description="Default: the provider's usual variable.")
    stream: bool = Field(
        default=True, description="Have answers streamed, and show a slow one as it is written where the platform can."
    )
    attempts: int = Field(
        default=6, ge=1, le=100, description="Tries at a failing model, within 40 seconds, before the sender is told."
    )
    timeout_seconds: float = Field(default=300, gt=0, description="The longest that the model may send nothing.")
    max_output_tokens: int | None = Field(
        default=None, ge=16, description="The most that the model may write in one request. Default: the provider's."
    )
    thinking: Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="How much effort a reasoning model spends on thinking. Default: the model's own."
    )
    context_tokens: int | None = Field(
        default=None, ge=1024, description="The model's context window. Default: as listed, or as Ollama reports it."
    )
    cache: bool = Field(default=True, description="Ask the provider to cache the prompt, where that must be asked for.")
    fallbacks: tuple[
        Annotated[
            Fallback,
            BeforeValidator(
                lambda value: {"name": value} if isinstance(value, str) else value,
                json_schema_input_type=Fallback | str,
            ),
        ],
        ...,
    ] = Field(default=(), max_length=10, description="Names or tables of the models that are tried next, in order.")

    @property
    def chain(self) -> list["ModelSettings"]:
        """This model, and then its fallbacks."""
        return [
            self,
            *(
                self._with_model(**dict(each)) if each.base_url or each.api_key else self.for_agent(each.name)
                for each in self.fallbacks
            ),
        ]

    @property
    def is_local(self) -> bool:
        return self.name.startswith(LOCAL)

    @property
    def label(self) -> str:
        if self.is_local:
            return f"{self.name.rpartition('/')[2]}, a small local model for trying things out"
        return self.name

    def for_agent(self, own: "str | ModelSettings | None") -> "ModelSettings":
        """An agent's own model. By name alone, it keeps this address, key and fallbacks only with this provider."""
        if not isinstance(own, str):
            return own or self
        same_provider = own.partition(":")[0] == self.name.partition(":")[0]
        dropped: dict[str, object] = {} if same_provider else {"base_url": None, "api_key": None, "fallbacks": ()}
        return self._with_model(own, **dropped)

    def _with_model(self, name: str, **changes: object) -> "ModelSettings":
        """A window that was given for one model says nothing of another."""
        context_tokens = self.context_tokens if name == self.name else None
        return self.model_copy(update={"name": name, "context_tokens": context_tokens, **changes})

    @model_validator(mode="after")
    def _named(self) -> Self:
        if "name" not in self.model_fields_set and (self.base_url or self.api_key):
            raise ValueError('say which model this is for, such as name = "openai-chat:some-model"')
        _check_name(self.name)
        return self


def _name_or_table(model: object) -> str | ModelSettings | None:
    """By hand, since a union would report each mistake twice."""
    if isinstance(model, str):
        return ModelSettings(name=model).name
    return None if model is None else ModelSettings.model_validate(model)


OwnModel = Annotated[
    str | ModelSettings | None, PlainValidator(_name_or_table, json_schema_input_type=str | ModelSettings | None)
]
"""The model of an agent or of the judge: a name, or a table like `[model]`."""
