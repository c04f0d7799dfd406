"""A file that its conversation keeps beyond the turn in which it came."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from adapters.files.tables.columns import Column

FileKind = Literal["table", "document", "picture", "masked_picture", "original"]
"""An `original` is a tool's file, which may be passed on to the chat."""


@dataclass(frozen=True, kw_only=True)
class KeptFile:
    kind: FileKind
    name: str
    """By which the model asks for it. It holds no private value."""
    text: str = field(default="", repr=False)
    """Redacted: a document's words, or a table's rows."""
    columns: tuple[Column, ...] = ()
    content: bytes | None = field(default=None, repr=False)
    """Stored encrypted."""


class FileEntry(NamedTuple):
    """A kept file without its content."""

    id: int
    kind: FileKind
    name: str
    message_id: int
    call_id: int | None
    """If a tool brought it."""
