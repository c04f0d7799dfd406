"""Composes the parts' own settings into the model of the whole file."""

from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PrivateAttr,
    SecretStr,
    create_model,
    model_validator,
)

from adapters.adapter import AdapterSettings
from adapters.message import Address
from adapters.registry import channel_settings
from adapters.voice.settings import VoiceSettings
from gates.chats import chat_key
from gates.people import ChannelAccess, QualifiedIds, Role
from gates.settings import GateSettings, gate_settings
from gateway.a2a.settings import A2aSettings
from gateway.admin.settings import RetentionSettings
from gateway.agent.cost.settings import BudgetSettings, Price, PricedModel
from gateway.agent.judge.settings import JudgeSettings
from gateway.agent.mcp.settings import McpSettings
from gateway.agent.settings import ModelSettings
from gateway.agent.team.settings import AgentName, AgentSettings, ScheduleSettings, TeamSettings, TimeZone
from gateway.agent.tools.settings import ToolSettings
from gateway.config.chats import NO_SETTINGS, ChatSettings, ChatTables
from gateway.config.references import check_references
from gateway.domain.language.settings import LanguageSettings
from gateway.domain.language.wording import Wording
from gateway.inbound.settings import ContextSettings, FileSettings
from gateway.knowledge.settings import Collection, LinkSettings, SearchSettings
from gateway.runtime.telemetry.settings import TelemetrySettings
from gateway.turns.settings import TurnSettings
from gateway.web.settings import ApiSettings, HttpSettings

SIGNED_IN_CHANNELS = ("web", "api")
"""The listener's own channels. Whoever reaches them has shown a token."""
_ONE_AGENT = {"default": AgentSettings()}
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lambda value: str(value).lower())]


def _postgres_url(url: SecretStr) -> SecretStr:
    scheme, _, rest = url.get_secret_value().strip().partition("://")
    if scheme.lower().partition("+")[0] not in ("postgresql", "postgres"):
        raise ValueError('write a URL such as "postgresql://user:password@host/name", or leave it out for SQLite')
    return SecretStr(f"postgresql://{rest}")


class ChannelSettings(AdapterSettings, ChannelAccess, frozen=True):
    enabled: bool = Field(default=True, description="False keeps the channel off, even with its tokens set.")
    agent: AgentName | None = Field(default=None, description="Who answers here. Default: the first agent.")


class RevokedSettings(BaseModel, extra="forbid", frozen=True):
    users: QualifiedIds = Field(
        default=frozenset(),
        description='Added to the `deny` of their channel, as "slack:U0123". The console writes it.',
    )

    def on(self, channel: str, access: ChannelAccess) -> ChannelAccess:
        ids = {each.partition(":")[2] for each in self.users if each.partition(":")[0] == channel.casefold()}
        return access.model_copy(update={"deny": access.deny | ids}) if ids else access


