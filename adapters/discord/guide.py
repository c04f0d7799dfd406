"""Making the Discord bot, and checking it. No gateway session is opened, since Discord rations those."""

from collections.abc import AsyncIterator

import discord
from pydantic import BaseModel

from adapters.discord.api import Api, clean_token
from adapters.discord.settings import DiscordSettings
from adapters.guide import Diagnosis, Guide, host_of, ok, problem, warning

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    attach_files=True,
    send_voice_messages=True,
    create_public_threads=True,
)
MESSAGE_CONTENT = discord.ApplicationFlags(gateway_message_content=True, gateway_message_content_limited=True).value
"""A verified application has the one flag, and any other the second."""

STEPS = """\
1. At https://discord.com/developers/applications, create an application.
2. On its Bot page, switch on Message Content Intent.
3. On the same page, choose Reset Token. That is DISCORD_BOT_TOKEN; once it is checked, you get the invite link."""


class Application(BaseModel):
    id: int
    flags: int = 0
    approximate_guild_count: int | None = None
    interactions_endpoint_url: str | None = None


async def examine(settings: DiscordSettings, _: str) -> AsyncIterator[Diagnosis]:
    token = clean_token(settings.token)
    api = Api(settings.api_url)
    try:
        me = await api.static_login(token)
        application = Application.model_validate(await api.read("/applications/@me"))
    finally:
        await api.close()
    yield ok(f"signed in as {me['username']}")
    if application.flags & MESSAGE_CONTENT:
        yield ok("the Message Content intent is on")
    else:
        yield problem("the Message Content intent is off", "Switch it on in the developer portal, on the Bot page.")
    if url := application.interactions_endpoint_url:
        yield problem(
            f"slash commands and button presses go to {host_of(url)}",
            "Empty Interactions Endpoint URL in the developer portal, under General Information.",
        )
    invite = discord.utils.oauth_url(application.id, permissions=PERMISSIONS)
    if application.approximate_guild_count == 0:
        yield warning("the bot is in no server", f"Invite it: {invite}")
    else:
        yield ok(f"its invite link is {invite}")


GUIDE = Guide(steps=STEPS, examine=examine)
