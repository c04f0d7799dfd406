"""The one protocol between a platform and the gateway.

Every reason and error message here may reach a log or a chat. Adapters word them themselves and never pass on an
SDK's exception text, which can hold a token or a message.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar, Literal, Protocol

from pydantic import BaseModel

from adapters.guide import Guide
from adapters.markup.document import Document, plain
from adapters.message import Address, Attachment, Event, Message, Quote
from adapters.upload import OutboundFile


class SetupError(Exception):
    """Trying again cannot help: an admin must act. The message is one line, with the cause and the fix."""


class ConnectionLostError(Exception):
    """The platform is out of reach for now."""

    def __init__(self, reason: str, *, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class DownloadError(Exception):
    """A file could not be fetched. With `passing`, the failure is temporary and the download is tried again."""

    def __init__(self, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing


class TooLargeError(DownloadError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"it is too large: the limit is {limit / 1e6:g} MB")


@dataclass(frozen=True, slots=True)
class Delivered:
    message_id: str
    following_ids: tuple[str, ...] = ()
    """The ids of those of `Outgoing.following` that were posted in the same call."""
    is_new: bool = field(default=False, compare=False)
    """For a repeat: this call certainly posted it, and found no earlier attempt."""


@dataclass(frozen=True, slots=True)
class Refused:
    """The platform certainly did not take it."""

    reason: str
    retry_after: float | None = None
    """Seconds to wait before another try: 0 leaves the wait to the caller, and None means never."""


@dataclass(frozen=True, slots=True)
class Unknown:
    """The platform may have taken it: a time-out, a broken connection or a server error."""

    reason: str


Outcome = Delivered | Refused | Unknown


@dataclass(frozen=True, slots=True, kw_only=True)
class Capabilities:
    text_limit: int
    """UTF-16 units of `render`'s result in one message."""
    edit_seconds: float | None = None
    """The shortest gap between edits of a message that stays within the platform's rate. None: it cannot edit."""
    group_edit_seconds: float | None = None
    """The same outside DMs, where that differs."""
    typing_seconds: float | None = None
    """How long one typing sign lasts. None: it has none."""
    previews: Literal["off", "off_except_in_edits", "uncontrolled"] = "off"
    """Whether link previews, which fetch a URL without a click, can be switched off."""
    download_limit: int | None = None
    """The largest file, in bytes, that the platform lets a bot fetch."""
    upload_limit: int | None = None
    """The largest file, in bytes, that it can post. None: it carries no files."""
    tables: Literal["native", "aligned", "labelled"] = "labelled"
    """`native` keeps tables in the document, for `adapters.markup.tables` to read. `aligned` makes a code block of a
    narrow one. Otherwise each value stands after its column's heading."""
    streams: bool = False
    """It has a way of its own to show an answer that is being written: `stream` is tried before edits."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequest:
    """A tool call that waits for a person's answer."""

    code: str
    """Five of the letters a to z, without l. It names the request in `/approve CODE` and `/deny CODE`."""
    tool: str
    preview: str = field(repr=False)
    """The call's arguments, for a channel that shows requests in a form of its own."""
    approve_label: str = "Approve"
    deny_label: str = "Deny"
    title: str = ""
    """A short question, for buttons that must stand in a message of their own. Like the labels, it is translated."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """A tool call, or a step of the agent's plan."""

    id: str
    title: str = field(repr=False)
    state: Literal["pending", "running", "done", "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Outgoing:
    """One part of a reply, with all that a platform may want to know of it. Each extra may be ignored."""

    address: Address
    part: Document = field(repr=False)
    key: str
    repeat: bool = False
    """`key` and `repeat` are as in `Adapter.send`."""
    kind: Literal["answer", "draft", "notice"] = "notice"
    """An answer is the model's, and a draft is one that it is still writing. A notice is the gateway's own."""
    first: bool = True
    """The reply's first part, which is the one to make a reply to the question."""
    following: Sequence[Document] = field(default=(), repr=False)
    """The parts after this one. Some may be posted in the same call: see `Delivered.following_ids`."""
    private: bool = False
    """It answers a command, such as `cost`, and concerns only the sender. `address.route` must say who that is."""
    approval: ApprovalRequest | None = None
    plan: Sequence[Step] = ()
    """The steps, if the text is the agent's plan."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """An answer that is being written, and the tools that were called for it."""

    question: Message
    part: Document = field(repr=False)
    """The words so far, if any. Its links are live, so disarm them wherever they would be previewed."""
    steps: Sequence[Step] = ()
    activity: str = ""
    """A sentence that names the tools that are running, if any are."""
    message_id: str = ""
    """What `stream` last returned for this answer."""
    key: str
    repeat: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class WebhookRequest:
    url: str
    """The public URL that the platform posted to."""
    headers: Mapping[str, str] = field(repr=False)
    """Names are in lower case."""
    body: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class WebhookResponse:
    status: int = 200
    body: str = ""
    content_type: str = "text/plain"


class Host(Protocol):
    """The gateway, as an adapter sees it."""

    @property
    def commands(self) -> Mapping[str, str]:
        """Names and descriptions, to register as native commands. Offer their use as a message: `/name`."""

    @property
    def webhook_url(self) -> str:
        """The public URL whose posts reach this adapter's `webhook`."""

    async def accept(self, event: Event) -> None:
        """Returns once the event is safe on disk: only then acknowledge it. If it raises, do not.

        Calls may overlap, and then share transactions. Their events are taken in the order in which the calls began,
        and a failure to store is raised to every call then waiting. So offer each chat's events one at a time, as
        `adapters.feed.Feed` does, or a flood in one chat delays the others.
        """

    async def accept_page(self, events: Sequence[Event]) -> None:
        """For a platform with one queue for all chats, which is read and acknowledged a page at a time, within `run`.

        Returns once all are safe on disk. The events of a chat that floods are put aside and taken in later, in order.
        A deletion names no chat, and so could overtake its message: offer that with `accept` only.
        """

    async def conversations(self) -> Sequence[Address]:
        """Where the bot has talked on this channel, the most recent first: the places to backfill."""

    def set_connected(self, connected: bool) -> None:
        """True once the backfill is done and live events flow; false the moment that is in doubt."""

    def set_catching_up(self, catching_up: bool) -> None:
        """For a backfill that goes on after `set_connected(True)`: while it does, `since` stays where it is."""

    def pseudonym(self, private_id: str) -> str:
        """A stable name for an id that is personal data, such as a phone number."""


class Adapter(Protocol):
    """Subclass it to inherit the defaults, which suit a platform that can only send plain text."""

    capabilities: Capabilities
    listens_alone: bool = True
    """Only one daemon at a time may call `run`. False for webhooks, which may reach any."""

    async def run(self, host: Host, since: datetime) -> None:
        """Connects, offers what was sent after `since`, then offers each chat's live events in order until cancelled.

        Raises when the connection is lost or `accept` fails, and is then called again, after a back-off. The methods
        below are first called once `set_connected(True)` has been, and may be running when this one ends.
        """

    async def platform_time(self) -> datetime | None:
        """The platform's own time, by which `since` is then kept, so that a wrong clock here skips no message.

        Only the first call, which comes before `run`, may ask the platform. It raises the same errors as `run`.
        """
        return None

    async def sign_in(self) -> None:
        """Makes the methods below usable in a daemon that does not call `run`. Raises the same errors as `run`."""
        return

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        """Makes one attempt, with mentions and link previews off.

        `key` is a UUID that stays the same for every attempt at this part. With `repeat`, an earlier attempt had an
        unknown outcome: where the platform can tell, find that message instead of posting a second.
        """
        return Refused("this adapter defines neither `send` nor `post`")

    async def ask(
        self, address: Address, part: Document, request: ApprovalRequest, *, key: str, repeat: bool
    ) -> Outcome:
        """Like `send`, for the last part of an approval request: it gets Approve and Deny buttons, if there are any.

        A press is offered as a message, `/approve CODE` or `/deny CODE`, from whoever pressed, at this address. The
        text of the request says what to type, so buttons are optional.
        """
        return await self.send(address, part, key=key, repeat=repeat)

    async def post(self, outgoing: Outgoing) -> Outcome:
        """What the gateway calls for each new message. To use all of `outgoing`, define it in place of `send`."""
        address = outgoing.address
        if outgoing.approval:
            return await self.ask(address, outgoing.part, outgoing.approval, key=outgoing.key, repeat=outgoing.repeat)
        return await self.send(address, outgoing.part, key=outgoing.key, repeat=outgoing.repeat)

    async def replace(self, message_id: str, outgoing: Outgoing) -> Outcome:
        """Is to `edit` what `post` is to `send`. If it is refused for good, a draft is deleted and posted afresh."""
        return await self.edit(outgoing.address, message_id, outgoing.part)

    async def stream(self, progress: Progress) -> Outcome | None:
        """Shows an answer so far in the platform's own way. None means that this draft is to be posted and edited.

        Return an empty `message_id` for a preview that vanishes by itself: the answer is then posted as a new message.
        A refusal with `retry_after` delays only this draft.
        """
        return None

    def stream_seconds(self, progress: Progress) -> float:
        """How long to wait before the next call of `stream` for this answer."""
        return 1

    async def end_stream(self, message_id: str, outgoing: Outgoing) -> Outcome | None:
        """Completes a streamed draft with the answer's first part. None means that it is to be replaced instead."""
        return None

    def render(self, part: Document) -> str:
        """The text that counts against `text_limit`."""
        return plain(part)

    async def edit(self, address: Address, message_id: str, part: Document) -> Outcome:
        """Also removes the message's buttons, since this is how a decided approval request is closed."""
        return Refused("this platform cannot edit messages")

    async def delete(self, address: Address, message_id: str) -> Outcome:
        return Refused("this platform cannot delete messages")

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Outcome:
        """Like `send`, for a file. Called only if `upload_limit` is set."""
        return Refused("this platform carries no files")

    async def direct_address(self, user_id: str) -> Address | None:
        """Where to write to this person alone, or None if the bot cannot. Raises `ConnectionLostError` if unsure."""
        return None

    async def show_typing(self, message: Message, typing: bool) -> None:
        """Shows, renews or clears the sign that the bot is working on `message`. Failures are ignored."""
        return

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        """Raises `DownloadError`."""
        raise DownloadError("this channel has no files")

    async def earlier(self, message: Message, limit: int) -> Sequence[Quote]:
        """The start of the message's thread and what came just before the message there, oldest first.

        It returns at most `limit` messages. If the thread has more, the first one's `left_out` says how many more, or
        as many as could be counted. If the thread cannot be read, raise `ConnectionLostError`.
        """
        return ()

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        """Checks the signature, then parses, and answers 2xx once `accept` has returned. Errors are not caught."""
        return WebhookResponse(404, "This channel takes no webhooks.")

    async def close(self) -> None:
        """Releases what outlives one `run`, such as an HTTP session."""
        return


class AdapterSettings(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The platform's own keys in `[channels.<name>]`. Its module imports no SDK."""

    environment: ClassVar[Mapping[str, str]] = {}
    """Keys and the variables that usually hold them. With all of those set, the channel starts unconfigured."""
    threads_are_rooms: ClassVar[bool] = False
    """True if its threads are long-lived, like rooms. By default the bot then answers in one only when mentioned."""

    @classmethod
    def guide(cls) -> Guide | None:
        """How to get the tokens and check them, for `gatehouse init` and `doctor`. It may import the SDK."""
        return None

    def build(self) -> Adapter:
        """Imports the SDK and makes the adapter, without touching the network. It runs in a worker thread."""
        raise NotImplementedError
