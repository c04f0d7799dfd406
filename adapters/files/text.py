"""Turns the bytes of a text file into text."""

import re

import chardet

from adapters.files.contents import UNKNOWN_KIND, UnreadableFileError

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


def decode(content: bytes) -> str:
    """The text, with `\\n` line ends. Raises `UnreadableFileError`."""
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
        raise UnreadableFileError(UNKNOWN_KIND)
    return text.replace("\r\n", "\n").replace("\r", "\n")