class Config(BaseModel, extra="forbid", frozen=True):
    data_dir: Path = Field(default=Path("data"), description="The database, the key and all other state.")
    database: Annotated[SecretStr, AfterValidator(_postgres_url)] | None = Field(
        default=None, description="A postgresql:// URL, which several daemons may share. Default: SQLite in data_dir."
    )
    role: Literal["both", "ingress", "worker"] = Field(
        default="both", description="With `database`: an ingress takes messages in and sends replies; a worker answers."
    )
    notify: str | None = Field(default=None, description='The chat where admins are told things: "slack:C0123".')
    log_level: LogLevel = Field(default="info", description="No level shows a token or a message's text.")
    http: HttpSettings = Field(default_factory=HttpSettings)
    api: ApiSettings = Field(default_factory=ApiSettings)
    a2a: A2aSettings = Field(default_factory=A2aSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    prices: dict[PricedModel, Price] = Field(default={}, description="By the model's name, over the built-in prices.")
    budgets: BudgetSettings = Field(default_factory=BudgetSettings)
    timezone: TimeZone = Field(default="UTC", description="For the days of cost and budgets, and for schedules.")
    language: LanguageSettings = Field(default_factory=LanguageSettings)
    agents: dict[AgentName, AgentSettings] = Field(default={}, description="The first answers, unless a route says.")
    team: TeamSettings = Field(default_factory=TeamSettings)
    schedules: dict[str, ScheduleSettings] = Field(default={}, description="By a name of your choice.")
    channels: BaseModel
    roles: dict[str, Role] = Field(default={}, description="By the role's name.")
    revoked: RevokedSettings = Field(default_factory=RevokedSettings)
    gates: GateSettings
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    chats: ChatTables = Field(default={}, description='One chat\'s own settings, by its channel and id: "slack:C0123".')
    voice: VoiceSettings = Field(default_factory=VoiceSettings)
    files: FileSettings = Field(default_factory=FileSettings)
    context: ContextSettings = Field(default_factory=ContextSettings)
    knowledge: dict[str, Collection] = Field(default={}, description="Folders of documents, by a name of your choice.")
    search: SearchSettings = Field(default_factory=SearchSettings)
    links: LinkSettings = Field(default_factory=LinkSettings)
    mcp: McpSettings = Field(default_factory=McpSettings)
    tools: ToolSettings = Field(default_factory=ToolSettings)
    turns: TurnSettings = Field(default_factory=TurnSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    telemetry: TelemetrySettings = Field(default_factory=TelemetrySettings)
    _file: Path | None = PrivateAttr(default=None)

    def model_post_init(self, file: Path | None) -> None:
        """The file is given as the validation's context."""
        self._file = file  # type: ignore[misc]  # private attributes are not frozen

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def folder(self) -> Path:
        """The folder from which relative paths start."""
        return self._file.absolute().parent if self._file else Path.cwd()

    @property
    def data_folder(self) -> Path:
        return self.folder / self.data_dir.expanduser()

    @property
    def roster(self) -> dict[str, AgentSettings]:
        """The configured agents, or the one default agent if there are none."""
        return self.agents or _ONE_AGENT

    @property
    def models(self) -> list[ModelSettings]:
        """Those of the agents, and the judge's if a rule needs it."""
        own = [agent.model for agent in self.roster.values() if not agent.url]
        if self.needs_judge:
            own.append(self.judge.model)
        return [self.model.for_agent(each) for each in own]

    @property
    def needs_judge(self) -> bool:
        return any(rule.about and rule.enabled for rule in self.gates.rules)

    def chat(self, address: Address) -> ChatSettings:
        """That chat's own settings, or empty ones."""
        return self._chats_in_any_case.get(chat_key(address).casefold(), NO_SETTINGS) if self.chats else NO_SETTINGS

    @cached_property
    def _chats_in_any_case(self) -> dict[str, ChatSettings]:
        return {key.casefold(): each for key, each in reversed(self.chats.items())}

    def agent_for(self, channel: str, routed: str = "") -> str:
        """An agent that has left the configuration since it was `routed` to is replaced by the usual one."""
        usual = getattr(getattr(self.channels, channel, None), "agent", None) or next(iter(self.roster))
        return routed if routed in self.roster else usual

    @property
    def all_schedules(self) -> dict[str, ScheduleSettings]:
        of_agents = {name: agent.schedule for name, agent in self.agents.items() if agent.schedule}
        return self.schedules | {
            f"agents.{name}": each.model_copy(update={"agent": name}) for name, each in of_agents.items()
        }

    @property
    def platforms(self) -> dict[str, ChannelSettings]:
        """The chat platforms that are set up."""
        return {name: settings for name, settings in self.channels if settings}

    @property
    def access(self) -> dict[str, ChannelAccess]:
        lists = {
            "web": ChannelAccess(allow=frozenset("*")),
            # By name, so that a key that is taken away takes its schedules' access with it.
            "api": ChannelAccess(allow=frozenset(self.api.keys)),
            **self.a2a.channel_access,
            **self.mcp.channel_access,
            **self.platforms,
        }
        return {channel: self.revoked.on(channel, access) for channel, access in lists.items()}

    @property
    def admin_chat(self) -> Address | None:
        channel, _, chat_id = (part.strip() for part in (self.notify or "").partition(":"))
        return Address(channel=channel.lower(), chat_id=chat_id) if self.notify else None

    @property
    def wording(self) -> Wording:
        return Wording(self.language, {key: chat.language for key, chat in self.chats.items() if chat.language})

    def model_source(self, name: str) -> str:
        """A local model is named by its hub name, by a folder, or if it is a voice by its file."""
        path = self.folder / Path(name).expanduser()
        return str(path) if path.suffix == ".onnx" or path.is_dir() else name

    @model_validator(mode="after")
    def _role_needs_shared_database(self) -> Self:
        if self.role != "both" and not self.database:
            raise ValueError("role: on SQLite one daemon does everything; set `database`, or leave `role` out")
        return self

    @model_validator(mode="after")
    def _keys_open_only_the_api(self) -> Self:
        if any(each in self.api.keys.values() for each in self.http.tokens.values()):
            raise ValueError("api.keys: one of them is the admin's token; make another: openssl rand -hex 24")
        if any(each in self.a2a.api_keys.values() for each in self.http.tokens.values()):
            raise ValueError("a2a.api_keys: one of them is the admin's token; make another: openssl rand -hex 24")
        return self

    @model_validator(mode="after")
    def _channels_exist(self) -> Self:
        if (chat := self.admin_chat) and not (chat.chat_id and chat.channel in self.platforms):
            raise ValueError('notify: write a channel that is set up and the id of a chat there, as in "slack:C0123"')
        built_in = {*SIGNED_IN_CHANNELS, *self.mcp.channel_access}
        check_references(self, {*built_in, "a2a", *type(self.channels).model_fields}, {*built_in, *self.platforms})
        return self


@cache
def config_model() -> type[Config]:
    """`Config` with a table for each channel and gate that is installed."""
    tables: dict[str, Any] = {
        name: (_with_access_settings(own) | None, None) for name, own in channel_settings().items()
    }
    channels = create_model("Channels", __config__={"extra": "forbid", "frozen": True}, **tables)
    gates = gate_settings()
    return create_model(
        "Config",
        __base__=Config,
        channels=(channels, Field(default_factory=channels)),
        gates=(gates, Field(default_factory=gates)),
    )


def _with_access_settings(own: type[AdapterSettings]) -> type[BaseModel]:
    described = ChannelAccess.model_fields["follow_threads"].description
    follow_threads = (bool, Field(default=not own.threads_are_rooms, description=described))
    return create_model(own.__name__, __base__=(own, ChannelSettings), follow_threads=follow_threads)
