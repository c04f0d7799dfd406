"""Shows that the bot is working on a message: an agent's status with its stop button, or else a reaction."""

from contextlib import suppress

from cachetools import TTLCache

from adapters.calls import CallError
from adapters.markup.links import PLACEHOLDER
from adapters.message import Message
from adapters.slack.api import Api
from adapters.slack.cleanup import Cleanup
from adapters.slack.directory import Directory

REACTION = "eyes"
TITLE_LENGTH = 80
SET_STATUS = "agents.sessions.setStatus"
MAX_SHOWN = 1000
FORGET_SECONDS = 300
"""A sign is renewed more often than this, so one that is not has lost its turn."""


class WorkingSigns:
    """Owns the signs that are showing. Slack lets an app add more reactions than remove, so removals set the budget."""

    def __init__(self, api: Api, directory: Directory, cleanup: Cleanup) -> None:
        self._api = api
        self._directory = directory
        self._cleanup = cleanup
        self._statuses: TTLCache[tuple[str, str], None] = TTLCache(MAX_SHOWN, FORGET_SECONDS)
        self._reactions: TTLCache[tuple[str, str], None] = TTLCache(MAX_SHOWN, FORGET_SECONDS)

    async def show(self, message: Message) -> None:
        place = (message.address.chat_id, message.id)
        if place in self._reactions:
            self._reactions[place] = None
        elif not (self._directory.is_agent and message.address.thread_id and await self._set_status(message)):
            await self._react(*place)

    async def clear(self, message: Message) -> None:
        chat = message.address.chat_id
        thread = message.address.thread_id
        if (chat, thread) in self._statuses:
            await self.clear_status(chat, thread)
        if (chat, message.id) in self._reactions:
            del self._reactions[chat, message.id]
            about = ("reaction", chat, message.id)
            await self._cleanup.call(about, "reactions.remove", channel=chat, timestamp=message.id, name=REACTION)

    async def clear_status(self, chat: str, thread: str) -> None:
        self._statuses.pop((chat, thread), None)
        await self._cleanup.call(
            ("status", chat, thread), SET_STATUS, channel_id=chat, thread_ts=thread, status="active"
        )

    async def _set_status(self, message: Message) -> bool:
        """The first status makes a session of the thread, and gives it its title."""
        chat = message.address.chat_id
        thread = message.address.thread_id
        is_showing = (chat, thread) in self._statuses
        # Clearing a status counts against the same limit, so a call is kept back for each.
        owed = len(self._statuses) + self._cleanup.owed(SET_STATUS) + (not is_showing)
        if self._api.budget.left(SET_STATUS) <= owed:
            if is_showing:
                self._statuses[chat, thread] = None
            return is_showing
        self._cleanup.cancel(("status", chat, thread))
        self._statuses[chat, thread] = None  # first, because a call that is cut off may still have had its effect
        try:
            await self._api.call(
                SET_STATUS, channel_id=chat, thread_ts=thread, status="processing", title=_title(message)
            )
        except CallError as error:
            if error.final:
                self._statuses.pop((chat, thread), None)
            return not error.final
        return True

    async def _react(self, chat: str, ts: str) -> None:
        budget = self._api.budget
        owed = len(self._reactions) + self._cleanup.owed("reactions.remove")
        if budget.left("reactions.add") and budget.left("reactions.remove") > owed:
            self._cleanup.cancel(("reaction", chat, ts))
            self._reactions[chat, ts] = None
            with suppress(CallError):
                await self._api.call("reactions.add", channel=chat, timestamp=ts, name=REACTION)


def _title(message: Message) -> str | None:
    """The message's first words, without those that the gates hid."""
    words = " ".join(PLACEHOLDER.sub("…", message.text[: 10 * TITLE_LENGTH]).split())
    return (words if len(words) <= TITLE_LENGTH else f"{words[: TITLE_LENGTH - 1]}…") or None
