"""The parts of Telegram's updates that the adapter reads. Other fields are ignored, so they cannot spoil an update."""

from datetime import datetime
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt


class Party(BaseModel):
    """A user or a chat."""

    id: int
    type: str = ""
    is_bot: bool = False
    username: str = ""
    title: str = ""
    first_name: str = ""
    last_name: str = ""
    language_code: str = ""
    is_forum: bool = False

    @property
    def name(self) -> str:
        return self.title or f"{self.first_name} {self.last_name}".strip()


class Entity(BaseModel):
    type: str
    offset: NonNegativeInt
    length: NonNegativeInt
    url: str = ""
    user: Party | None = None


class File(BaseModel):
    file_id: str
    file_name: str = ""
    file_size: int = 0
    mime_type: str = ""


class Origin(BaseModel):
    """Who first wrote a forwarded message. Of someone who hides their account there is only a name."""

    party: Party | None = Field(None, validation_alias=AliasChoices("sender_user", "sender_chat", "chat"))
    sender_user_name: str = ""


class Content(BaseModel, extra="allow"):
    """What a message or a quotation shows. Stickers, polls and the like stay as JSON, in `model_extra`."""

    text: str = Field("", validation_alias=AliasChoices("text", "caption"))
    entities: tuple[Entity, ...] = Field((), validation_alias=AliasChoices("entities", "caption_entities"))
    rich_message: Any = None
    origin: Origin | None = Field(None, validation_alias=AliasChoices("forward_origin", "origin"))
    voice: File | None = None
    audio: File | None = None
    video_note: File | None = None
    video: File | None = None
    animation: File | None = None
    document: File | None = None
    photo: tuple[File, ...] = ()


class Post(Content):
    message_id: int
    date: datetime
    chat: Party
    user: Party | None = Field(None, validation_alias="from")
    sender_chat: Party | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    media_group_id: str = ""
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None
    forum_topic_created: Any = None
    direct_messages_topic: Any = None
    reply_to_message: "Post | None" = None
    external_reply: Content | None = None
    quote: Content | None = None


class Press(BaseModel):
    """A callback query. `message` carries the button."""

    id: str
    user: Party = Field(validation_alias="from")
    message: Post | None = None
    data: str = ""


class Emoji(BaseModel):
    """A custom or a paid reaction has none."""

    emoji: str = ""


class Reacted(BaseModel):
    """All of one person's reactions to a message, before and after a change."""

    chat: Party
    message_id: int
    party: Party = Field(validation_alias=AliasChoices("user", "actor_chat"))
    old_reaction: tuple[Emoji, ...]
    new_reaction: tuple[Emoji, ...]


class Stopped(BaseModel):
    """A press of a draft's stop button."""

    chat: Party
    message_thread_id: int | None = None


class Numbered(BaseModel):
    """All that is needed to confirm an update, even one that cannot be read."""

    update_id: int


class Update(Numbered):
    message: Post | None = None
    edited_message: Post | None = None
    callback_query: Press | None = None
    message_reaction: Reacted | None = None
    stopped_message_generation: Stopped | None = None
