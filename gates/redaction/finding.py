"""A private value that was found in a text."""

from dataclasses import dataclass, field
from typing import Literal

Treatment = Literal["placeholder", "hide", "hold", "drop", "leave"]
"""`placeholder` is restored in replies; `hide` is hidden for good; `hold` and `drop` stop the whole message."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    type: str
    start: int
    end: int
    """Offsets count code points of the text as it was given."""
    value: str = field(repr=False)
    """One spelling for all the ways of writing this value, so that they share a placeholder."""
    treatment: Treatment
    digest: bytes = field(default=b"", repr=False)
    """For a value that the chat already hides: names its row in the vault, so that it keeps its placeholder."""
    part: str = ""
    """For a first or last name that stands alone, its type of placeholder. Without a `digest`, `value` is then the
    person's full name."""

    @property
    def placeholder_type(self) -> str:
        return self.part or self.type
