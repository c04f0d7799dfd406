"""A case's `inputs`: who writes what and where, and what tools and remote agents answer."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from gateway.agent.team.settings import AgentName

MAX_MESSAGES = 200


def _as_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _as_json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _outside_tool(name: str) -> str:
    if not name.startswith("mcp__"):
        raise ValueError("name it in full, as mcp__<server>__<tool>; built-in tools run for real, on scratch data")
    return name


def listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Text = Annotated[str, BeforeValidator(_as_text)]
Word = Annotated[Text, AfterValidator(str.strip)]
Name = Annotated[Text, AfterValidator(lambda typed: " ".join(typed.split()))]
"""A stray or no-break space must not keep a case from matching its name in the baseline."""
Result = Annotated[str, BeforeValidator(_as_json)]


class _Part(BaseModel, extra="forbid", frozen=True):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: object) -> object:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Writer(_Part, frozen=True):
    """Given for the whole case, or for one message."""

    user_id: Word = Field(default="", description="The sender. Default: somebody whom an admin has let in.")
    user: Text = Field(default="", description="Their display name.")
    groups: Annotated[frozenset[Word], BeforeValidator(listed)] = Field(
        default=frozenset(), description="Their Slack user groups or Discord roles."
    )
    paired: bool = Field(default=False, description="An admin has let them in, so `allow` need not name them.")
    mentioned: bool = Field(default=True, description="Whether a message outside a DM mentions the bot.")
    time: AwareDatetime | None = Field(default=None, description="When it is sent. Default: a minute apart, until now.")


class Say(Writer, frozen=True):
    text: Text = Field(default="", description="The message.")
    audio: Path | None = Field(default=None, description="A voice note, by its path from the task set's folder.")
    voice: bool = Field(default=False, description="The text is a transcript.")

    @field_validator("audio")
    @classmethod
    def _found(cls, audio: Path, info: ValidationInfo) -> Path:
        if not (path := Path(info.context or ".") / audio).is_file():
            raise ValueError(f"there is no file {path}: give its path from the task set's folder")
        return path

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.audio):
            raise ValueError("it is empty: give a text, or audio")
        return self


class ToolAnswer(_Part, frozen=True):
    result: Result = Field(default="", description="What each call returns.")
    results: tuple[Result, ...] = Field(default=(), description="Or one for each call in turn. The last is repeated.")
    failed: bool = Field(default=False, description="The call fails, with that result.")
    approve: bool = Field(default=True, description="What an approver says, if one is asked.")
    description: str = Field(default="", description="For a tool that no running server offers.")
    parameters: dict[str, Any] = Field(default={"type": "object", "properties": {}}, description="Its JSON Schema.")
    read_only: bool = Field(default=False, description="Whether it only reads.")


class Script(Writer, frozen=True):
    messages: tuple[Say, ...] = Field(
        min_length=1, max_length=MAX_MESSAGES, description="Each is sent once the one before it has its answer."
    )
    channel: Annotated[Word, AfterValidator(str.lower)] = Field(default="web", description="Whose rules apply.")
    chat_id: Word = Field(default="eval", description="The platform's id of the chat.")
    direct: bool = Field(default=True, description="Whether it is a DM.")
    redacted: bool = Field(default=False, description="Its placeholders are real ones, to be left as they are.")
    tools: dict[
        Annotated[Word, AfterValidator(_outside_tool)],
        Annotated[ToolAnswer, BeforeValidator(lambda value: value if isinstance(value, dict) else {"result": value})],
    ] = Field(default={}, description="What tools answer, by name.")
    agents: dict[AgentName, Text] = Field(default={}, description="What remote agents answer, by name.")

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, given: object) -> object:
        """Accepts one message or a list. Each takes the case's sender unless it names its own."""
        case = dict(given) if isinstance(given, dict) else {"messages": given}
        if "messages" not in case:
            case["messages"] = {key: case.pop(key) for key in ("text", "audio", "voice") if key in case}
        shared = {key: case[key] for key in Writer.model_fields if key in case}
        messages = case["messages"] if isinstance(case["messages"], list) else [case["messages"]]
        return case | {"messages": [shared | (each if isinstance(each, dict) else {"text": each}) for each in messages]}
