"""The keys of `[channels.telegram]`."""

import re
from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, HttpUrl, SecretStr, field_validator

from adapters.adapter import Adapter, AdapterSettings
from adapters.guide import Guide


class TelegramSettings(AdapterSettings, frozen=True):
    environment: ClassVar[Mapping[str, str]] = {"token": "TELEGRAM_BOT_TOKEN"}
    threads_are_rooms: ClassVar[bool] = True

    token: SecretStr = Field(description="The bot's token, from @BotFather.")
    api_url: HttpUrl = Field(
        default=HttpUrl("https://api.telegram.org"), description="Calls go to `{api_url}/bot{token}/{method}`."
    )
    webhook_secret: SecretStr | None = Field(
        default=None, description="Set it to receive updates by webhook, not by long polling."
    )

    @field_validator("token")
    @classmethod
    def _looks_like_a_token(cls, token: SecretStr) -> SecretStr:
        text = token.get_secret_value().strip()
        if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", text):
            raise ValueError("it should look like 123456:ABC-def: copy the whole token from @BotFather")
        return SecretStr(text)

    @field_validator("webhook_secret")
    @classmethod
    def _telegram_takes_it(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret.get_secret_value()):
            raise ValueError("Telegram takes 1 to 256 letters, digits, _ and -: try `openssl rand -hex 32`")
        return secret

    @classmethod
    def guide(cls) -> Guide:
        from adapters.telegram.guide import GUIDE

        return GUIDE

    def build(self) -> Adapter:
        from adapters.telegram.adapter import TelegramAdapter

        return TelegramAdapter(self)
