"""Finds the addresses and recipients in a tool call's arguments, and looks for them in text that the model has read.

Everything here works on text with placeholders, as the model reads and writes it.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from adapters.markup.document import Span
from adapters.markup.links import has_links
from gates.redaction.placeholders import PLACEHOLDER

_WORD = re.compile(r'[^\s"<>`]+')
_SCHEME = re.compile(r"(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}://|^//[^\s/]|^mailto:", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(?:localhost|[\d.]{7,15}|\[[\da-f:]+\])(?::\d+)?[/?]|[\w.-]+:\d{2,5}[/?]", re.IGNORECASE)
_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]++@[\w-]++(?>\.[\w-]++)++")
_ENDS_IN_PLACEHOLDER = re.compile(r"_\d{1,9}$")
_WEB_SCHEME = re.compile(r"^https?://", re.IGNORECASE)
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_URL_KEYS = {"url", "uri", "href", "endpoint", "host", "hostname", "webhook"}
_RECIPIENT_KEYS = {"to", "cc", "bcc", "recipient", "participant", "attendee", "guest", "payee", "account", "iban"}
_RECIPIENT_KEYS |= {"email", "phone", "user", "username", "channel", "address"}
_GOES_ON = r"[.:?!,;]*+[\w/=&%+~#@\[-]"


def strings_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a JSON value, the keys too, each with the key that it stands under."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield "", name
            yield from strings_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from strings_in(each, key)
    elif isinstance(value, str):
        yield key, value


def links_in(arguments: dict[str, Any], restore: Callable[[str], str]) -> list[str]:
    """The URLs and host names. `restore` puts real values in, since a host can be a placeholder."""
    links = []
    for key, value in strings_in(arguments):
        whole = value.strip()
        if whole and (_names_one_of(key, _URL_KEYS) or _SCHEME.match(whole)):
            # A client escapes or drops the spaces in a URL, so all that follows one is sent too.
            links.append(whole)
        else:
            words = (_without_punctuation(word) for word in _WORD.findall(whole))
            links += [link for word in words if (link := _link_in(word, restore(word), alone=word == whole))]
    return [link for link in dict.fromkeys(links) if not PLACEHOLDER.fullmatch(link)]


def mail_addresses_in(arguments: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(found for _, value in strings_in(arguments) for found in _EMAIL.findall(value)))


def recipients_in(arguments: dict[str, Any]) -> list[str]:
    """The values of arguments with names such as `to` or `user`, which may be plain names or numbers."""
    named = (value.strip() for key, value in strings_in(arguments) if _names_one_of(key, _RECIPIENT_KEYS))
    return list(dict.fromkeys(filter(None, named)))


def searchable(text: str) -> str:
    """Undoes the escapes that JSON and HTML put in and around a URL."""
    return text.replace("\\/", "/").replace("\\n", "\n").replace("\\u0026", "&").replace("&amp;", "&")


def stands_whole(address: str, text: str) -> bool:
    """Whether `text`, which is `searchable`, has the address itself, and not just as part of a longer one.

    `http://`, `https://` and a last slash may be added or left out, since they carry nothing.
    """
    wanted = _WEB_SCHEME.sub("", searchable(address)).removesuffix("/")
    if not wanted or wanted not in text:
        return False
    # The literal comes first, so that the search skips straight to it.
    pattern = rf"{re.escape(wanted)}(?<![\w.@%+-].{{{len(wanted)}}})/?+(?!{_GOES_ON})"
    return bool(re.search(pattern, text, re.ASCII | re.DOTALL))


def _link_in(word: str, restored: str, *, alone: bool) -> str | None:
    if scheme := _SCHEME.search(word):
        return word[scheme.start() :]
    if _SCHEME.search(restored) or _HOST_AND_PORT.match(restored):
        return word
    # Within a text, two words with a dot between are as often code, such as `users.id`, and can carry nothing.
    could_carry = alone or restored.count(".") > 1 or "/" in restored or "?" in restored
    return word if could_carry and "." in restored and has_links((Span(restored),)) else None


def _without_punctuation(word: str) -> str:
    bare = word.rstrip(".,;:!?)]}'*")
    if word.startswith("]", len(bare)) and _ENDS_IN_PLACEHOLDER.search(bare[-10:]):
        bare += "]"
    return bare.lstrip("('*")


def _names_one_of(key: str, names: set[str]) -> bool:
    """By its last word, so that `page_url` and `pageUrls` count and `url_type` does not."""
    words = _KEY_WORD.findall(key)
    return bool(words) and bool({words[-1].lower(), words[-1].lower().removesuffix("s")} & names)
