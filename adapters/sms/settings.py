"""The keys of `[channels.sms]`."""

import re
from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, HttpUrl, SecretStr, field_validator

from adapters.adapter import Adapter, AdapterSettings
from adapters.guide import Guide


class SmsSettings(AdapterSettings, frozen=True):
    environment: ClassVar[Mapping[str, str]] = {
        "account_sid": "TWILIO_ACCOUNT_SID",
        "auth_token": "TWILIO_AUTH_TOKEN",
        "from_number": "TWILIO_FROM_NUMBER",
    }

    account_sid: str = Field(description="The Twilio account's SID, which starts with AC.")
    auth_token: SecretStr = Field(description="The account's primary auth token, with which Twilio signs its webhooks.")
    from_number: str = Field(description="The bot's Twilio number, such as +15005550006, or its short code.")
    api_url: HttpUrl = Field(default=HttpUrl("https://api.twilio.com"), description="Where Twilio's REST API is.")

    @field_validator("account_sid")
    @classmethod
    def _is_an_account(cls, sid: str) -> str:
        if not re.fullmatch(r"AC[0-9A-Za-z]+", sid.strip()):
            raise ValueError("it should start with AC: copy the Account SID, not an API key, from the Twilio Console")
        return sid.strip()

    @field_validator("auth_token")
    @classmethod
    def _trimmed(cls, token: SecretStr) -> SecretStr:
        text = token.get_secret_value().strip()
        if not re.fullmatch(r"[!-~]+", text):
            raise ValueError("it is empty or holds odd characters: copy it again from the Twilio Console")
        return SecretStr(text)

    @field_validator("from_number")
    @classmethod
    def _as_twilio_writes_it(cls, number: str) -> str:
        number = re.sub(r"[\s().-]", "", number)
        if not re.fullmatch(r"\+[1-9][0-9]{6,14}|[0-9]{3,8}", number):
            raise ValueError('write it in quotes, with + and the country code, such as "+15005550006"')
        return number

    @classmethod
    def guide(cls) -> Guide:
        from adapters.sms.guide import GUIDE

        return GUIDE

    def build(self) -> Adapter:
        from adapters.sms.adapter import SmsAdapter

        return SmsAdapter(self)
