"""Tells what kind a file is. Its content decides, and its name counts only among the kinds of text."""

import re
from pathlib import PurePath
from typing import Literal

Kind = Literal["picture", "pdf", "office", "html", "mail", "csv", "text"]

_MODEL_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_OTHER_PICTURE = re.compile(rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avif)|II\*\0|MM\0\*|BM....\0\0\0\0", re.DOTALL)
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1024}%PDF-\d")
_OFFICE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)
_MAIL = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+?(?:MIME-Version|Message-ID):", re.IGNORECASE)
_BY_SUFFIX: dict[str, Kind] = {".csv": "csv", ".tsv": "csv", ".html": "html", ".htm": "html", ".eml": "mail"}
_SAMPLE = 20_000


def is_image(content: bytes) -> str | None:
    """The media type, if it is an image of a kind that models take."""
    return next((kind for kind, start in _MODEL_IMAGES.items() if re.match(start, content, re.DOTALL)), None)


def kind_of(content: bytes, name: str = "") -> Kind:
    start = content[:_SAMPLE]
    suffix = PurePath(name).suffix.lower()
    if is_image(start) or _OTHER_PICTURE.match(start):
        return "picture"
    if _PDF.match(start):
        return "pdf"
    if start.startswith(_OFFICE):
        return "office"
    if _HTML.match(start):
        return "html"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if _MAIL.match(start):
        return "mail"
    return "csv" if suffix in ("", ".txt") and _is_tab_separated(start) else "text"


def _is_tab_separated(start: bytes) -> bool:
    """As a spreadsheet saves "Unicode text". Indented code and prose are not."""
    lines = [line for line in start.replace(b"\0", b"").splitlines()[:-1] if line.strip()]
    return len(lines) > 1 and len({line.count(b"\t") for line in lines}) == 1 and lines[0].find(b"\t") > 0
