"""A made-up message, as `gatehouse check` and a rule's examples describe one."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from adapters.message import Address, Attachment, Message, Sender
from gates.verdict import Part


class SampleAttachment(BaseModel, extra="forbid", frozen=True):
    kind: Literal["audio", "image", "file"] = Field(default="file", description="What it claims to be.")
    name: str = Field(default="", description="The file's name.")
    size: int = Field(default=0, description="In bytes.")


class Sample(BaseModel, frozen=True, coerce_numbers_to_str=True):
    text: str = Field(description="The message.")
    channel: str = Field(default="web", description="Where it was written.")
    chat_id: str = Field(default="", description="The platform's id of the chat.")
    user_id: str = Field(default="", description="The platform's id of the sender.")
    direct: bool = Field(default=True, description="Whether it is a DM. If not, it mentions the bot.")
    voice: bool = Field(default=False, description="Whether the text is a transcript.")
    time: AwareDatetime | None = Field(default=None, description="When it was sent. Default: now.")
    attachments: tuple[SampleAttachment, ...] = Field(default=(), description="What is attached to it.")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: object) -> object:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given

    @property
    def part(self) -> Part:
        return "transcript" if self.voice else "message"

    def message(self) -> Message:
        return Message(
            key="sample",
            id="sample",
            address=Address(channel=self.channel.strip().lower(), chat_id=self.chat_id, direct=self.direct),
            sender=Sender(id=self.user_id),
            text=self.text,
            sent_at=self.time or datetime.now(UTC),
            mentioned=True,
            voice=self.voice,
            attachments=tuple(Attachment(**each.model_dump()) for each in self.attachments),
        )
