"""Finds and disarms links. A platform may fetch one without a click, so a link that the model wrote can leak data."""

import re
from dataclasses import replace

from tldextract import TLDExtract

from adapters.markup.document import Document, merged, spelled_out

PLACEHOLDER = re.compile(r"\[[A-Z][A-Z0-9_]{0,80}_\d{1,9}\]")

_MAILBOX = r"[a-zA-Z0-9À-ɏ_.+%\[\]-]"
# With a port, a path or a query after it, this is a user at a host instead.
_EMAIL = rf"(?<!{_MAILBOX}){_MAILBOX}++@[a-zA-Z0-9-]++(?>\.[a-zA-Z0-9-]++)++(?!\.?(?:[/\\]|[?#:][^\s\"')]))"
_SIGN_OF_URL = r"://\S|\bwww\.\S|(?<=[^\s.])\.[^\W\d_]{2}|\d\.\d{1,3}\.\d{1,3}\.\d"
URL = re.compile(rf"(?<!\S)(?>{_EMAIL}|\S)*?(?:{_SIGN_OF_URL})\S*", re.IGNORECASE)
"""A whole word, from white space to white space, in which some platform might see a link. It errs towards matching."""

_ENDS = r'\s\x00-\x1f\x7f<>|`"\\()'
_PATH = rf"""(?:[^{_ENDS}\u3000-\u303f\uff00-\uffef]|\([^{_ENDS}]*+\))+(?<![.,;:!?'\]])"""
ADDRESS = re.compile(rf"(?:https?://|(?<![\w.@/-])(?>[a-zA-Z0-9-]++\.)++[a-z]{{2,}}/){_PATH}")
"""A web address with a scheme or a path, less the punctuation around it: what a dialect must not escape."""

# From the list that ships with the library: nothing is fetched or cached.
TOP_LEVEL_DOMAINS = {suffix.rpartition(".")[2] for suffix in TLDExtract(suffix_list_urls=(), cache_dir=None).tlds}
_FILE_NAME = re.compile(r"[\w-]+\.(?:py|md|sh|rs|pl|pm|ps|cc|so|tf|ml|mk|zip|mov|java)", re.IGNORECASE)
_DOTTED = re.compile(
    rf"{_EMAIL}|(?P<scheme>://)|(?<![\w-])(?P<host>[\w-]*+(?>(?<=[^\s.])\.[\w-]++)++)(?P<path>(?=\.?(?:/|[?#]\w|:\d)))?"
)


def has_links(document: Document) -> bool:
    """Whether `disarm_links` has anything to do."""
    return any(span.link for span in document) or bool(_live_marks("".join(span.text for span in document)))


def disarm_links(document: Document) -> Document:
    """Writes links as `https[:]//example[.]com/path`, which a person can read and no platform fetches."""
    spans = merged(map(spelled_out, document))
    marks = _live_marks("".join(span.text for span in spans))
    result = []
    start = 0
    for span in spans:
        text = "".join(f"[{char}]" if at in marks else char for at, char in enumerate(span.text, start))
        result.append(replace(span, text=text))
        start += len(span.text)
    return tuple(result)


def _live_marks(text: str) -> set[int]:
    """The offsets of the colons and dots that make links."""
    marks = set()
    for match in _DOTTED.finditer(text):
        if match["scheme"]:
            marks.add(match.start())
        elif match["host"] and _is_host(match):
            marks.update(at for at in range(*match.span()) if text[at] == ".")
    return marks


def _is_host(match: re.Match[str]) -> bool:
    """Tells `example.com` from `setup.py`, `os.path.join` and `3.14`."""
    name = match["host"].lower()
    first, *rest = name.split(".")
    if first == "www" or match.string.endswith("://", 0, match.start()):
        return True
    if rest[-1].isdigit() and first.isdigit():
        return len(rest) == 3 and match["path"] is not None
    if match["path"] is not None and len(rest[-1]) > 1 and match.string.startswith(("/", "?", "#"), match.end()):
        return not rest[-1].isdigit()
    # A platform may end the host early: at a dot, an underscore or a letter of another script.
    ends = {*rest, re.split(r"[^a-z]", rest[-1])[0]}
    return (bool(ends & TOP_LEVEL_DOMAINS) or rest[-1].startswith("xn--")) and not _FILE_NAME.fullmatch(name)
