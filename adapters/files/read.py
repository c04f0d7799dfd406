"""Reads any file. All but plain text is parsed in a child process."""

from dataclasses import dataclass, field

import anyio

from adapters.files.child import Limits, run_in_child
from adapters.files.contents import Box, Contents, Sheet, too_long
from adapters.files.contents import UnreadableFileError as UnreadableFileError
from adapters.files.kinds import is_image as is_image
from adapters.files.kinds import kind_of

READING = Limits(queue="reading", seconds=300, megabytes=2048)
PAINTING = Limits(queue="quick", seconds=60, megabytes=2048)


@dataclass(frozen=True, slots=True)
class FileText:
    text: str = field(repr=False)
    unread_pages: tuple[int, ...] = ()
    """The numbers, from 1, of a PDF's pages that show something and gave no text."""


async def read_file(content: bytes, *, name: str = "", max_characters: int, ocr: bool = True) -> Contents:
    """Only a picture may come back without any text. Raises `UnreadableFileError`."""
    if kind_of(content, name) == "text":
        contents = Contents(text=await anyio.to_thread.run_sync(_decoded, content))
    else:
        job = "adapters.files.parsing:parse_file"
        contents = await run_in_child(job, Contents, READING, content, name, max_characters, ocr)
    # Not trimmed: a cut through a card number would hide it from redaction.
    if contents.size > max_characters:
        raise too_long(max_characters)
    if not (contents.text.strip() or contents.sheets or contents.layout):
        is_blank = not (contents.unread_pages or contents.left_out)
        raise UnreadableFileError("it is empty" if is_blank else "it has no text that I can read")
    return contents


async def extract_text(content: bytes, *, name: str = "", max_characters: int, ocr: bool = True) -> FileText:
    """The whole file as one Markdown text, its tables included. Raises `UnreadableFileError`."""
    contents = await read_file(content, name=name, max_characters=max_characters, ocr=ocr)
    text = "\n\n".join(filter(None, [*map(_as_markdown, contents.sheets), contents.text]))
    if not text:
        raise UnreadableFileError("it has no text that I can read")
    return FileText(text, contents.unread_pages)


async def repaint(content: bytes, covers: list[tuple[Box, str]]) -> bytes:
    """The picture as a model takes it, without metadata, and with each box painted over by its label."""
    return await run_in_child("adapters.files.pictures:painted", bytes, PAINTING, content, covers)


def _decoded(content: bytes) -> str:
    from adapters.files.text import decode

    return decode(content)


def _as_markdown(sheet: Sheet) -> str:
    heading, *rows = (
        "| " + row.replace("|", "\\|").replace("\t", " | ") + " |" for row in sheet.rows.split("\n") if row
    )
    rule = "| --- " * (sheet.rows.partition("\n")[0].count("\t") + 1) + "|"
    title = f"## {sheet.name}" if sheet.name else ""
    return "\n\n".join(filter(None, [title, sheet.remarks, "\n".join([heading, rule, *rows])]))
