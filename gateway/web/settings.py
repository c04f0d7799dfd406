"""The `[http]` and `[api]` tables."""

import re
from collections.abc import Collection
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, HttpUrl, SecretStr, model_validator

MIN_KEY_LENGTH = 20
ADMIN = "admin"
"""The name of whoever holds `[http] token`."""
ConsoleRole = Literal["admin", "approver", "auditor"]
_STRONGEST_FIRST: tuple[ConsoleRole, ...] = ("admin", "approver", "auditor")


def includes(role: ConsoleRole, needed: ConsoleRole) -> bool:
    """An admin may do all that an approver may, and an approver all that an auditor may."""
    return _STRONGEST_FIRST.index(role) <= _STRONGEST_FIRST.index(needed)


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


def _issuer(typed: str) -> str:
    url = urlsplit(issuer := typed.strip().removesuffix("/.well-known/openid-configuration").rstrip("/"))
    is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
    if not (is_local or (url.scheme == "https" and url.hostname)):
        raise ValueError('write the provider\'s https address, such as "https://accounts.google.com"')
    return issuer


def _identity(typed: str) -> str:
    entry = re.sub(r"^group\s*:\s*", "group:", re.sub(r"^@", "*@", typed.strip().casefold()))
    if not re.fullmatch(r"group:.+|(\*|[^\s@*]+)@[^\s@*]+", entry):
        raise ValueError('write an address, a domain as "*@example.com", or a group as "group:NAME"')
    return entry


_OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=list[str] | str
)
Identities = Annotated[frozenset[Annotated[str, AfterValidator(_identity)]], _OneOrMany]


class OidcSettings(BaseModel, extra="forbid", frozen=True):
    issuer: Annotated[str, AfterValidator(_issuer)] = Field(description="The OpenID Connect provider's address.")
    client_id: str = Field(min_length=1, description="The id that the provider gave this application.")
    client_secret: SecretStr | None = Field(default=None, description="Its secret. A public client has none.")
    scopes: Annotated[tuple[str, ...], _OneOrMany] = Field(
        default=("email", "profile"), description="Asked for beside `openid`. Some providers need `groups` too."
    )
    groups_claim: str = Field(default="groups", description="The claim that lists a person's groups.")
    admin: Identities = Field(
        default=frozenset(), description='Who may do everything: addresses, "*@example.com", or "group:NAME".'
    )
    approver: Identities = Field(default=frozenset(), description="Who may read, and decide on what waits.")
    auditor: Identities = Field(default=frozenset(), description="Who may only read.")

    def role_of(self, identities: Collection[str]) -> ConsoleRole | None:
        return next((role for role in _STRONGEST_FIRST if not getattr(self, role).isdisjoint(identities)), None)

    @model_validator(mode="after")
    def _somebody_has_a_role(self) -> Self:
        if not (self.admin or self.approver or self.auditor):
            raise ValueError("nobody could sign in: name somebody in `admin`, `approver` or `auditor`")
        return self


class HttpSettings(BaseModel, extra="forbid", frozen=True):
    listen: Listen = Field(default="127.0.0.1:8750", description="The host and port to listen on.")
    public_url: HttpUrl | None = Field(default=None, description="How others reach us. Default: the listen address.")
    token: Bearer | None = Field(default=None, description="The admin's bearer token. Default: generated.")
    admins: ApiKeys = Field(default={}, description="More admins' tokens, by the name that their actions go under.")
    oidc: OidcSettings | None = Field(default=None, description="Sign-in at an identity provider, beside the tokens.")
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
