"""Inserts private values into a document, except where a platform would make one part of a link.

A platform may fetch a link without a click, which would hand the value to whoever runs that host. So the values are
first put in on trial, and those that then lie within a link are left out.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from adapters.markup.document import Document
from adapters.markup.links import TOP_LEVEL_DOMAINS

MAX_TRIALS = 4
"""Leaving one value out changes the text around the others, so they are tried again."""

_RESERVED_DOMAINS = {"example", "test", "invalid", "localhost", "local", "internal"}
# A platform may drop rarer white space and invisible characters, or run a link on through them.
_IGNORED = re.compile(r"[^\S \t\n]|[\u00ad\u200b-\u200f\u2060\ufeff]")
_WORD = re.compile(r"[^ \t\n]+")
_DOTTED_NAME = re.compile(r"(?<![\w-])[\w-]*+(?>\.[\w-]++)++")
_ASCII_NAME = re.compile(r"[A-Za-z0-9_.-]*+")
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}\Z")
_PATH = re.compile(r"\.?(?::\d{0,5})?(?P<first>/|[?#\\](?=.))")
_PORT = re.compile(r":\d+")
_MAIL_DOMAIN = re.compile(r"@[A-Za-z0-9-]++\.[A-Za-z]")


class Insertion(NamedTuple):
    """A value, and the part of a span's text that it replaces."""

    start: int
    end: int
    value: str


class _Range(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class _Link:
    whole: _Range
    host: _Range


def insert_outside_links(document: Document, find: Callable[[str], Iterable[Insertion]]) -> Document:
    """`find` gives the insertions for one span's text, in order. A link may run across spans."""
    insertions = [list(find(span.text)) for span in document]
    for _ in range(MAX_TRIALS):
        text, places = _on_trial(document, insertions)
        if not (linked := _within_links(text, places)):
            return tuple(
                replace(span, text=_inserted(span.text, own)) for span, own in zip(document, insertions, strict=True)
            )
        numbers = iter(range(len(places)))
        insertions = [[each for each in own if next(numbers) not in linked] for own in insertions]
    return document


def _inserted(text: str, insertions: Iterable[Insertion]) -> str:
    pieces = []
    done = 0
    for each in insertions:
        pieces += [text[done : each.start], each.value]
        done = each.end
    return "".join(pieces) + text[done:]


def _on_trial(document: Document, insertions: Sequence[Sequence[Insertion]]) -> tuple[str, list[_Range]]:
    """The whole text as a platform would search it for links, and where each value lies in it."""
    pieces: list[str] = []
    places = []
    length = 0

    def add(piece: str) -> _Range:
        nonlocal length
        pieces.append(piece)
        length += len(piece)
        return _Range(length - len(piece), length)

    for span, own in zip(document, insertions, strict=True):
        done = 0
        for each in own:
            add(_IGNORED.sub("", span.text[done : each.start]))
            # A space within a value must not seem to end the link that the model wrote around it.
            places.append(add("\ufffd".join(each.value.split())))
            done = each.end
        add(_IGNORED.sub("", span.text[done:]))
        if span.link:  # where its target is spelled out after its label, the next span runs on from that
            add(" (x://x)")
    return "".join(pieces), places


def _within_links(text: str, places: Sequence[_Range]) -> set[int]:
    """The indexes of the `places` that are part of a link."""
    linked: set[int] = set()
    ends = [place.end for place in places]
    starts = [place.start for place in places]

    def overlapping(start: int, end: int) -> range:
        return range(bisect_right(ends, start), bisect_right(starts, end - 1))

    for word in _WORD.finditer(text):
        if not overlapping(*word.span()):
            continue
        covered = range(0)
        for link in _links_in(word[0]):
            touched = overlapping(word.start() + link.whole.start, word.start() + link.whole.end)
            if not touched or (touched[0] in covered and touched[-1] in covered):
                continue
            # A value that is itself the host, such as an IP address, goes nowhere but to itself.
            first = places[touched[0]]
            is_the_host = first.start <= word.start() + link.host.start and word.start() + link.host.end <= first.end
            if len(touched) > 1 or not is_the_host:
                linked.update(touched)
                covered = touched
    return linked


def _links_in(word: str) -> Iterator[_Link]:
    """It errs towards a link: with a scheme or a path, one runs on to the end of the word."""
    for scheme in re.finditer("://", word):
        yield _Link(whole=_Range(scheme.start(), len(word)), host=_Range(*scheme.span()))
    for name in _DOTTED_NAME.finditer(word):
        if link := _link_at(word, name):
            yield link


def _link_at(word: str, name: re.Match[str]) -> _Link | None:
    follows_a_user = word.endswith("@", 0, name.start())
    if (path := _PATH.match(word, name.end())) and (host := _host_before_path(name, path["first"])):
        return _Link(whole=_Range(0 if follows_a_user else host.start, len(word)), host=host)
    if _MAIL_DOMAIN.match(word, name.end()):  # the name is a mailbox
        return None
    if follows_a_user:
        host = _host_in(_ascii_start(name[0]), name.start())
        return _Link(whole=host, host=host) if host else None
    if not (host := _host_in(name[0], name.start())):
        return None
    port = _PORT.match(word, host.end)
    return _Link(whole=_Range(host.start, port.end() if port else host.end), host=host)


def _host_before_path(name: re.Match[str], first_of_path: str) -> _Range | None:
    if address := _IP_ADDRESS.search(name[0][-15:]):
        return _Range(name.end() - len(address[0]), name.end())
    last = name[0].rpartition(".")[2]
    # Before a slash any ending counts, since our list of top-level domains may be older than the platform's.
    if _is_top_level(last) or (first_of_path == "/" and len(last) > 1 and last[0].isalpha()):
        return _Range(name.start() + _start_of_host(name[0]), name.end())
    return None


def _host_in(name: str, offset: int) -> _Range | None:
    """A platform may end the host early: at a dot, or at whatever is no Latin letter after a top-level domain."""
    labels = name.split(".")
    if labels[0].lower().endswith("www"):
        return _Range(offset, offset + len(name))
    for index in range(len(labels) - 1, 0, -1):
        for ending in (labels[index], re.split(r"[^A-Za-z]", labels[index], maxsplit=1)[0]):
            if _is_top_level(ending):
                host = ".".join([*labels[:index], ending])
                return _Range(offset + _start_of_host(host), offset + len(host))
    return None


def _start_of_host(host: str) -> int:
    """Chinese has no spaces, so in `5550100或上acme.com` the host is `acme.com`.

    Read as one name, it would be a domain that nobody can have registered beforehand. A subdomain needs no
    registering, so with one the whole name counts.
    """
    own_label = host.partition(".")[0]
    latin_end = _ascii_start(own_label[::-1])
    return len(own_label) - len(latin_end) if latin_end and host.count(".") == 1 else 0


def _ascii_start(name: str) -> str:
    found = _ASCII_NAME.match(name)
    return found[0] if found else ""


def _is_top_level(label: str) -> bool:
    label = label.lower()
    return label in TOP_LEVEL_DOMAINS or label in _RESERVED_DOMAINS or label.startswith("xn--")
