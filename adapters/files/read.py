"""Reads text, code, CSV and PDF. The kind is told from the content: a name or a media type is only a claim."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import anyio

MAX_PDF_PAGES = 300
MAX_PDF_SECONDS = 30
MAX_PDF_MEMORY = 512 * 2**20

_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1024}%PDF-\d")
_ZIP_OR_OFFICE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
# Logs and old files hold bells, backspaces, form feeds, colour codes and an end mark. No text holds the others.
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_NON_ASCII_WORD = re.compile(rb"(?<![^\s,;])[^\s,;\x80-\xff]*+[\x80-\xff][^\s,;]*+")
# What editors and spreadsheets save today. With DOS and mainframe code pages among them, short files are misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("big5hkscs", "gb18030", "cp932", "euc_jis_2004", "cp949"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
_MIN_CONFIDENCE = 0.005
_PDF_READERS = anyio.CapacityLimiter(2)
_PDF_FAULTS = {
    "encrypted": "it is encrypted: send a copy without a password",
    "pages": f"it has more than {MAX_PDF_PAGES} pages: send the pages that matter",
    "complex": "it takes too much time or memory to read: send the pages that matter, or their text",
    "corrupt": "it is damaged: export it again",
}


class UnreadableFileError(Exception):
    """The message is a clause for the sender, with nothing of the file's content."""


@dataclass(frozen=True, slots=True)
class FileText:
    text: str = field(repr=False)
    unread_pages: tuple[int, ...] = ()
    """The numbers, from 1, of a PDF's pages that gave no text, such as scanned ones."""


def is_image(content: bytes) -> str | None:
    """The media type, if it is an image of a kind that models take."""
    return next((kind for kind, start in _IMAGES.items() if re.match(start, content, re.DOTALL)), None)


async def extract_text(content: bytes, *, max_characters: int) -> FileText:
    """The file's whole text, with `\\n` line ends. Raises `UnreadableFileError`."""
    unread_pages: tuple[int, ...] = ()
    if _PDF.match(content):
        pages = await _read_pdf(content, max_characters)
        text = "\n\n".join(page or f"(page {number} has no text)" for number, page in enumerate(pages, 1))
        unread_pages = tuple(number for number, page in enumerate(pages, 1) if not page)
    elif is_image(content):
        raise UnreadableFileError("it is an image: send its text")
    elif content.startswith(_ZIP_OR_OFFICE):
        raise UnreadableFileError("it is an Office file or an archive: send it as PDF, CSV or plain text")
    else:
        text = await anyio.to_thread.run_sync(_read_text, content)
    # Not trimmed: a cut through a card number would hide it from redaction.
    if len(text) > max_characters:
        raise UnreadableFileError(f"it is longer than {max_characters:,} characters: send the part that matters")
    if not text.strip():
        raise UnreadableFileError("it is empty")
    return FileText(text, unread_pages)


def _read_text(content: bytes) -> str:
    import chardet

    # ASCII reads the same in every encoding, and many rows of it would drown the evidence of a few headings.
    evidence = b"\n".join(_NON_ASCII_WORD.findall(content))
    detected = chardet.detect(
        evidence, max_bytes=len(evidence) + 1, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )
    encoding = detected["encoding"]
    # A wrong guess garbles a table's headings, and redaction then misses its columns. Western text gives weak evidence
    # even when the guess is right, since it has few accents.
    is_sure = detected["confidence"] >= _MIN_CONFIDENCE or encoding == "cp1252"
    try:
        text = content.decode(encoding) if encoding and is_sure else None
    except UnicodeDecodeError:
        text = None
    if text is None or _BINARY.search(text):
        raise UnreadableFileError(
            "it is not a kind or an encoding that I can read: send PDF, or text or CSV saved as UTF-8"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


async def _read_pdf(content: bytes, max_characters: int) -> list[str]:
    """Reads the pages in a child process, which can be killed, holds none of our secrets, and frees its memory."""
    limits = map(str, (MAX_PDF_PAGES, max_characters, MAX_PDF_SECONDS, MAX_PDF_MEMORY))
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdf.py")), *limits]
    env = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "HOME", "SYSTEM"))}
    async with _PDF_READERS:
        try:
            with anyio.fail_after(MAX_PDF_SECONDS):
                done = await anyio.run_process(command, input=content, stderr=subprocess.DEVNULL, env=env)
        # The group holds the broken pipe of a process that died before it had read the file.
        except (TimeoutError, subprocess.CalledProcessError, ExceptionGroup):
            raise UnreadableFileError(_PDF_FAULTS["complex"]) from None
    result = json.loads(done.stdout)
    if "fault" in result:
        raise UnreadableFileError(_PDF_FAULTS[result["fault"]])
    pages: list[str] = result["pages"]
    if not any(pages):
        raise UnreadableFileError("it has no text, as happens with a scan: send a copy with selectable text")
    return pages
