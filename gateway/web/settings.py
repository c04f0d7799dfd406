"""The `[http]` and `[api]` tables."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, SecretStr

MIN_KEY_LENGTH = 20


def _bearer(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[ -~]+", text := secret.get_secret_value().strip()):
        raise ValueError("it is empty, or has characters that a header cannot carry; make one: openssl rand -hex 24")
    return SecretStr(text)


def _long(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) < MIN_KEY_LENGTH:
        raise ValueError(f"it is shorter than {MIN_KEY_LENGTH} characters; make one: openssl rand -hex 24")
    return key


def _told_apart(keys: dict[str, SecretStr]) -> dict[str, SecretStr]:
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


Bearer = Annotated[SecretStr, AfterValidator(_bearer)]
ApiKeys = Annotated[dict[str, Annotated[Bearer, AfterValidator(_long)]], AfterValidator(_told_apart)]
Listen = Annotated[str, AfterValidator(_host_and_port)]


class HttpSettings(BaseModel, extra="forbid", frozen=True):
    listen: Listen = Field(default="127.0.0.1:8750", description="The host and port to listen on.")
    public_url: HttpUrl | None = Field(default=None, description="How others reach us. Default: the listen address.")
    token: Bearer | None = Field(default=None, description="The admin's bearer token. Default: generated.")

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def on_every_address(self) -> bool:
        return self.host in ("0.0.0.0", "::")


class ApiSettings(BaseModel, extra="forbid", frozen=True):
    keys: ApiKeys = Field(
        default={}, description="Bearer keys for scripts and phone shortcuts. A key's name is its user id."
    )
