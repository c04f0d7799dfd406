"""LINE's webhook events, the answers of its API, and the text and files that a message holds."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AliasChoices, BaseModel, Field, model_validator
from pydantic.alias_generators import to_camel

from adapters.buttons import command_of
from adapters.download import Kind
from adapters.message import Attachment, Sender

AUDIO_SUFFIXES = (".aac", ".amr", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav")
IMAGE_SUFFIXES = (".gif", ".heic", ".jpeg", ".jpg", ".png", ".webp")

# Ids become parts of API paths.
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
# JSON can spell half an emoji, which no UTF-8 store would take.
Words = Annotated[str, AfterValidator(lambda text: text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))]


class Wire(BaseModel, alias_generator=to_camel):
    """Ignores unknown fields, which LINE adds without notice."""


class Source(Wire):
    type: Literal["user", "group", "room"]
    chat_id: Id = Field(validation_alias=AliasChoices("groupId", "roomId", "userId"))
    user_id: Id | None = None

    @property
    def profile_path(self) -> str:
        if self.type == "user":
            return f"/v2/bot/profile/{self.user_id}"
        return f"/v2/bot/{self.type}/{self.chat_id}/member/{self.user_id}"


class Mentionee(Wire):
    index: int
    length: int
    is_self: bool = False
    type: str = "user"
    user_id: str = ""


class Mention(Wire):
    mentionees: list[Mentionee] = []


class Provider(Wire):
    type: str = "line"


class ImageSet(Wire):
    """Pictures that were sent together. They can arrive in any order."""

    id: str


class Content(Wire):
    id: Id
    type: str
    text: Words = ""
    mention: Mention = Mention()
    quoted_message_id: str = ""
    content_provider: Provider = Provider()
    image_set: ImageSet | None = None
    file_name: Words = ""
    file_size: int = 0
    keywords: list[str] = []
    title: Words | None = None
    address: Words | None = None
    latitude: float = 0
    longitude: float = 0

    @model_validator(mode="after")
    def _has_its_text(self) -> Self:
        if self.type == "text" and not self.text:
            raise ValueError("a text message has no text")
        return self

    @property
    def bot_mentions(self) -> list[Mentionee]:
        return [each for each in self.mention.mentionees if each.is_self]

    def mentions(self) -> tuple[Sender, ...]:
        units = self.text.encode("utf-16-le")
        people = [each for each in self.mention.mentionees if each.type == "user" and not each.is_self]
        names = (units[2 * each.index : 2 * (each.index + each.length)] for each in people)
        return tuple(
            Sender(id=each.user_id, name=name.decode("utf-16-le", "replace").removeprefix("@"))
            for each, name in zip(people, names, strict=True)
        )

    def plain_text(self) -> str:
        if self.type == "sticker":
            return f"[sticker: {', '.join(self.keywords[:3]) or 'no description'}] {self.text}".strip()
        if self.type == "location":
            place = filter(None, [self.title, self.address, f"{self.latitude}, {self.longitude}"])
            return f"[location: {'; '.join(place)}]"
        leading = next((each for each in self.bot_mentions if each.index == 0), None)
        if leading is None:
            return self.text
        # LINE counts UTF-16 units.
        return self.text.encode("utf-16-le")[2 * leading.length :].decode("utf-16-le", "replace").lstrip()

    def attachments(self) -> tuple[Attachment, ...]:
        if self.type not in ("audio", "image", "video", "file"):
            return ()
        kind: Kind = "file"
        if self.type in ("audio", "video") or self.file_name.lower().endswith(AUDIO_SUFFIXES):
            kind = "audio"
        elif self.type == "image" or self.file_name.lower().endswith(IMAGE_SUFFIXES):
            kind = "image"
        reference = {"id": self.id, "provider": self.content_provider.type}
        return (Attachment(kind=kind, name=self.file_name, size=self.file_size, reference=reference),)


class MessageEvent(Wire):
    type: Literal["message", "messageEdited", "postback"]
    timestamp: datetime
    source: Source
    message: Content
    reply_token: str = ""


class Unsent(Wire):
    message_id: Id


class UnsendEvent(Wire):
    unsend: Unsent


class Profile(Wire):
    display_name: str = ""
    language: str = ""
    """Given only outside groups."""


class BotInfo(Wire):
    user_id: str
    display_name: str = ""


class SentMessage(Wire):
    id: str


class SendResult(Wire):
    message: str = ""
    sent_messages: tuple[SentMessage, ...] = ()


def chat_of(raw: object) -> str:
    match raw:
        case {"source": {"groupId": str(chat)} | {"roomId": str(chat)} | {"userId": str(chat)}}:
            return chat
    return ""


def read_event(raw: object) -> MessageEvent | UnsendEvent | None:
    """None for an event that is of no use here. Raises ValueError for one that cannot be read."""
    match raw:
        case {"type": "unsend"}:
            return UnsendEvent.model_validate(raw)
        case {"mode": "standby"}:
            # Another module of the account has the chat, and LINE asks the rest to keep quiet.
            return None
        case {"type": "message" | "messageEdited"}:
            return MessageEvent.model_validate(raw)
        case {"type": "postback", "postback": {"data": data}, **rest} if text := command_of(data):
            # A press reads as its command, under the event's id, which stays the same when it is redelivered.
            content = {"id": rest.get("webhookEventId"), "type": "text", "text": text}
            return MessageEvent.model_validate({**rest, "type": "postback", "message": content})
        case {"type": str()}:
            return None
    raise ValueError("an event has no type")
