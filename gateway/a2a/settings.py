"""The `[a2a]` table. It imports no SDK."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, model_validator

from gates.people import ChannelAccess, Ids
from gateway.agent.team.settings import AgentName
from gateway.web.settings import ApiKeys, Listen

CHANNEL = "a2a"


def _https_or_local(url: HttpUrl) -> HttpUrl:
    if url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "[::1]"):
        raise ValueError("use https: over http, whoever is on the way could swap the keys")
    return url


_DOCUMENTS = (
    *(
        f"application/vnd.openxmlformats-officedocument.{each}"
        for each in ("wordprocessingml.document", "spreadsheetml.sheet", "presentationml.presentation")
    ),
    *(f"application/vnd.oasis.opendocument.{each}" for each in ("text", "spreadsheet", "presentation")),
    *(f"application/{each}" for each in ("msword", "vnd.ms-excel", "vnd.ms-powerpoint", "rtf", "epub+zip")),
    "message/rfc822",
)


def _media_type(written: str) -> str:
    if not re.fullmatch(r"\*/\*|[\w.+-]+/(\*|[\w.+-]+)", written := written.strip().lower()):
        raise ValueError('write a media type, such as "text/csv", "text/*" or "*/*"')
    return written


class OAuthSettings(BaseModel, extra="forbid", frozen=True, str_strip_whitespace=True):
    issuer: str = Field(min_length=1, description="A token's `iss` must be exactly this.")
    audience: str = Field(min_length=1, description="A token's `aud` must name this.")
    jwks_url: Annotated[HttpUrl, AfterValidator(_https_or_local)] = Field(description="The issuer's public keys.")
    token_url: HttpUrl = Field(description="Where callers get a token, as the card tells them.")


class TlsSettings(BaseModel, extra="forbid", frozen=True):
    listen: Listen = Field(description="The host and port for callers with a client certificate.")
    public_url: HttpUrl | None = Field(default=None, description="How they reach it. Default: the listen address.")
    certificate: Path = Field(description="Our certificate and its chain, as PEM.")
    key: Path = Field(description="Its private key, as PEM, without a password.")
    client_ca: Path = Field(description="The authorities that sign callers' certificates, as PEM.")


class GrpcSettings(BaseModel, extra="forbid", frozen=True):
    listen: Listen = Field(description="The host and port for gRPC.")
    public_address: Listen | None = Field(default=None, description="How callers reach it. Default: `listen`.")


class A2aSettings(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    enabled: bool = Field(default=False, description="Whether other systems' agents may give tasks to ours.")
    agents: tuple[AgentName, ...] = Field(
        default=(), description="The agents that take tasks. Default: the first agent."
    )
    api_keys: ApiKeys = Field(default={}, description="Bearer keys. A key's name is its caller's user id.")
    oauth: OAuthSettings | None = None
    tls: TlsSettings | None = None
    grpc: GrpcSettings | None = None
    allow: Ids = Field(default=frozenset("*"), description="The callers whose messages are taken, once signed in.")
    deny: Ids = Field(default=frozenset(), description="Like `allow`, which it beats.")
    push_urls: tuple[HttpUrl, ...] = Field(default=(), description="Where callers may have notifications posted.")
    input_modes: tuple[Annotated[str, AfterValidator(_media_type)], ...] = Field(
        default=("text/plain", "text/*", "application/json", "application/pdf", "image/*", "audio/*", *_DOCUMENTS),
        min_length=1,
        description="The media types that a part may claim, as the card lists them. `*/*` takes any.",
    )
    protocol_0_3: bool = Field(default=True, description="Whether version 0.3 of the protocol is served beside 1.0.")

    @property
    def channel_access(self) -> dict[str, ChannelAccess]:
        """With API keys alone, `*` becomes their names, so that removing a key also stops its schedules."""
        allow = self.allow if self.oauth or self.tls or "*" not in self.allow else frozenset(self.api_keys)
        return {CHANNEL: ChannelAccess(allow=allow, deny=self.deny, pairing=False)} if self.enabled else {}

    @model_validator(mode="after")
    def _someone_can_sign_in(self) -> Self:
        if self.enabled and not (self.api_keys or self.oauth or self.tls):
            raise ValueError("no caller could sign in; set api_keys, [a2a.oauth] or [a2a.tls]")
        return self
