"""The `[telemetry]` table."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, SecretStr, model_validator


def _sendable(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    headers = {name: SecretStr(value.get_secret_value().strip()) for name, value in headers.items()}
    for name, value in headers.items():
        if not (re.fullmatch(r"[A-Za-z0-9_.-]+", name) and re.fullmatch(r"[ -~]+", value.get_secret_value())):
            raise ValueError("a name or a value is empty, or has characters that a header cannot carry")
    return headers


def _without_login(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise ValueError("it holds a login, which would be shown; put that in otlp_headers, as Authorization")
    return url


class TelemetrySettings(BaseModel, extra="forbid", frozen=True):
    log: bool = Field(default=False, description="Write each event to the daemon's log.")
    file: Path | None = Field(default=None, description="Append each event to this file, as a line of JSON.")
    file_megabytes: float = Field(default=50, gt=0, le=10**6, description="The size at which the file is rotated.")
    file_backups: int = Field(default=5, ge=1, le=1000, description="How many rotated files are kept.")
    otlp_url: Annotated[HttpUrl, AfterValidator(_without_login)] | None = Field(
        default=None, description='Send traces here by OTLP over HTTP, such as "http://127.0.0.1:4318".'
    )
    otlp_headers: Annotated[dict[str, SecretStr], AfterValidator(_sendable)] = Field(
        default={}, description="Sent with each export, such as Authorization."
    )
    service_name: str = Field(default="gatehouse", min_length=1, description="The `service.name` of exported traces.")
    sample: float = Field(default=1, ge=0, le=1, description="The share of traces kept. One with an error always is.")
    flush_seconds: float = Field(default=5, ge=0.01, le=60, description="How often events are handed to the sinks.")

    @model_validator(mode="after")
    def _headers_go_somewhere(self) -> Self:
        if self.otlp_headers and not self.otlp_url:
            raise ValueError("otlp_headers are set, but not otlp_url; say where traces are to be sent")
        return self
