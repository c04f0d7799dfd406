"""The `[mcp]` table. It does not import the MCP SDK, which is slow to load."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, SecretStr, field_validator, model_validator

from adapters.registry import channel_settings
from gates.people import ChannelAccess
from gateway.domain.tool_names import prefix

_TRANSPORTS = {"streamable-http": "http", "streamable_http": "http", "websocket": "ws"}
_SCHEMES = {"http": ("http", "https"), "sse": ("http", "https"), "ws": ("ws", "wss")}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _transport(value: object) -> object:
    return _TRANSPORTS.get(name := value.strip().lower(), name) if isinstance(value, str) else value


Value = Annotated[SecretStr, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Scopes = Annotated[
    tuple[str, ...],
    BeforeValidator(
        lambda value: value.split() if isinstance(value, str) else value, json_schema_input_type=list[str] | str
    ),
]


class OAuthSettings(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """Each key may also be spelt as `.mcp.json` does, such as `clientId`."""

    grant: Literal["authorization_code", "client_credentials"] = Field(
        default="authorization_code", description="A person signs in with `gatehouse mcp login`, or nobody does."
    )
    client_id: str | None = Field(
        default=None,
        validation_alias=AliasChoices("client_id", "clientId"),
        description="Without it, Gatehouse registers itself with the authorization server.",
    )
    client_secret: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("client_secret", "clientSecret"), description="For `client_id`."
    )
    issuer: str | None = Field(default=None, description="The authorization server: the secret goes to no other.")
    scopes: Scopes = Field(default=(), description="Default: those that the server asks for.")
    callback_port: int = Field(
        default=0,
        ge=0,
        le=65_535,
        validation_alias=AliasChoices("callback_port", "callbackPort"),
        description="The port on loopback that the browser returns to.",
    )

    per_person: bool = Field(
        default=False,
        validation_alias=AliasChoices("per_person", "perPerson"),
        description="Each person signs in to their own account, by a link that the bot sends them.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.per_person and (self.grant != "authorization_code" or self.callback_port):
            raise ValueError(
                "with per_person, people sign in through [http] public_url: remove grant and callback_port"
            )
        if self.per_person and self.client_id and not self.issuer:
            raise ValueError("with per_person, client_id needs issuer, the URL of the authorization server")
        if self.grant == "client_credentials" and not self.client_secret:
            raise ValueError("the client_credentials grant needs client_id, client_secret and issuer: add them")
        if self.client_secret and not (self.client_id and self.issuer):
            raise ValueError("client_secret needs client_id, and issuer, the URL of the authorization server")
        return self


class ServerSettings(ChannelAccess, frozen=True):
    """`[mcp.servers.<name>]`: an `.mcp.json` entry, and keys of our own. Those of access apply to a channel server."""

    type: Annotated[Literal["stdio", "http", "sse", "ws"], BeforeValidator(_transport)] = Field(
        default="stdio", description="The transport."
    )
    command: str = Field(default="", description="The program to start. No shell reads it.")
    args: tuple[str, ...] = Field(default=(), repr=False, description="Its arguments.")
    env: dict[str, Value] = Field(default={}, description="Its environment, beside HOME, PATH and a few like them.")
    cwd: str = Field(default=".", description="The folder that it starts in.")
    url: str = Field(default="", repr=False, description="Where a server that runs elsewhere listens.")
    headers: dict[str, Value] = Field(default={}, description="Sent with each request to `url`.")
    oauth: OAuthSettings | None = Field(default=None, description="For a server whose OAuth needs settings.")
    enabled: bool = Field(default=True, description="False keeps the server off.")
    trusted: bool = Field(default=True, description="False ignores its hints, so none of its tools is read-only.")
    timeout_seconds: float = Field(default=60, gt=0, le=86_400, description="How long one call may take.")
    channel: bool | None = Field(default=None, description="Whether it is a channel. Default: if it says so.")

    @property
    def is_personal(self) -> bool:
        return bool(self.oauth and self.oauth.per_person)

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        values = {name: value.get_secret_value().strip() for name, value in headers.items()}
        for name, value in values.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ValueError("a header's name is one word, such as X-Api-Key, and its value is one line of ASCII")
        return {name: SecretStr(value) for name, value in values.items()}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if self.type == "stdio":
            if self.url:
                raise ValueError('a url needs a type: add type = "http", or "sse" or "ws"')
            if not self.command.strip():
                raise ValueError("add the command that starts the server, or its type and url")
            if self.headers or self.oauth:
                raise ValueError("headers and oauth are for a server with a url: give a command its keys in env")
        elif self.command or self.args or self.env:
            raise ValueError(f'command, args and env are not for type = "{self.type}": remove them, or type and url')
        elif not _reaches(self.url, schemes := _SCHEMES[self.type]):
            raise ValueError(f'type = "{self.type}" needs a url that starts with {schemes[1]}:// or {schemes[0]}://')
        elif self.oauth and self.type == "ws":
            raise ValueError('oauth is for type = "http" or "sse": give a WebSocket server its token in headers')
        return self


def _reaches(url: str, schemes: tuple[str, str]) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class McpSettings(BaseModel, extra="forbid", frozen=True):
    servers: dict[str, ServerSettings] = Field(default={}, description="By the name that their tools are known under.")

    @property
    def personal_servers(self) -> dict[str, ServerSettings]:
        return {name: server for name, server in sorted(self.servers.items()) if server.enabled and server.is_personal}

    @property
    def channel_access(self) -> dict[str, ServerSettings]:
        """The servers that may turn out to be channels. Most say so only once they are connected."""
        return {
            name: server
            for name, server in self.servers.items()
            if server.enabled
            and server.channel is not False
            and not server.is_personal
            and not unfit_for_a_channel(name)
        }

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        taken: dict[str, str] = {}
        for name, server in self.servers.items():
            if server.enabled and (other := taken.setdefault(prefix(name), name)) != name:
                raise ValueError(f"the tools of {other} and {name} would both start with {prefix(name)}: rename one")
            if server.is_personal and (server.channel or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name)):
                raise ValueError(
                    f"servers.{name}: with per_person it is no channel, and its name is letters and digits"
                )
            if server.channel and (problem := unfit_for_a_channel(name)):
                raise ValueError(f"servers.{name}: {problem}")
        return self


def unfit_for_a_channel(name: str) -> str | None:
    """A server under another channel's name would get that channel's pairings, roles and conversations."""
    if name.lower() in ("web", "api", "a2a", *channel_settings()):
        return f"a channel server cannot take the name of the channel {name.lower()}: rename it"
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", name):
        return "a channel server's name is at most 64 lower-case letters, digits, - and _: rename it"
    return None
