"""Posts, edits and deletes the bot's messages."""

import hashlib
from contextlib import suppress
from datetime import timedelta

from cachetools import LRUCache
from discord.http import Route
from pydantic import ValidationError

from adapters.adapter import Delivered, Outcome, Outgoing, Refused, Unknown
from adapters.buttons import Buttons, buttons_for
from adapters.calls import CallError
from adapters.discord.api import Api, RefusedError
from adapters.discord.payloads import Post
from adapters.message import QUESTION, Address

MESSAGES = "/channels/{channel_id}/messages"
SUPPRESS_EMBEDS = 1 << 2
ACTION_ROW = 1
BUTTON = 2
GREY = 2
REPLY_NEEDS_HISTORY = 160002
QUIET = {"allowed_mentions": {"parse": []}, "flags": SUPPRESS_EMBEDS}
NONCE_LASTS = timedelta(minutes=1)
"""Discord says only "a few minutes"."""
SEARCH_REACHES = timedelta(hours=12)
"""Short of a day, so that yesterday's run of a schedule is not taken for today's."""


def channel_of(address: Address) -> int:
    """To Discord a thread is a channel. An id that an admin mistyped becomes one that Discord does not know."""
    named = address.thread_id or address.chat_id
    return int(named) if named.isdecimal() else 0


def _rows(buttons: Buttons) -> list[object]:
    row = [{"type": BUTTON, "style": GREY, "label": label, "custom_id": data} for label, data in buttons.items()]
    return [{"type": ACTION_ROW, "components": row}] if row else []


class Poster:
    def __init__(self, api: Api, bot_id: int) -> None:
        self._api = api
        self._bot_id = bot_id
        self._keys: LRUCache[str, str] = LRUCache(1000)
        """The key of the part that each recent post was sent for, by message id."""

    async def send(self, outgoing: Outgoing, text: str) -> Outcome:
        key = outgoing.key
        try:
            found = await self._already_posted(outgoing.address, text, key) if outgoing.repeat else None
        except CallError as error:
            return Refused(str(error), retry_after=error.retry_after)
        body = {
            "content": text,
            "nonce": hashlib.sha256(key.encode()).hexdigest()[:25],
            "enforce_nonce": True,
            "components": _rows(buttons_for(outgoing.approval) if outgoing.approval else {}),
        }
        if outgoing.kind != "draft" and (
            people := {span.mention for span in outgoing.part if span.mention.isdecimal()}
        ):
            body["allowed_mentions"] = {"parse": [], "users": sorted(people)}
        if outgoing.first and (question := outgoing.address.route.get(QUESTION)):
            body["message_reference"] = {"message_id": question, "fail_if_not_exists": False}
        outcome = found or await self._write(Route("POST", MESSAGES, channel_id=channel_of(outgoing.address)), body)
        if isinstance(outcome, Delivered):
            self._keys[outcome.message_id] = key
        return outcome

    async def edit(self, address: Address, message_id: str, text: str) -> Outcome:
        route = Route("PATCH", MESSAGES + "/{message_id}", channel_id=channel_of(address), message_id=message_id)
        return await self._write(route, {"content": text, "components": []})

    async def delete(self, address: Address, message_id: str) -> Outcome:
        try:
            await self._api.delete_message(channel_of(address), message_id)
        except CallError as error:
            if error.code != 404:
                return error.outcome
        return Delivered(message_id)

    async def _write(self, route: Route, body: dict[str, object]) -> Outcome:
        try:
            return Delivered(str((await self._api.request(route, json=QUIET | body))["id"]))
        except CallError as error:
            is_about_the_reply = isinstance(error, RefusedError) and error.number == REPLY_NEEDS_HISTORY
            if is_about_the_reply and body.pop("message_reference", None):
                return await self._write(route, body)
            return error.outcome
        except (KeyError, TypeError):
            return Unknown("Discord's answer could not be read")

    async def _already_posted(self, address: Address, text: str, key: str) -> Delivered | None:
        """The history shows no nonces, so this goes by the text. In doubt it finds nothing, so a part is never lost."""
        latest = await self._latest_post(channel_of(address))
        if latest is None or latest.content.strip() != text.strip():
            return None
        is_another_part = self._keys.get(str(latest.id), key) != key
        answers_another_message = latest.id < int(address.route.get("after", 0))
        # For a young post, sending again with the nonce gives the exact answer.
        age = self._api.clock.now() - latest.timestamp
        if is_another_part or answers_another_message or not NONCE_LASTS < age < SEARCH_REACHES:
            return None
        return Delivered(str(latest.id))

    async def _latest_post(self, channel_id: int) -> Post | None:
        try:
            page = await self._api.request(Route("GET", MESSAGES, channel_id=channel_id), params={"limit": 100})
        except CallError as error:
            if not error.final:
                raise
            return None
        for each in page:
            with suppress(ValidationError):
                if (post := Post.model_validate(each)).author.id == self._bot_id:
                    return post
        return None
