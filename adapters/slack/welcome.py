"""What a person finds on opening the agent: suggested prompts, and a welcome if they have never written to it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from cachetools import TTLCache

from adapters.calls import CallError
from adapters.message import Address, Message, Sender
from adapters.slack.api import Api
from adapters.slack.translate import CHANNEL, key_of

RENEW_SECONDS = 3600
"""Slack reports every visit to the tab."""


class Welcome:
    def __init__(self, api: Api, prompts: Sequence[str]) -> None:
        self._api = api
        self._prompts = [{"title": prompt, "message": prompt} for prompt in prompts]
        self._visited: TTLCache[str, None] = TTLCache(5000, RENEW_SECONDS)

    async def prepare(self, chat: str) -> bool:
        """Sets the prompts. Returns whether the chat is empty, and so is to be greeted."""
        if chat in self._visited:
            return False
        self._visited[chat] = None
        if self._prompts:
            with suppress(CallError):
                await self._api.call("assistant.threads.setSuggestedPrompts", channel_id=chat, prompts=self._prompts)
        try:
            return not (await self._api.call("conversations.history", channel=chat, limit=1)).get("messages")
        except CallError:
            return False


def greeting(chat: str, sender: Sender) -> Message:
    """The visit stands for `/start`, so the gates decide who is welcomed and who gets a pairing code."""
    return Message(
        key=key_of(chat, "welcome"),
        id="welcome",
        address=Address(channel=CHANNEL, chat_id=chat, direct=True),
        sender=sender,
        text="/start",
        sent_at=datetime.now(UTC),
        mentioned=True,
    )
