"""When each chat may next be posted to. It is kept on the event loop's clock, which never jumps."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import anyio
from cachetools import LRUCache

from adapters.message import Address
from gateway.common.clock import seconds_until
from gateway.outbound.attempts import longest_stored_wait
from gateway.store.outbox import Chat, Reply

MAX_CHATS = 10_000
EARLY_REPEAT_AFTER = 300
EARLY_REPEATS = 3
"""For each kind of sign. A sign can mislead, and each repeat may show the message again."""

Sign = Literal["platform", "chat"]
"""A reason to think that an outage is over: the platform works elsewhere, or somebody has written in the chat."""


@dataclass
class _Retry:
    """The next attempt at a chat's first reply."""

    reply_id: int
    due_at: float
    failed_at: float
    may_be_early: bool
    early_repeats: Counter[Sign] = field(default_factory=Counter)


class Pacing:
    """Holds the waits that platforms ask for, the waits between attempts, and the gaps between a draft's edits."""

    def __init__(self) -> None:
        self._quiet_until: LRUCache[Chat, float] = LRUCache(MAX_CHATS)
        self._next_draft_at: LRUCache[Chat, float] = LRUCache(MAX_CHATS)
        self._retries: LRUCache[Chat, _Retry] = LRUCache(MAX_CHATS)
        self._chat_active_at: LRUCache[Chat, float] = LRUCache(MAX_CHATS)
        self._platform_worked_at: dict[str, float] = {}

    def quiet_for(self, chat: Chat) -> float:
        """Seconds until the platform wants to hear from us in this chat again."""
        return max(self._quiet_until.get(chat, 0) - anyio.current_time(), 0)

    def keep_quiet(self, chat: Chat, seconds: float) -> None:
        self._quiet_until[chat] = anyio.current_time() + max(seconds, self.quiet_for(chat))

    async def until_draft_may_go(self, chat: Chat, gap: float) -> None:
        """Platforms count edits by the chat, so the drafts in all its threads take turns."""
        slot = max(self._next_draft_at.get(chat, 0), anyio.current_time() + self.quiet_for(chat))
        self._next_draft_at[chat] = slot + gap
        await anyio.sleep_until(slot)
        await anyio.sleep(self.quiet_for(chat))

    def retry_in(self, reply: Reply, seconds: float, *, may_be_early: bool) -> None:
        now = anyio.current_time()
        retry = _Retry(reply.id, due_at=now + seconds, failed_at=now, may_be_early=may_be_early)
        if (earlier := self._retries.get(reply.chat)) and earlier.reply_id == reply.id:
            retry.early_repeats = earlier.early_repeats
        self._retries[reply.chat] = retry

    def retry_due_in(self, reply: Reply) -> float:
        """Seconds until the next scheduled attempt. A reply that has not failed is due at once."""
        if not reply.has_failed_before:
            return 0
        retry = self._retries.get(reply.chat)
        if retry is None or retry.reply_id != reply.id:  # it failed before a restart, or in another daemon
            left = seconds_until(reply.not_before, longest=longest_stored_wait(reply.refusals, reply.unknowns))
            self.retry_in(reply, left, may_be_early=reply.unsure)
            return left
        return max(retry.due_at - anyio.current_time(), 0)

    def claim_early_repeat(self, reply: Reply) -> bool:
        """Whether to repeat a send ahead of its time, since the waits grow to hours and the outage may be over."""
        retry = self._retries.get(reply.chat)
        if not (retry and retry.may_be_early and anyio.current_time() - retry.failed_at >= EARLY_REPEAT_AFTER):
            return False
        seen_at: dict[Sign, float] = {
            "platform": self._platform_worked_at.get(reply.address.channel, 0),
            "chat": self._chat_active_at.get(reply.chat, 0),
        }
        for sign, moment in seen_at.items():
            if moment > retry.failed_at and retry.early_repeats[sign] < EARLY_REPEATS:
                retry.early_repeats[sign] += 1
                return True
        return False

    def note_platform_works(self, channel: str) -> None:
        self._platform_worked_at[channel] = anyio.current_time()

    def note_activity(self, chat: Chat) -> None:
        if chat in self._retries:
            self._chat_active_at[chat] = anyio.current_time()


def chat_of(address: Address) -> Chat:
    return address.channel, address.chat_id
