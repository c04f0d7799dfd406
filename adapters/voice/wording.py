"""Words an answer for the ear: without markup, emoji, code, tables or long links, and with dates and prices as said."""

import re
from datetime import date
from urllib.parse import urlsplit

from adapters.markup.document import Document, Span
from adapters.voice.settings import base_language

MAX_CHARACTERS = 3000
"""About three minutes of speech. The text has the rest."""
_URL = re.compile(r"\b(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)]")
_LONG_NUMBER = re.compile(r"(?<![\w.,])(?!\d{4}-\d\d-\d\d)\+?\(?\d(?:[ ()-]{0,2}\d){8,}")
_DATE = re.compile(r"(?<![\w/-])\d{4}-\d\d-\d\d(?![\w@/-])")
_PRICE = re.compile(r"(?<!\w)([$€£])(\d+(?:[.,]\d+)*(?: (?:thousand|million|billion))?)(?![.,]?\w)")
_ENGLISH_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
# A voice reads each of these by its name, such as "party popper" or "right arrow".
_EMOJI = re.compile("[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u20e3\U0001f000-\U0001faff]\u200d?")
_ARROW = re.compile(r" ?(?:[→⇒]|(?<= )[-=]>(?= )) ?")
_CHECKBOX = re.compile(r"^\s*\[[ xX]\] ", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?。！？](?=\s|$)|[。！？]")
_PUNCTUATED = tuple(".!?:;,。！？：；，")


def for_speech(document: Document, language: str) -> str:
    """One sentence or list item a line. Empty if the answer is nothing but code or tables."""
    text = "".join(map(_words, document))
    text = _URL.sub(_site, text)
    text = _EMOJI.sub("", text)
    text = _ARROW.sub(", ", text)
    text = _CHECKBOX.sub("", text)
    text = _DATE.sub(lambda found: _date(found[0], base_language(language)), text)
    text = _PRICE.sub(lambda found: _price(found[1], found[2], base_language(language)), text)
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
    if "strike" in span.styles:  # heard, it would seem still to hold
        return ""
    return "\n" if span.role == "marker" else span.text


def _date(written: str, language: str) -> str:
    from babel import UnknownLocaleError
    from babel.dates import format_date

    try:
        return format_date(date.fromisoformat(written), "long", language)
    except (ValueError, UnknownLocaleError):
        return written


def _price(sign: str, amount: str, language: str) -> str:
    """A voice keeps to the written order, and would say "dollar five"."""
    if language != "en":
        return f"{amount} {sign}"
    return f"{amount} {_ENGLISH_CURRENCIES[sign]}{'' if amount == '1' else 's'}"


def _site(link: re.Match[str]) -> str:
    try:
        return (urlsplit(link[0] if "://" in link[0] else f"//{link[0]}").hostname or "").removeprefix("www.")
    except ValueError:
        return ""
