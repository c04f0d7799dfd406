"""Turns events into messages, adding what LINE leaves out: who wrote, and what they replied to."""

import time
from contextlib import suppress

import anyio
from cachetools import LRUCache, TTLCache

from adapters.calls import CallError
from adapters.line.api import Api
from adapters.line.payloads import MessageEvent, Profile, Source, UnsendEvent, read_event
from adapters.message import Address, Deletion, Edit, Event, Malformed, Message, Quote, Sender

NAME_SECONDS = 0.7
"""From a webhook's arrival, for all its look-ups: LINE wants its answer within two seconds."""
REPLY_TOKEN_SECONDS = 55


class Translator:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._names: TTLCache[str, str] = TTLCache(5000, ttl=3600)
        # A reply carries only the id of what it quotes, and LINE has no call that fetches a text.
        self._quotable: TTLCache[str, Quote] = TTLCache(2000, ttl=24 * 3600)
        self._own_ids: LRUCache[str, bool] = LRUCache(20_000)

    def remember_own(self, message_id: str, bot: Sender, text: str) -> None:
        self._own_ids[message_id] = True
        self._quotable[message_id] = Quote(kind="reply", sender=bot, text=text)

    async def event(self, raw: object, arrived: float) -> Event | None:
        try:
            event = read_event(raw)
            if isinstance(event, UnsendEvent):
                self._quotable.pop(event.unsend.message_id, None)
                return Deletion(channel="line", key=event.unsend.message_id)
            return None if event is None else await self._message(event, arrived)
        except ValueError:
            return Malformed(channel="line", reason="an event lacks a field, or has one of the wrong form")

    async def _message(self, event: MessageEvent, arrived: float) -> Message | Edit | None:
        content = event.message
        source = event.source
        text = content.plain_text()
        attachments = content.attachments()
        if not (text or attachments or content.bot_mentions):
            return None
        route = {"reply_token": event.reply_token, "reply_until": str(arrived + REPLY_TOKEN_SECONDS)}
        quote = self._quotable.get(content.quoted_message_id)
        message = Message(
            key=content.id,
            id=content.id,
            address=Address(channel="line", chat_id=source.chat_id, direct=source.type == "user", route=route),
            sender=await self._sender(source, arrived),
            text=text,
            sent_at=event.timestamp,
            mentioned=event.type == "postback"
            or bool(content.bot_mentions)
            or content.quoted_message_id in self._own_ids,
            attachments=attachments,
            quotes=(quote,) if quote else (),
        )
        if text:
            self._quotable[content.id] = Quote(kind="reply", sender=message.sender, text=text)
        return Edit(message) if event.type == "messageEdited" else message

    async def _sender(self, source: Source, arrived: float) -> Sender:
        if source.user_id is None:
            return Sender(id=f"anonymous-{source.chat_id}", external=True)
        if source.user_id not in self._names:
            with anyio.move_on_after(arrived + NAME_SECONDS - time.time()), suppress(CallError):
                answer = await self._api.get(source.profile_path)
                if answer.status in (200, 404):
                    profile = answer.read(Profile)
                    self._names[source.user_id] = profile.display_name if profile else ""
        return Sender(id=source.user_id, name=self._names.get(source.user_id, ""))
