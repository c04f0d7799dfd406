"""The keys of `[channels.line]`."""

import re
from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, HttpUrl, SecretStr, field_validator

from adapters.adapter import Adapter, AdapterSettings
from adapters.guide import Guide

API_URL = HttpUrl("https://api.line.me")


class LineSettings(AdapterSettings, frozen=True):
    environment: ClassVar[Mapping[str, str]] = {
        "channel_secret": "LINE_CHANNEL_SECRET",
        "access_token": "LINE_ACCESS_TOKEN",
    }

    channel_secret: SecretStr = Field(description="The channel secret, with which LINE signs its webhooks.")
    access_token: SecretStr = Field(description="A long-lived channel access token.")
    api_url: HttpUrl = Field(
        default=API_URL, description="Where the Messaging API is. Any other than LINE's own must serve the files too."
    )

    @field_validator("channel_secret", "access_token")
    @classmethod
    def _trimmed(cls, secret: SecretStr) -> SecretStr:
        text = secret.get_secret_value().strip()
        if not re.fullmatch(r"[!-~]+", text):
            raise ValueError("it is empty or holds odd characters: copy it again from the LINE Developers Console")
        return SecretStr(text)

    @classmethod
    def guide(cls) -> Guide:
        from adapters.line.guide import GUIDE

        return GUIDE

    def build(self) -> Adapter:
        from adapters.line.adapter import LineAdapter

        return LineAdapter(self)
