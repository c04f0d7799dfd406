"""The keys of `[channels.discord]`."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field, SecretStr

from adapters.adapter import Adapter, AdapterSettings
from adapters.guide import Guide


class DiscordSettings(AdapterSettings, frozen=True):
    environment: ClassVar[Mapping[str, str]] = {"token": "DISCORD_BOT_TOKEN"}

    token: SecretStr = Field(min_length=1, description="The bot's token, from the Bot page of the developer portal.")
    open_threads: bool = Field(
        default=False, description="True answers each question in a text channel in a new thread on that question."
    )
    api_url: str = Field(
        default="https://discord.com/api/v10",
        pattern=r"^https?://[^/\s]+\S*$",
        description="Where Discord's HTTP API is.",
    )
    gateway_url: str = Field(
        default="wss://gateway.discord.gg/",
        pattern=r"^wss?://[^/\s]+\S*$",
        description="Where Discord's WebSocket gateway is.",
    )

    @classmethod
    def guide(cls) -> Guide:
        from adapters.discord.guide import GUIDE

        return GUIDE

    def build(self) -> Adapter:
        from adapters.discord.adapter import DiscordAdapter

        return DiscordAdapter(self)
