"""Making the Telegram bot, and checking it. It is never polled here, since that would cut off the daemon's poll."""

import time
from collections.abc import AsyncIterator

from yarl import URL

from adapters.guide import Diagnosis, Guide, host_of, ok, problem, warning
from adapters.telegram.api import Api
from adapters.telegram.settings import TelegramSettings

WEBHOOK_PORTS = (443, 80, 88, 8443)
RECENT_SECONDS = 3600

STEPS = """\
1. In Telegram, send /newbot to @BotFather and choose a name. The token that it gives is TELEGRAM_BOT_TOKEN.
2. For groups, send it /setprivacy and choose Disable."""


async def examine(settings: TelegramSettings, webhook_url: str) -> AsyncIterator[Diagnosis]:
    api = Api(settings)
    try:
        me = await api.call("getMe")
        hook = await api.call("getWebhookInfo")
    finally:
        await api.close()
    yield ok(f"signed in as @{me['username']}")
    if me.get("can_read_all_group_messages"):
        yield ok("privacy mode is off")
    else:
        yield warning(
            "privacy mode is on, so in groups only commands and replies reliably reach the bot",
            "Send /setprivacy to @BotFather, choose Disable, and add the bot to its groups again.",
        )

    ours = URL(webhook_url)
    foreign = hook["url"] not in ("", webhook_url)
    taken = f"another program has this bot's webhook, at {host_of(hook['url'])}"
    if not settings.webhook_secret:
        fix = "Give each program its own bot, set webhook_secret to take it over, or call the Bot API's deleteWebhook."
        yield problem(f"{taken}, so it cannot be polled", fix) if foreign else ok("no webhook stands in polling's way")
    elif ours.scheme != "https" or ours.port not in WEBHOOK_PORTS:
        yield problem(
            "Telegram posts only to HTTPS, on port 443, 80, 88 or 8443",
            "Set [http] public_url to such an address, or remove webhook_secret to poll.",
        )
    elif foreign:
        yield warning(taken, "Gatehouse takes it over when it starts. If the other still runs, give each its own bot.")
    elif hook["pending_update_count"] and hook.get("last_error_date", 0) > time.time() - RECENT_SECONDS:
        yield problem(
            f"Telegram cannot deliver to {webhook_url}; waiting updates: {hook['pending_update_count']}",
            "Check that Gatehouse is running, and that the proxy leads to it.",
        )
    else:
        yield ok(f"its webhook {'is' if hook['url'] else 'will be'} {webhook_url}")


GUIDE = Guide(steps=STEPS, examine=examine)
