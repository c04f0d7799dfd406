"""Turns events into messages, adding what LINE leaves out: who wrote, and what they replied to."""

import time
from contextlib import suppress
from dataclasses import replace

import anyio
from cachetools import LRUCache, TTLCache

from adapters.bundles import Bundles
from adapters.calls import CallError
from adapters.line.api import Api
from adapters.line.payloads import MessageEvent, Profile, Source, UnsendEvent, read_event
from adapters.message import Address, Deletion, Event, Malformed, Message, Quote, Sender

NAME_SECONDS = 0.7
"""From a webhook's arrival, for all its look-ups: LINE wants its answer within two seconds."""
REPLY_TOKEN_SECONDS = 55
FORGOTTEN_QUOTE = "[a message that LINE does not let the bot read again; ask the sender to send it anew]"


class Translator:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._profiles: TTLCache[str, Profile] = TTLCache(5000, ttl=3600)
        self._bundles = Bundles()
        self._first_of_set: LRUCache[tuple[str, str], str] = LRUCache(500)
        # A reply carries only the id of what it quotes, and LINE has no call that fetches a text.
        self._quotable: TTLCache[str, Quote] = TTLCache(2000, ttl=24 * 3600)
        self._own_ids: LRUCache[str, bool] = LRUCache(20_000)

    def remember_own(self, message_id: str, bot: Sender, text: str) -> None:
        self._own_ids[message_id] = True
        self._quotable[message_id] = Quote(kind="reply", sender=bot, text=text, key=message_id)

    async def event(self, raw: object, arrived: float) -> Event | None:
        try:
            event = read_event(raw)
            if isinstance(event, UnsendEvent):
                key = event.unsend.message_id
                self._quotable.pop(key, None)
                return self._bundles.remove(key) or Deletion(channel="line", key=key)
            return None if event is None else await self._message(event, arrived)
        except ValueError:
            return Malformed(channel="line", reason="an event lacks a field, or has one of the wrong form")

    async def _message(self, event: MessageEvent, arrived: float) -> Event | None:
        content = event.message
        source = event.source
        text = content.plain_text()
        attachments = content.attachments()
        if not (text or attachments or content.bot_mentions):
            return None
        route = {"reply_token": event.reply_token, "reply_until": str(arrived + REPLY_TOKEN_SECONDS)}
        quote = self._quotable.get(content.quoted_message_id)
        sender = await self._sender(source, arrived)
        mentioned = event.type == "postback" or bool(content.bot_mentions) or content.quoted_message_id in self._own_ids
        opens_with_a_name = any(each.index == 0 for each in content.mention.mentionees)
        is_to_others = opens_with_a_name or (quote is not None and quote.sender.id != sender.id)
        if content.quoted_message_id and quote is None:
            quote = Quote(kind="reply", sender=Sender(id=""), text=FORGOTTEN_QUOTE)
        message = Message(
            key=content.id,
            id=content.id,
            address=Address(channel="line", chat_id=source.chat_id, direct=source.type == "user", route=route),
            sender=sender,
            text=text,
            sent_at=event.timestamp,
            mentioned=mentioned,
            mentions=content.mentions(),
            to_someone_else=is_to_others and not mentioned,
            attachments=attachments,
            quotes=(quote,) if quote else (),
        )
        if text or attachments:
            self._quotable[content.id] = Quote(
                kind="reply", sender=sender, text=text, key=content.id, attachments=attachments
            )
        if event.type == "messageEdited":
            return self._bundles.edit(message)
        if content.image_set is None:
            return message
        first = self._first_of_set.setdefault((source.chat_id, content.image_set.id), message.key)
        if first == message.key:
            return self._bundles.begin(message)
        return self._bundles.extend(first, replace(message, may_continue=True))

    async def _sender(self, source: Source, arrived: float) -> Sender:
        if source.user_id is None:
            return Sender(id=f"anonymous-{source.chat_id}", external=True)
        if source.user_id not in self._profiles:
            with anyio.move_on_after(arrived + NAME_SECONDS - time.time()), suppress(CallError):
                answer = await self._api.get(source.profile_path)
                if answer.status in (200, 404):
                    self._profiles[source.user_id] = answer.read(Profile) or Profile()
        profile = self._profiles.get(source.user_id) or Profile()
        return Sender(id=source.user_id, name=profile.display_name, language=profile.language)
