"""The team's documents as the index holds them. All their text is raw, so it is stored only encrypted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from gates.redaction.finding import Finding

PassageKey = tuple[int, int]
"""A document's id, and the passage's position in it from 0."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Passage:
    text: str
    place: str = ""
    """The headings that it stands under."""
    table_header: str = ""
    findings: tuple[Finding, ...] = ()
    """The private values in it, as they were found in the whole document."""


@dataclass(frozen=True, kw_only=True, repr=False)
class PreparedDocument:
    title: str = ""
    passages: Sequence[Passage] = ()
    words: Sequence[Sequence[str]] = ()
    """For each passage, what a search matches."""
    vectors: bytes = b""
    """For each passage, a row of signed bytes."""
    problem: str = ""
    """A clause that says why it could not be read, if so."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Document:
    id: int
    collection: str
    path: str
    """From the collection's folder."""
    title: str
    problem: str
    """A clause that says why it could not be read, if so."""
    passages: int


@dataclass(frozen=True, repr=False)
class Hit:
    document: Document
    position: int
    passage: Passage


@dataclass(frozen=True, kw_only=True)
class CollectionStatus:
    name: str
    indexed: int = 0
    waiting: int = 0
    passages: int = 0
    unreadable: Sequence[Document] = field(default=(), repr=False)
    problem: str = ""
    """Why nothing can be indexed, and the fix."""
    changed_at: datetime | None = None
    """None until its folder has been scanned."""
