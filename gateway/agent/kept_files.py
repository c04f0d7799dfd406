"""Brings a conversation's kept files into a turn: their names for the tools, and the latest pictures for the model."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import BinaryContent, ModelMessage, ModelRequest, UserPromptPart

from adapters.files.kinds import is_image
from gateway.agent.personal_results import readable_files
from gateway.agent.turn import Turn
from gateway.config.model import Config
from gateway.domain.envelope import notice_tag
from gateway.domain.kept_file import KeptFile
from gateway.store.database import Transaction

MAX_PICTURES = 4
"""They are sent again with every request."""


def recall_files(turn: Turn, config: Config, tx: Transaction) -> None:
    entries = readable_files(tx, turn.context(config), tx.files.entries(turn.entries[0].conversation_id))
    turn.files = tuple(each for each in entries if each.message_id <= max(turn.ids))
    # The setting may have become stricter since a picture was kept.
    kinds = {True: ("picture", "masked_picture"), "masked": ("masked_picture",)}.get(config.files.images, ())
    latest = [each.id for each in turn.files if each.kind in kinds][-MAX_PICTURES:]
    turn.pictures = {key: file for key in latest if (file := turn.pictures.get(key) or tx.files.get(key))}


def with_pictures(messages: Sequence[ModelMessage], pictures: Sequence[KeptFile]) -> list[ModelMessage]:
    """A turn's messages, preceded by the pictures that they lack. Histories and checkpoints are stored without any."""
    if not pictures:
        return list(messages)
    prompts = (part for message in messages for part in message.parts if isinstance(part, UserPromptPart))
    lists = (part.content for part in prompts if not isinstance(part.content, str))
    shown = [each.data for content in lists for each in content if isinstance(each, BinaryContent)]
    content: list[str | BinaryContent] = []
    for picture in pictures:
        if picture.content and picture.content not in shown:
            label = notice_tag(f"The picture {picture.name}, from a message or a tool:")
            content += [label, BinaryContent(picture.content, media_type=is_image(picture.content) or "")]
    first, *others = messages
    if not content or not isinstance(first, ModelRequest):
        return list(messages)
    return [replace(first, parts=[UserPromptPart(content), *first.parts]), *others]
