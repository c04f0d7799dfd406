"""The `[agents.*]`, `[team]` and `[schedules.*]` tables."""

import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    SecretStr,
    model_validator,
)

from gates.people import Ids
from gateway.agent.settings import OwnModel
from gateway.common.clock import now

_zones = cache(available_timezones)  # it opens every zone's file, and a tool's call is checked within a transaction


def _agent_name(typed: str) -> str:
    if not re.fullmatch(r"[\w][\w.:-]{0,79}", name := typed.strip().lower()):
        raise ValueError("an agent's name is one word of letters, digits, - and _, such as release-writer")
    return name


def _cron(typed: str) -> str:
    try:
        if len(fields := typed.split()) != 5:
            raise CronSimError
        next(CronSim(typed, now()))
    except (CronSimError, StopIteration):
        raise ValueError('write minute, hour, day, month and weekday, as in "30 18 * * 1-5"') from None
    return " ".join(fields)


def _time_zone(typed: str) -> str:
    if zone := next((each for each in _zones() if each.lower() == typed.strip().lower()), None):
        return zone
    raise ValueError('no such time zone: write one like "America/Denver" or "UTC"')


def _chat(typed: str) -> str:
    channel, _, chat_id = (part.strip() for part in typed.partition(":"))
    if not (channel and chat_id):
        raise ValueError('write a channel and the id of a chat there, as in "slack:C0123"')
    return f"{channel.lower()}:{chat_id}"


def _header_name(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", typed):
        raise ValueError("a header's name is one word, such as X-Api-Key")
    return typed


def _header_value(typed: SecretStr) -> SecretStr:
    if not ((value := typed.get_secret_value().strip()) and value.isascii() and value.isprintable()):
        raise ValueError("write it as one line of ASCII")
    return SecretStr(value)


_HeaderValue = Annotated[SecretStr, AfterValidator(_header_value)]
AgentName = Annotated[str, AfterValidator(_agent_name)]
TimeZone = Annotated[str, AfterValidator(_time_zone)]


class Timing(BaseModel, extra="forbid", frozen=True):
    cron: Annotated[str, AfterValidator(_cron)] | None = Field(default=None, description="When it repeats.")
    at: datetime | None = Field(default=None, description="Or the one time that it runs.")
    timezone: TimeZone | None = Field(default=None, description="For `cron`, and for an `at` without an offset.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.cron is None) == (self.at is None):
            raise ValueError("give either cron, to repeat it, or at, to run it once")
        if self.at and not 2000 <= self.at.year < 3000:
            raise ValueError("at must be in this millennium")
        return self


class ScheduleSettings(Timing, frozen=True):
    prompt: str = Field(default="It is time for your scheduled work.", description="What the agent is asked.")
    chat: Annotated[str, AfterValidator(_chat)] | None = Field(
        default=None, description="Where it answers. Default: the `notify` chat, else the chat page."
    )
    agent: AgentName | None = Field(default=None, description="Default: the one that answers in that chat.")


class AgentPermissions(BaseModel, extra="forbid", frozen=True):
    """Names of tools, or patterns with `*`."""

    only: Ids | None = Field(default=None, description="No other tool of a server or a plugin may be used.")
    deny: Ids = Field(default=frozenset(), description="Denied, whatever `[[tools.rules]]` say.")
    ask: Ids = Field(default=frozenset(), description="Need approval, even where those rules allow them.")
    allow: Ids = Field(default=frozenset(), description="Run without approval, unless one of those rules decides.")


class AgentSettings(BaseModel, extra="forbid", frozen=True):
    description: str = Field(default="", description="What it is for, as `help` and the other agents are told.")
    role: str = Field(default="", description="Its part in the team, in a word or two.")
    instructions: str = Field(default="", description="Added to the instructions that explain the tags.")
    model: OwnModel = Field(default=None, description="A name, or a table like `[model]`.")
    tools: bool = Field(default=True, description="False for a model that cannot call tools.")
    permissions: Annotated[
        AgentPermissions,
        BeforeValidator(
            lambda value: {"only": value} if isinstance(value, list) else value,
            json_schema_input_type=AgentPermissions | list[str],
        ),
    ] = Field(default_factory=AgentPermissions, description="A plain list stands for `only`.")
    next: AgentName | None = Field(default=None, description="The agent that its work must be handed to.")
    passes_to: tuple[AgentName, ...] = Field(
        default=(), description="Agents with another model that it may give work to, and that may read its turns."
    )
    schedule: Annotated[
        ScheduleSettings | None,
        BeforeValidator(
            lambda value: {"cron": value} if isinstance(value, str) else value,
            json_schema_input_type=ScheduleSettings | str,
        ),
    ] = Field(default=None, description="A cron line, or a table like those of `[schedules]`.")
    url: HttpUrl | None = Field(default=None, description="Makes it remote: an A2A agent's address, or its card's.")
    api_key: _HeaderValue | None = Field(default=None, description="Sent to `url` as a bearer token.")
    headers: dict[Annotated[str, AfterValidator(_header_name)], _HeaderValue] = Field(
        default={}, description="Sent with each request to `url`."
    )
    timeout_seconds: float = Field(default=900, gt=0, le=86_400, description="How long a remote agent may work.")
    question_seconds: float = Field(default=3600, gt=0, le=604_800, description="How long its question stays open.")

    @model_validator(mode="after")
    def _local_or_remote(self) -> Self:
        local = ("model", "instructions", "next")
        remote = ("api_key", "headers", "timeout_seconds", "question_seconds")
        defaults = type(self).model_fields
        if wrong := [key for key in (local if self.url else remote) if getattr(self, key) != defaults[key].default]:
            kind = "with a url is remote, and" if self.url else "without a url"
            raise ValueError(f"an agent {kind} takes no {' or '.join(wrong)}: remove that")
        if self.url and (self.url.username or self.url.password or self.url.query or self.url.fragment):
            raise ValueError("its url takes no password, ? or #: give a key in api_key or headers")
        return self


class TeamSettings(BaseModel, extra="forbid", frozen=True):
    folder: Path | None = Field(default=None, description="A folder of agents, a JSON file each.")
    reminders: int = Field(default=2, ge=0, le=10, description="For an agent that stops without its handoff.")
    max_depth: int = Field(default=12, ge=1, description="Handoffs and subtasks in a row, from one message.")
    max_feedback: int = Field(default=3, ge=0, description="Times that work may be sent back in one chain.")
    max_subtasks: int = Field(default=5, ge=0, description="That one turn may dispatch.")
    max_tasks: int = Field(default=50, ge=1, description="Handoffs and subtasks of one chain, in all.")
