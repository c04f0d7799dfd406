"""The parts of Discord's objects that the adapter reads. What does not fit them is a malformed event."""

from datetime import datetime

from pydantic import AwareDatetime, BaseModel

WRITTEN_TYPES = frozenset({0, 19, 20, 23})
"""A plain message, a reply, and an app's answers to commands. The rest are notices, such as of a pin."""


class User(BaseModel):
    id: int
    username: str = ""
    global_name: str | None = None
    bot: bool = False


class Member(BaseModel):
    user: User | None = None
    nick: str | None = None
    roles: list[int] = []


class File(BaseModel):
    id: int
    url: str
    filename: str = ""
    size: int = 0
    content_type: str | None = None
    duration_secs: float | None = None


class EmbedField(BaseModel):
    name: str = ""
    value: str = ""


class Label(BaseModel):
    """Any of the small objects of which only the words are read."""

    name: str = ""
    text: str | None = None
    label: str = ""
    description: str | None = None


class Embed(BaseModel):
    type: str = "rich"
    title: str | None = None
    url: str | None = None
    description: str | None = None
    fields: list[EmbedField] = []
    author: Label = Label()
    footer: Label = Label()


class Component(BaseModel):
    """A row, button, menu, section, text, picture or container."""

    type: int
    content: str = ""
    label: str | None = None
    url: str | None = None
    description: str | None = None
    media: object = None
    options: list[Label] = []
    items: list[Label] = []
    components: "list[Component]" = []
    accessory: "Component | None" = None


class PollAnswer(BaseModel):
    answer_id: int = 0
    poll_media: Label


class VoteCount(BaseModel):
    id: int
    count: int


class PollResults(BaseModel):
    is_finalized: bool = False
    answer_counts: list[VoteCount] = []


class Poll(BaseModel):
    question: Label
    answers: list[PollAnswer] = []
    results: PollResults | None = None


class Body(BaseModel):
    """What a message shares with a forwarded copy, which names no author."""

    content: str = ""
    mentions: list[User] = []
    mention_roles: list[int] = []
    attachments: list[File] = []
    embeds: list[Embed] = []
    components: list[Component] = []
    poll: Poll | None = None
    sticker_items: list[Label] = []


class Snapshot(BaseModel):
    message: Body


class Reference(BaseModel):
    message_id: int | None = None


class Post(Body):
    id: int
    channel_id: int
    author: User
    timestamp: AwareDatetime
    type: int = 0
    guild_id: int | None = None
    member: Member | None = None
    webhook_id: int | None = None
    edited_timestamp: datetime | None = None
    referenced_message: "Post | None" = None
    message_reference: Reference | None = None
    message_snapshots: list[Snapshot] = []

    @property
    def files(self) -> list[File]:
        return self.attachments + [file for each in self.message_snapshots for file in each.message.attachments]


class Deleted(BaseModel):
    id: int | None = None
    ids: list[int] = []


class Emoji(BaseModel):
    name: str | None = None


class Reacted(BaseModel):
    """Only an addition names the member and the message's author. A moderator's clearing names no user."""

    channel_id: int
    message_id: int
    guild_id: int | None = None
    user_id: int | None = None
    member: Member | None = None
    message_author_id: int | None = None
    emoji: Emoji | None = None


class Channel(BaseModel):
    id: int
    type: int
    name: str | None = None
    parent_id: int | None = None
    last_message_id: int | None = None

    @property
    def is_thread(self) -> bool:
        return self.type in (10, 11, 12)

    @property
    def has_messages(self) -> bool:
        """Text, voice, announcement and stage channels do. A forum has only threads."""
        return self.is_thread or self.type in (0, 2, 5, 13)


class Guild(BaseModel):
    id: int
    unavailable: bool = False
    channels: list[Channel] = []
    threads: list[Channel] = []


class Option(BaseModel):
    value: object = ""


class Resolved(BaseModel):
    """Those whom an option's text mentions."""

    users: dict[str, User] = {}


class Command(BaseModel):
    """A slash command has a name, and a button an id."""

    name: str = ""
    custom_id: str = ""
    options: list[Option] = []
    resolved: Resolved = Resolved()

    @property
    def argument(self) -> str:
        return str(self.options[0].value).strip() if self.options else ""


class Interaction(BaseModel):
    id: int
    application_id: int
    type: int
    token: str
    channel_id: int
    guild_id: int | None = None
    channel: Channel | None = None
    data: Command = Command()
    locale: str = ""
    member: Member | None = None
    user: User | None = None
