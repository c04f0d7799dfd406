"""The channels that exist, by the name of their table in `[channels]`."""

from importlib.metadata import entry_points
from pkgutil import resolve_name

from adapters.adapter import AdapterSettings

BUILT_IN = {
    "slack": "adapters.slack.settings:SlackSettings",
    "discord": "adapters.discord.settings:DiscordSettings",
    "telegram": "adapters.telegram.settings:TelegramSettings",
    "line": "adapters.line.settings:LineSettings",
    "sms": "adapters.sms.settings:SmsSettings",
}


def channel_settings() -> dict[str, type[AdapterSettings]]:
    installed = {entry.name: entry.value for entry in entry_points(group="gatehouse.adapters")}
    return {name: resolve_name(path) for name, path in (installed | BUILT_IN).items()}
