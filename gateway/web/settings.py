"""The `[http]` and `[api]` tables."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, SecretStr, model_validator

MIN_KEY_LENGTH = 20
ADMIN = "admin"
"""The name of whoever holds `[http] token`."""


def _bearer(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[ -~]+", text := secret.get_secret_value().strip()):
        raise ValueError("it is empty, or has characters that a header cannot carry; make one: openssl rand -hex 24")
    return SecretStr(text)


def _long_enough(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) < MIN_KEY_LENGTH:
        raise ValueError(f"it is shorter than {MIN_KEY_LENGTH} characters; make one: openssl rand -hex 24")
    return key


def _distinct(keys: dict[str, SecretStr]) -> dict[str, SecretStr]:
    if not all(re.fullmatch(r"[\w.-]{1,64}", name) for name in keys):
        raise ValueError("name each key with up to 64 letters, digits, dots, dashes and underscores")
    if len(set(keys.values())) < len(keys) or len({name.casefold() for name in keys}) < len(keys):
        raise ValueError("two entries have the same name or the same key; give each its own")
    return keys


def _host_and_port(listen: str) -> str:
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})", listen.strip())
    if not found or int(found[1]) > 65535:
        raise ValueError('write a host and a port, such as "127.0.0.1:8750"')
    return found[0]


def host_of(listen: str) -> str:
    return listen.rpartition(":")[0].strip("[]")


Bearer = Annotated[SecretStr, AfterValidator(_bearer)]
ApiKeys = Annotated[dict[str, Annotated[Bearer, AfterValidator(_long_enough)]], AfterValidator(_distinct)]
Listen = Annotated[str, AfterValidator(_host_and_port)]


class HttpSettings(BaseModel, extra="forbid", frozen=True):
    listen: Listen = Field(default="127.0.0.1:8750", description="The host and port to listen on.")
    public_url: HttpUrl | None = Field(default=None, description="How others reach us. Default: the listen address.")
    token: Bearer | None = Field(default=None, description="The admin's bearer token. Default: generated.")
    admins: ApiKeys = Field(default={}, description="More admins' tokens, by the name that their actions go under.")
    public_listen: Listen | None = Field(
        default=None, description="A second address, for a proxy: health, webhooks, the API and A2A, and no console."
    )
    remote_admin: bool = Field(
        default=False, description="True serves the console and the chat page through a proxy to `listen` too."
    )

    @model_validator(mode="after")
    def _admins_are_distinct(self) -> Self:
        if ADMIN in map(str.casefold, self.admins):
            raise ValueError(f"admins: {ADMIN} is the name of [http] token; choose another")
        if self.token in self.admins.values():
            raise ValueError("admins: one of them has [http] token; make another: openssl rand -hex 24")
        return self

    @property
    def tokens(self) -> dict[str, SecretStr]:
        """Those that the configuration gives, by the admin's name."""
        return ({ADMIN: self.token} if self.token else {}) | self.admins

    @property
    def host(self) -> str:
        return host_of(self.listen)

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])


class ApiSettings(BaseModel, extra="forbid", frozen=True):
    keys: ApiKeys = Field(
        default={}, description="Bearer keys for scripts and phone shortcuts. A key's name is its user id."
    )
