"""Words an answer for the ear: without markup, code, tables or long links."""

import re
from urllib.parse import urlsplit

from adapters.markup.document import Document, Span

MAX_CHARACTERS = 3000
"""About three minutes of speech. The text has the rest."""
_URL = re.compile(r"\b(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)]")
_LONG_NUMBER = re.compile(r"(?<![\w.,])(?!\d{4}-\d\d-\d\d)\+?\(?\d(?:[ ()-]{0,2}\d){8,}")
_SENTENCE_END = re.compile(r"[.!?。！？](?=\s|$)|[。！？]")
_PUNCTUATED = tuple(".!?:;,。！？：；，")


def for_speech(document: Document) -> str:
    """One sentence or list item a line. Empty if the answer is nothing but code or tables."""
    text = "".join(map(_words, document))
    text = _URL.sub(_site, text)
    # A phone or account number would be read as so many billions.
    text = _LONG_NUMBER.sub(lambda found: " ".join(re.findall(r"[+\d]", found[0])), text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    text = "\n".join(line if line.endswith(_PUNCTUATED) else f"{line}." for line in lines if re.search(r"\w", line))
    if len(text) <= MAX_CHARACTERS:
        return text
    ends = [found.end() for found in _SENTENCE_END.finditer(text, 0, MAX_CHARACTERS)]
    return text[: ends[-1] if ends else MAX_CHARACTERS]


def _words(span: Span) -> str:
    if "block" in span.styles or span.cell or span.role == "border":
        return "\n"
    return "\n" if span.role == "marker" else span.text


def _site(link: re.Match[str]) -> str:
    try:
        return (urlsplit(link[0] if "://" in link[0] else f"//{link[0]}").hostname or "").removeprefix("www.")
    except ValueError:
        return ""
