"""What arrives from a platform, in the one form that the gates and the gateway know."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

THUMBS_DOWN = "\N{THUMBS DOWN SIGN}"
MOVED_TO = "moved_to"
QUESTION = "question"
"""The key of a route for the message that is being answered, and the start of any other key that concerns only it."""
PRIVATE_THREAD = "private_thread"
"""The key of a route in a thread that not everyone in its chat can read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """Where a message was written, and so where its answer goes. All but `route` identify a conversation."""

    channel: str
    chat_id: str
    """A DM, or a group with all its threads. Placeholders hold throughout a chat."""
    thread_id: str = ""
    direct: bool = False
    route: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """What else the adapter needs to answer, such as a reply token. It is stored encrypted."""

    @property
    def lasting_route(self) -> dict[str, str]:
        """For what is posted here later, such as a reminder, which is no reply to this message."""
        return {key: value for key, value in self.route.items() if not key.startswith(QUESTION)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Sender:
    id: str
    """The platform's id, or a pseudonym where that id is personal data."""
    private_id: str = field(default="", repr=False)
    """The id behind a pseudonym. Access lists may name it. It is stored encrypted."""
    name: str = field(default="", repr=False)
    is_bot: bool = False
    external: bool = False
    """From another organisation, or anonymous: a `*` in an access list does not cover them."""
    groups: frozenset[str] = frozenset()
    """Ids of the platform's own groups, such as Slack user groups and Discord roles."""
    timezone: str = ""
    """An IANA name, where the platform tells."""
    language: str = ""
    """A BCP 47 tag, as the platform gives it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Attachment:
    """A file that has not been read yet. Its kind and size are the sender's claims."""

    kind: Literal["audio", "image", "file"]
    name: str = field(default="", repr=False)
    size: int = 0
    reference: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What the adapter needs to download it, after a restart too. It is stored encrypted."""
    content: bytes | None = field(default=None, repr=False)
    """The bytes of an upload that cannot be fetched again. They are stored encrypted."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Quote:
    """Another message that gives this one its meaning."""

    kind: Literal["reply", "forward", "earlier"]
    sender: Sender
    text: str = field(repr=False)
    left_out: int = 0
    """For the first of a thread's earlier messages: how many messages after it are missing from the excerpt."""
    key: str = ""
    """The `Message.key` that the quoted message has or would have, where that is known."""
    attachments: tuple[Attachment, ...] = ()
    """The files of a message that is replied to. `text` does not name them, and may then be empty."""
    sent_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    key: str
    """The same for every copy and edit of this message, and unique within its channel."""
    id: str
    address: Address
    sender: Sender
    text: str = field(repr=False)
    """Plain text: markup is decoded, hidden link targets are spelled out, a leading mention of the bot is gone."""
    sent_at: datetime
    mentioned: bool = False
    """It mentions the bot, replies to it, or is one of its native commands."""
    mentions: tuple[Sender, ...] = field(default=(), repr=False)
    """The single people whom the text mentions, in order: no group, and not the bot.

    Each name is spelled as it stands after the `@` in `text`. The id is empty where the platform does not give it.
    """
    to_someone_else: bool = False
    """It opens with a mention of other people or replies to another person, and does not mention the bot."""
    chat_name: str = field(default="", repr=False)
    """The group's name, where the platform gives it with the message or has cached it."""
    may_continue: bool = False
    """The platform may have cut it from a longer whole, so its turn waits a moment for a `Continuation`."""
    voice: bool = False
    """The text is a transcript."""
    attachments: tuple[Attachment, ...] = ()
    quotes: tuple[Quote, ...] = ()
    agent: str = ""
    """The agent that an A2A caller has given this task to. Such a message gets a turn of its own."""


@dataclass(frozen=True, slots=True)
class Edit:
    message: Message
    """The new version, under the key of the old."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Continuation:
    """A further part of what a person sent as one thing, such as an album or a long paste."""

    whole: Message
    """All the parts so far, under the key of the first."""
    part: Message
    """It is answered by itself if it comes too late for the turn of the others."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ChatMove:
    """The platform has given a chat a new id. The gateway goes on knowing it by the old one.

    From then on its addresses carry the new id in their route, under `MOVED_TO`.
    """

    channel: str
    old_id: str
    new_id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Deletion:
    channel: str
    key: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ChatDeletion:
    """A whole chat or thread was deleted. Platforms report that once, and not for each of its messages."""

    channel: str
    chat_id: str
    thread_id: str = ""
    """Empty for the chat with all its threads."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reaction:
    """A thumbs-down on a message that may be the bot's, or its removal. No other emoji is offered."""

    channel: str
    chat_id: str
    message_id: str
    """As `Delivered` named it."""
    sender: Sender | None
    """None when a moderator has removed everyone's."""
    added: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Undelivered:
    """The platform took one of the bot's messages, and reports only now that it did not arrive."""

    channel: str
    chat_id: str
    message_id: str
    """As `Delivered` named it."""
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Malformed:
    """An event that could not be read. It is recorded and skipped."""

    channel: str
    reason: str
    """In the adapter's own words, with nothing of the event's content."""


Event = Message | Edit | Continuation | ChatMove | Deletion | ChatDeletion | Reaction | Undelivered | Malformed
