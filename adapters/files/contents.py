"""What is read from a file. None of it has passed the gates yet."""

from dataclasses import dataclass, field
from typing import Literal

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""
LeftOut = Literal["pictures", "charts", "hidden_sheets", "margins", "attachments", "illegible"]
"""`margins` are comments, headers and footers."""

DAMAGED = "it is damaged: export it again"
ENCRYPTED = "it is encrypted: send a copy without a password"
TOO_COMPLEX = "it takes too much time or memory to read: send the part that matters"
UNKNOWN_KIND = "it is not a kind or an encoding that I can read: send a document, a picture, or text saved as UTF-8"


class FileError(Exception):
    """A job on a file cannot be done. The message is a clause that names the cause and the fix."""


class UnreadableFileError(FileError):
    """The message is for the sender, and has nothing of the file's content."""


def too_long(limit: int) -> UnreadableFileError:
    return UnreadableFileError(f"it is longer than {limit:,} characters: send the part that matters")


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """One table."""

    name: str = field(default="", repr=False)
    rows: str = field(repr=False)
    """A line for each row, with tabs between the cells and none within them. The first line has the headings.

    An empty line stands before a row that may be the headings of another table.
    """
    above: str = field(default="", repr=False)
    """The row just above the headings. If it has the real ones, the gates need it to tell what the columns hold."""
    remarks: str = field(default="", repr=False)
    """What stands around the table: titles, footnotes and rows of totals."""
    usual_decimal_point: bool = False
    """Unless its numbers show otherwise, `1.234` is a fraction and `1,234` is not."""
    overlong_row: int = 0
    """The number in the file of the first row that has more cells than there are headings."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a picture's text stands."""

    characters: tuple[Box | None, ...] = ()
    """One for each character of the text. None for a space or a line break."""
    illegible: tuple[Box, ...] = ()
    """Writing that could not be read, and so cannot be checked."""


@dataclass(frozen=True, kw_only=True)
class Contents:
    text: str = field(default="", repr=False)
    sheets: tuple[Sheet, ...] = ()
    layout: Layout | None = None
    """Only for a picture."""
    unread_pages: tuple[int, ...] = ()
    """The numbers, from 1, of a PDF's pages that show something and gave no text."""
    left_out: tuple[LeftOut, ...] = ()

    @property
    def size(self) -> int:
        return len(self.text) + sum(len(each.name) + len(each.rows) + len(each.remarks) for each in self.sheets)
