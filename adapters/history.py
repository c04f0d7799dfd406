"""An optional ability of an adapter: reading what was said in a chat, and telling who may read it.

A place is an `Address`: a chat, or with `thread_id` one of its threads. Every method asks the platform, and raises
`ConnectionLostError` if it gets no answer. Callers treat that as a no.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from adapters.message import Address, Message, Sender

READ_SECONDS = 20
"""After this long, a read of a chat opens no further thread."""
MOST_THREADS = 20
"""In one read of a chat. Each takes a call, and Slack allows about 50 a minute."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Location:
    """What a chat's id or name, or a message's link, points at."""

    place: Address
    message_id: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Posted:
    """A message from the history. The bot's own are included."""

    message: Message
    link: str = field(default="", repr=False)
    is_reply: bool = False
    """It stands in a thread, under the last message before it that is not a reply."""
    is_own: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript:
    posts: Sequence[Posted] = ()
    """Oldest first, each thread's replies after its first message."""
    complete_after: datetime | None = None
    """If a limit kept the span's older messages from being read: the time from which none is missing."""
    unread_threads: int = 0
    """How many threads had replies in the span that were not read, or not all."""


class History(Protocol):
    async def locate(self, reference: str, here: Address) -> Location | None:
        """Finds a chat by its id or `#name`, or a message by its link. It does not check who may read it."""

    async def is_member(self, place: Address, user_id: str) -> bool:
        """Whether that person is in the chat now, and can read its history."""

    async def may_post(self, place: Address, user_id: str) -> bool:
        """Whether that person could write a message there now."""

    async def is_visible_to_all(self, place: Address, audience: Address) -> bool:
        """Whether it is certain that everyone who can read a post at `audience`, not a DM, can read `place` too."""

    async def readers(self, place: Address) -> Sequence[Sender] | None:
        """The people who can read a post there, without bots. None if they cannot be listed, as in a public chat."""

    async def read(self, place: Address, since: datetime | None, until: datetime | None, limit: int) -> Transcript:
        """The latest `limit` messages of the span, as far as the platform's rate limits allow within seconds."""

    async def message(self, location: Location) -> Posted | None:
        """None if it has been deleted."""


def has_history(adapter: object) -> bool:
    """Whether its platform keeps a history that a bot can read."""
    return hasattr(adapter, "history")


def history_of(adapter: object) -> History | None:
    """None if it has no history, and perhaps until it has signed in."""
    history: History | None = getattr(adapter, "history", None)
    return history


def latest_of(transcript: Transcript, limit: int) -> Transcript:
    """Keeps the `limit` latest posts, and the first message of each thread that they are in."""
    if len(transcript.posts) <= limit:
        return transcript
    latest = sorted(transcript.posts, key=lambda post: post.message.sent_at)[-limit:]
    keys = {post.message.key for post in latest}
    kept: list[Posted] = []
    needs_root = False
    for post in reversed(transcript.posts):
        if post.message.key in keys or (needs_root and not post.is_reply):
            kept.append(post)
            needs_root = post.is_reply
    starts = (transcript.complete_after, latest[0].message.sent_at)
    return replace(transcript, posts=kept[::-1], complete_after=max(filter(None, starts)))
