"""Recognises the messages of an album, and those into which Telegram's apps have cut a long paste."""

from dataclasses import dataclass, replace

from cachetools import LRUCache

from adapters.bundles import Bundles
from adapters.markup.document import utf16_length
from adapters.message import Continuation, Edit, Message
from adapters.telegram.payloads import Post

TEXT_LIMIT = 4096
SHORTEST_PART = TEXT_LIMIT // 2
"""The apps cut at a paragraph, a line or a word, which can lie well before the limit."""
PASTE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class _Open:
    """A sender's latest message, to which more may belong."""

    key: str
    post: Post


class Joiner:
    def __init__(self) -> None:
        self._bundles = Bundles()
        self._open: LRUCache[tuple[str, str, str], _Open] = LRUCache(500)

    def message(self, post: Post, message: Message) -> Message | Continuation:
        where = message.address.chat_id, message.address.thread_id, message.sender.id
        earlier = self._open.pop(where, None)
        if post.media_group_id or utf16_length(post.text) >= SHORTEST_PART:
            message = replace(message, may_continue=True)
            self._open[where] = _Open(message.key, post)
        if earlier and _continues(earlier.post, post):
            is_cut_in_a_word = utf16_length(earlier.post.text) == TEXT_LIMIT
            return self._bundles.extend(earlier.key, message, separator="" if is_cut_in_a_word else "\n")
        return self._bundles.begin(message) if message.may_continue else message

    def edit(self, message: Message) -> Edit:
        return self._bundles.edit(message)


def _continues(earlier: Post, post: Post) -> bool:
    if post.message_id <= earlier.message_id:  # a second delivery
        return False
    if earlier.media_group_id or post.media_group_id:
        return earlier.media_group_id == post.media_group_id
    is_at_once = (post.date - earlier.date).total_seconds() <= PASTE_SECONDS
    is_command = post.text[:1] in ("/", "!") and "\n" not in post.text
    return is_at_once and bool(post.text) and not is_command
