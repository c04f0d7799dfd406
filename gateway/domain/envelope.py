"""A redacted message as the model reads it: one `<channel>` tag that nothing inside can close or imitate."""

import html
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC
from typing import Literal

from adapters.message import Message

_BRACKET = re.compile(r"[<＜﹤]([^<＜﹤>]*)")
# A NUL stands for an invisible character, which can hide within a tag's name, and can also end it.
_NAMES = "|".join("\0*+".join(name) for name in ("channel", "quoted", "attachment", "notice"))
_OUR_TAG = re.compile(rf"[\s/\0]*+(?:(?:{_NAMES})(?![a-z0-9_])|(?:[a-z]\0*+){{0,9}}[\u0370-\u052f])")
_BLOCK_MARKER = re.compile(r"(?<=--)-(handoff)-(?=--)", re.IGNORECASE)
_UNSEEN = {"Cf", "Mn", "Me", "Cc"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Enclosure:
    """A quote or an attachment of a message, or a notice about something that was left out."""

    tag: Literal["quoted", "attachment", "notice"]
    text: str
    kind: str = ""
    name: str = ""
    user_id: str = ""
    key: str = ""
    """The key of the other message that it comes from, if that is known. It is erased with that message."""
    table: str = ""
    document: str = ""
    """With `table`: the name by which tools reach the rest of an attachment."""

    def render(self) -> str:
        name = {"user" if self.tag == "quoted" else "name": self.name}
        attributes = {"kind": self.kind, **name, "table": self.table, "document": self.document}
        return _element(self.tag, attributes | {"user_id": self.user_id}, escape(self.text))


def notice_tag(text: str) -> str:
    """The gateway's own words to the model."""
    return Enclosure(tag="notice", text=text).render()


@dataclass(frozen=True, slots=True, kw_only=True)
class Envelope:
    message: Message
    """Holds placeholders in place of private values, and nothing that is stored encrypted."""
    labels: tuple[str, ...] = ()
    enclosures: tuple[Enclosure, ...] = ()
    agent: str = ""
    """Who is to answer, if a rule has said."""
    origin: str = ""
    by: str = ""
    """With `origin`, for work that no person sent: what kind it is, and from which agent."""

    @property
    def authors(self) -> set[str]:
        return {self.message.sender.id, *(each.user_id for each in self.enclosures if each.user_id)}

    @property
    def has_outside_text(self) -> bool:
        """Whether it holds anything that its sender did not write: a file, an image, or somebody else's words."""
        sender = self.message.sender.id
        quotes = [each for each in self.enclosures if each.tag == "quoted"]
        return (
            self.origin == "remote"
            or any(each.kind != "audio" for each in self.message.attachments)
            or any(each.tag == "attachment" for each in self.enclosures)
            or any(each.kind == "forward" or each.user_id != sender for each in quotes)
        )

    def render(self) -> str:
        message = self.message
        attributes = {
            "source": message.address.channel,
            "chat_id": message.address.chat_id,
            "message_id": message.id,
            "user": message.sender.name,
            "user_id": message.sender.id,
            "ts": f"{message.sent_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "kind": "voice" if message.voice else self.origin,
            "from": self.by,
            "label": "; ".join(self.labels),
        }
        before = [each.render() for each in self.enclosures if each.tag == "quoted"]
        after = [each.render() for each in self.enclosures if each.tag != "quoted"]
        return _element("channel", attributes, "\n".join(filter(None, [*before, escape(message.text), *after])))


def escape(text: str) -> str:
    """Escapes a `<` only where it could pass for one of our tags, so that code reaches the model as it was written.

    A handoff block is broken too, so that a model which repeats a message does not hand off by it.
    """
    text = _BLOCK_MARKER.sub(r"-(\1)-", text)
    return _BRACKET.sub(lambda found: f"&lt;{found[1]}" if _imitates_a_tag(found[1]) else found[0], text)


def _imitates_a_tag(following: str) -> bool:
    """A model reads past invisible characters, and takes Greek and Cyrillic look-alikes for Latin letters."""
    if not (following.isascii() and following.isprintable()):
        folded = unicodedata.normalize("NFKD", following)
        following = "".join(
            "\0" if unicodedata.category(each) in _UNSEEN and not each.isspace() else each for each in folded
        )
    return bool(_OUR_TAG.match(following.casefold().replace("ı", "i")))


def _element(tag: str, attributes: dict[str, str], body: str) -> str:
    written = "".join(f' {name}="{_attribute(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>\n{body}\n</{tag}>"


def _attribute(value: str) -> str:
    one_line = " ".join(unicodedata.normalize("NFKC", value).split())
    return html.escape(one_line, quote=False).replace('"', "&quot;")
