"""The parts of Slack's JSON that the adapter reads."""

from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, Field, model_validator

from adapters.slack.decode import Part, markup_of, parts_of, words_in

Id = Annotated[str, Field(min_length=1)]
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{1,10}\.[0-9]{1,9}$")]

# The other subtypes are notices: joins, topics, huddles, the root of an assistant thread.
SPOKEN = {"", "bot_message", "file_share", "me_message", "thread_broadcast"}


class Payload(BaseModel, frozen=True, hide_input_in_errors=True):
    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class File(Payload, frozen=True):
    id: Id
    name: str = ""
    mimetype: str = ""
    subtype: str = ""
    mode: str = ""
    size: int = 0
    file_access: str = ""
    url_private: str = ""
    url_private_download: str = ""


class Card(Payload, frozen=True):
    """One of a message's `attachments`: a link preview, a shared message, or an app's own layout."""

    is_share: bool = False
    is_msg_unfurl: bool = False
    from_url: str = ""
    app_unfurl_url: str = ""
    channel_id: str = ""
    ts: str | float = ""
    """With `channel_id`, the message that is shared. In an app's own layout it is only a time to show."""
    author_id: str = ""
    author_name: str = ""
    pretext: str = ""
    title: str = ""
    title_link: str = ""
    text: str = ""
    footer: str = ""
    fallback: str = ""
    fields: list[dict[str, Any]] = []
    blocks: list[Any] = []
    files: list[File] = []

    @property
    def shared(self) -> bool:
        return self.is_share or self.is_msg_unfurl

    @cached_property
    def parts(self) -> list[Part]:
        fields = [f"{field.get('title') or ''}: {field.get('value') or ''}" for field in self.fields]
        title = f"{self.title} (<{self.title_link}>)" if self.title and self.title_link else self.title
        own = [] if self.shared else [self.author_name]
        parts = [
            self.pretext,
            *own,
            title,
            self.text,
            *fields,
            *parts_of(self.blocks),
            "" if self.shared else self.footer,
        ]
        return [part for part in parts if part] or [self.fallback]


class Post(Payload, frozen=True):
    ts: Timestamp
    thread_ts: Timestamp | None = None
    latest_reply: Timestamp | None = None
    reply_count: int = 0
    subtype: str = ""
    user: str = ""
    username: str = ""
    bot_id: str = ""
    parent_user_id: str = ""
    team: str = ""
    user_team: str = ""
    text: str = ""
    blocks: list[dict[str, Any]] = []
    files: list[File] = []
    attachments: list[Card] = []
    edited: dict[str, Any] = {}

    @cached_property
    def parts(self) -> list[Part]:
        """The text, and what is laid out beside it."""
        beside = list(parts_of([block for block in self.blocks if not self._repeats_text(block)]))
        for card in self.attachments:
            if not (card.shared or card.from_url or card.app_unfurl_url):
                beside += card.parts
        return [self.text, *(part for part in beside if part != self.text)]

    def _repeats_text(self, block: dict[str, Any]) -> bool:
        """A person's `rich_text` always does. An app may give a text that is only a summary, for notifications."""
        if block.get("type") != "rich_text":
            return False
        return not self.bot_id or words_in(markup_of(parts_of([block]))) <= words_in(self.text)

    @property
    def shares(self) -> list[Card]:
        return [card for card in self.attachments if card.shared]

    @property
    def all_files(self) -> list[File]:
        files = [*self.files, *(file for card in self.shares for file in card.files)]
        return [file for file in files if file.mode != "tombstone"]


class MessageEvent(Payload, frozen=True):
    """What a `message` event has besides the post, which lies either in the event itself or under `message`."""

    channel: Id
    subtype: str = ""
    deleted_ts: str = ""
    message: Post | None = None
    previous_message: dict[str, Any] = {}


class Command(Payload, frozen=True):
    channel_id: Id
    user_id: Id
    trigger_id: Id
    text: str = ""
    response_url: str = ""


class Party(Payload, frozen=True):
    id: Id
    team_id: str = ""


class Press(Payload, frozen=True):
    """A `block_actions` payload. `message` carries the button."""

    trigger_id: Id
    user: Party
    channel: Party
    message: Post


class Picked(Payload, frozen=True):
    """A `message_action` payload: someone has used the shortcut on `message`."""

    trigger_id: Id
    response_url: Id
    user: Party
    channel: Party
    message: Post


class View(Payload, frozen=True):
    private_metadata: str
    state: dict[str, Any] = {}


class Submission(Payload, frozen=True):
    """A `view_submission` payload of the shortcut's form."""

    user: Party
    view: View

    @property
    def typed(self) -> str:
        match self.view.state:
            case {"values": {"question": {"question": {"value": str(question)}}}}:
                return question.strip()
        return ""


class Item(Payload, frozen=True):
    channel: Id
    ts: Timestamp


class Reacted(Payload, frozen=True):
    """A `reaction_added` or `reaction_removed` event about a message."""

    type: str
    user: Id
    item: Item
