"""Slash commands and button presses. Their answers are ordinary posts; the interaction itself only gets a receipt."""

import logging
from collections.abc import Mapping
from contextlib import suppress

import anyio
from discord.http import Route

from adapters.calls import CallError, with_retries
from adapters.discord.api import ATTEMPTS, LONGEST_WAIT, Api
from adapters.discord.payloads import Interaction

log = logging.getLogger(__name__)
COMMANDS = "/applications/{application_id}/commands"
CHAT_INPUT = 1
DEFERRED = 5
NOTHING_TO_SHOW = 6
EPHEMERAL = 1 << 6
IN_SERVERS_AND_OWN_DMS = {"contexts": [0, 1], "integration_types": [0]}


async def register(api: Api, commands: Mapping[str, str]) -> bool:
    """Adds what is missing or has changed, one by one: a bulk overwrite would delete the app's other commands."""
    try:
        application_id = int((await api.read("/applications/@me"))["id"])
        listed = await api.read(COMMANDS, application_id=application_id)
        present = {(each["name"], each["description"]) for each in listed if each.get("type", 1) == CHAT_INPUT}
        for name, description in commands.items():
            if (name, description[:100]) not in present:
                command = {"type": CHAT_INPUT, "name": name, "description": description[:100]} | IN_SERVERS_AND_OWN_DMS
                await _create(api, application_id, command)
    except (CallError, LookupError, TypeError, AttributeError) as error:
        reason = error if isinstance(error, CallError) else "their list could not be read"
        log.warning("Discord's slash commands were not registered, but can still be typed as text: %s", reason)
        return False
    return True


@with_retries(ATTEMPTS, LONGEST_WAIT)
async def _create(api: Api, application_id: int, command: Mapping[str, object]) -> None:
    await api.request(Route("POST", COMMANDS, application_id=application_id), json=command)


async def acknowledge(api: Api, used: Interaction, response: Mapping[str, object]) -> None:
    callback = Route(
        "POST", "/interactions/{webhook_id}/{webhook_token}/callback", webhook_id=used.id, webhook_token=used.token
    )
    with anyio.move_on_after(3, shield=True), suppress(CallError):
        await api.request(callback, json=response)


async def answer(api: Api, used: Interaction, accepted: anyio.Event) -> None:
    """Discord allows 3 s for a first answer, which a backfill can outlast. So that one only says "thinking"."""
    receipt = Route(
        "PATCH",
        "/webhooks/{webhook_id}/{webhook_token}/messages/@original",
        webhook_id=used.application_id,
        webhook_token=used.token,
    )
    try:
        await acknowledge(api, used, {"type": DEFERRED, "data": {"flags": EPHEMERAL}})
        await accepted.wait()
    finally:
        text = f"Received `/{used.data.name}`." if accepted.is_set() else "That did not get through. Please try again."
        with anyio.move_on_after(3, shield=True), suppress(CallError):
            await api.request(receipt, json={"content": text})
