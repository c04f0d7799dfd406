"""Slash commands and button presses. A command gets a receipt at once, which a private answer later replaces."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from discord.http import Route

from adapters.adapter import Delivered, Outcome, Outgoing, Refused, Unknown
from adapters.calls import CallError, with_retries
from adapters.discord.api import ATTEMPTS, LONGEST_WAIT, Api, RefusedError
from adapters.discord.payloads import Interaction
from adapters.discord.posting import QUIET
from adapters.message import QUESTION

log = logging.getLogger(__name__)
COMMANDS = "/applications/{application_id}/commands"
WEBHOOK = "/webhooks/{webhook_id}/{webhook_token}"
RECEIPT = WEBHOOK + "/messages/@original"
INTERACTION = f"{QUESTION}_interaction"
"""The key of a route for the application's id and the command's token, with which it can be answered privately."""
CHAT_INPUT = 1
STRING = 3
WITH_MESSAGE = 4
NOTHING_TO_SHOW = 6
PRIVATE = {**QUIET, "flags": 1 << 6 | 1 << 2}
"""Ephemeral, and without link previews."""
IN_SERVERS_AND_OWN_DMS = {"contexts": [0, 1], "integration_types": [0]}
ALREADY_ACKNOWLEDGED = 40060
RECEIPT_SECONDS = 3
LONGEST_ECHO = 1900


def _taking(description: str, option: str, option_description: str) -> dict[str, Any]:
    options = [{"type": STRING, "name": option, "description": option_description, "required": True}]
    return {"description": description, "options": options}


WITH_AN_ARGUMENT = {
    "ask": _taking("Ask a question", "question", "What you want to know or have done"),
    "approve": _taking("Approve a tool call", "code", "The five letters in the request"),
    "deny": _taking("Deny a tool call", "code", "The five letters in the request"),
}


@dataclass(slots=True)
class SlashCommand:
    interaction: Interaction
    receipt_id: int = 0
    """Of the public receipt that shows the question of `/ask`, and stands in for the asker's own message."""
    is_duplicate: bool = False
    acknowledged: anyio.Event = field(default_factory=anyio.Event)
    accepted: anyio.Event = field(default_factory=anyio.Event)


async def register(api: Api, commands: Mapping[str, str]) -> bool:
    """Adds what is missing or has changed, one by one: a bulk overwrite would delete the app's other commands."""
    wanted = {name: {"description": description[:100]} for name, description in commands.items()} | WITH_AN_ARGUMENT
    try:
        application_id = int((await api.read("/applications/@me"))["id"])
        listed = await api.read(COMMANDS, application_id=application_id)
        present = {each["name"]: _signature(each) for each in listed if each.get("type", 1) == CHAT_INPUT}
        for name, command in wanted.items():
            if present.get(name) != _signature(command):
                await _create(
                    api, application_id, {"type": CHAT_INPUT, "name": name, **command, **IN_SERVERS_AND_OWN_DMS}
                )
    except (CallError, LookupError, TypeError, AttributeError) as error:
        reason = error if isinstance(error, CallError) else "their list could not be read"
        log.warning("Discord's slash commands were not registered, but can still be typed as text: %s", reason)
        return False
    return True


def _signature(command: Mapping[str, Any]) -> list[str]:
    return [command["description"], *(each["name"] for each in command.get("options") or ())]


@with_retries(ATTEMPTS, LONGEST_WAIT)
async def _create(api: Api, application_id: int, command: Mapping[str, object]) -> None:
    await api.request(Route("POST", COMMANDS, application_id=application_id), json=command)


async def acknowledge_press(api: Api, press: Interaction) -> None:
    with anyio.move_on_after(RECEIPT_SECONDS, shield=True), suppress(CallError):
        await api.request(_callback(press), json={"type": NOTHING_TO_SHOW})


async def give_receipt(api: Api, command: SlashCommand) -> None:
    """Discord allows 3 s for a first answer, which a backfill can outlast. So the receipt comes before the commit."""
    used = command.interaction
    try:
        await _acknowledge(api, command)
        await command.accepted.wait()
    finally:
        if not command.accepted.is_set():
            receipt = Route("PATCH", RECEIPT, webhook_id=used.application_id, webhook_token=used.token)
            with anyio.move_on_after(RECEIPT_SECONDS, shield=True), suppress(CallError):
                await api.request(receipt, json={"content": "That did not get through. Please try again."})


async def answer_privately(api: Api, outgoing: Outgoing, text: str) -> Outcome:
    application_id, _, token = outgoing.address.route[INTERACTION].partition("/")
    method, path = ("PATCH", RECEIPT) if outgoing.first else ("POST", WEBHOOK)
    route = Route(method, path, webhook_id=application_id, webhook_token=token)
    try:
        sent = await api.request(route, json={"content": text, **(QUIET if outgoing.first else PRIVATE)})
        return Delivered(str(sent["id"]))
    except CallError as error:
        # Here a 401 is about the command's token, and not the bot's.
        is_late = error.failure == "credentials"
        return Refused("a slash command can only be answered for 15 minutes") if is_late else error.outcome
    except (KeyError, TypeError):
        return Unknown("Discord's answer could not be read")


async def _acknowledge(api: Api, command: SlashCommand) -> None:
    used = command.interaction
    is_question = used.data.name == "ask"
    if is_question:
        question = used.data.argument
        shown = {"content": f">>> {question[:LONGEST_ECHO]}{'…' if question[LONGEST_ECHO:] else ''}", **QUIET}
    else:
        shown = {"content": f"Received `/{used.data.name}`.", **PRIVATE}
    with anyio.move_on_after(RECEIPT_SECONDS, shield=True), suppress(KeyError, TypeError):
        try:
            response = {"type": WITH_MESSAGE, "data": shown}
            made = await api.request(_callback(used), json=response, params={"with_response": "true"})
            command.receipt_id = int(made["interaction"]["response_message_id"]) if is_question else 0
        except CallError as error:
            command.is_duplicate = isinstance(error, RefusedError) and error.number == ALREADY_ACKNOWLEDGED
    command.acknowledged.set()


def _callback(used: Interaction) -> Route:
    return Route(
        "POST", "/interactions/{webhook_id}/{webhook_token}/callback", webhook_id=used.id, webhook_token=used.token
    )
