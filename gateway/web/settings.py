"""The `[http]` table."""

import re

from pydantic import BaseModel, Field, HttpUrl, SecretStr, field_validator


class HttpSettings(BaseModel, extra="forbid", frozen=True):
    listen: str = Field(default="127.0.0.1:8750", description="The host and port to listen on.")
    public_url: HttpUrl | None = Field(default=None, description="How others reach us. Default: the listen address.")
    token: SecretStr | None = Field(default=None, description="The admin's bearer token. Default: generated.")

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @field_validator("listen")
    @classmethod
    def _host_and_port(cls, listen: str) -> str:
        found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})", listen.strip())
        if not found or int(found[1]) > 65535:
            raise ValueError('write a host and a port, such as "127.0.0.1:8750"')
        return found[0]
