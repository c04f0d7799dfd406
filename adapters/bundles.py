"""Puts together what a person sent as one thing and the platform delivers as several messages."""

from dataclasses import dataclass, replace

from cachetools import TTLCache

from adapters.message import Continuation, Edit, Message

MAX_PARTS = 40
REMEMBERED_PARTS = 2000
REMEMBERED_SECONDS = 48 * 3600
"""So long, an edit of one part changes only that part of the whole."""


@dataclass(frozen=True, slots=True)
class _Part:
    message: Message
    separator: str
    """What stands between the text before it and its own."""


class Bundles:
    """Owns the recent parts. Every method is safe to repeat, since a platform may deliver a part again."""

    def __init__(self) -> None:
        self._by_key: TTLCache[str, dict[str, _Part]] = TTLCache(REMEMBERED_PARTS, REMEMBERED_SECONDS)

    def begin(self, first: Message) -> Message:
        first = replace(first, may_continue=True)
        self._by_key.setdefault(first.key, {first.key: _Part(first, "")})
        return first

    def extend(self, earlier_key: str, part: Message, *, separator: str = "\n") -> Message | Continuation:
        """Adds `part` to the bundle of an earlier message. Its `may_continue` says whether still more may come."""
        parts = self._by_key.get(part.key) or self._by_key.get(earlier_key)
        if parts is None or len(parts) >= MAX_PARTS:
            return self.begin(part) if part.may_continue else part
        parts.setdefault(part.key, _Part(part, separator))
        self._by_key[part.key] = parts
        whole = _whole(parts)
        return Continuation(whole=whole, part=replace(part, mentioned=whole.mentioned, may_continue=False))

    def edit(self, edited: Message) -> Edit:
        if edited.key not in (parts := self._by_key.get(edited.key, {})):
            return Edit(edited)
        parts[edited.key] = replace(parts[edited.key], message=edited)
        return Edit(replace(_whole(parts), may_continue=False))

    def remove(self, key: str) -> Edit | None:
        """The whole without a later part that was deleted. None for any other message."""
        parts = self._by_key.get(key)
        if parts is None or key == next(iter(parts)):
            return None
        parts.pop(key, None)
        return Edit(replace(_whole(parts), may_continue=False))


def _whole(parts: dict[str, _Part]) -> Message:
    messages = [each.message for each in parts.values()]
    text = ""
    for each in parts.values():
        if each.message.text:
            text += (each.separator if text else "") + each.message.text
    quotes = [quote for message in messages for quote in message.quotes]
    mentioned = any(message.mentioned for message in messages)
    return replace(
        messages[0],
        text=text,
        mentioned=mentioned,
        to_someone_else=messages[0].to_someone_else and not mentioned,
        may_continue=messages[-1].may_continue,
        mentions=tuple(person for message in messages for person in message.mentions),
        attachments=tuple(file for message in messages for file in message.attachments),
        # Each part repeats the message that the whole replies to.
        quotes=tuple(quote for index, quote in enumerate(quotes) if quote not in quotes[:index]),
    )
