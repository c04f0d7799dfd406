"""Notes which turns hold a copy of somebody else's message, so that the copy can be erased with the original."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import exists, select

from adapters.message import Address, Message
from gateway.store.repository import Repository, in_chat
from gateway.store.schema.copies import copies, thread_gaps
from gateway.store.schema.erasure import expired_messages
from gateway.store.schema.messages import conversations, seen, verdicts


class Holder(NamedTuple):
    """The message that brought a copy into a conversation."""

    message_id: int
    is_quote: bool
    """The copy is a part of that message. Otherwise a tool read it in that message's turn."""


class Copies(Repository):
    def note_quotes(self, conversation_id: int, message_id: int, channel: str, keys: Iterable[str]) -> None:
        self._add(conversation_id, message_id, {self.keys.digest(channel, key) for key in keys if key}, is_quote=True)

    def note_read(self, conversation_id: int, message_id: int, read: Iterable[Message]) -> None:
        """These are erased with their author, their chat and their thread too."""
        digests = set()
        for each in read:
            place = each.address
            names = [each.key, each.sender.id, place.chat_id, *(quote.key for quote in each.quotes)]
            names += [quote.sender.id for quote in each.quotes]
            digests |= {self.keys.digest(place.channel, name) for name in names if name}
            digests |= {self.thread_digest(place)} if place.thread_id else set()
        self._add(conversation_id, message_id, digests, is_quote=False)

    def thread_digest(self, thread: Address) -> bytes:
        return self.keys.digest(thread.channel, thread.chat_id, thread.thread_id)

    def holders(self, digest: bytes) -> list[Holder]:
        query = select(copies.c.message_id, copies.c.is_quote).where(copies.c.digest == digest).distinct()
        return [Holder(*row) for row in self.db.execute(query)]

    def drop(self, digest: bytes) -> None:
        self._delete(copies, copies.c.digest == digest)

    def drop_quote(self, message_id: int, digest: bytes) -> None:
        self._delete(copies, copies.c.digest == digest, copies.c.message_id == message_id, copies.c.is_quote)

    def drop_expired(self) -> None:
        """Those whose message and turn are both gone."""
        kept = (exists().where(table.c.id == copies.c.message_id) for table in (verdicts, expired_messages))
        self._delete(copies, *(~each for each in kept))

    def unseen(self, conversation_id: int, channel: str, keys: Collection[str]) -> set[str]:
        """Of these messages, those that were neither sent to the bot nor quoted in this conversation."""
        by_digest = {self.keys.digest(channel, key): key for key in keys}
        quoted = select(copies.c.digest).where(copies.c.conversation_id == conversation_id, copies.c.is_quote)
        known = set(self.db.scalars(quoted.where(copies.c.digest.in_(by_digest))))
        for table in (seen, verdicts, expired_messages):
            known.update(self.db.scalars(select(table.c.digest).where(table.c.digest.in_(by_digest))))
        return {key for digest, key in by_digest.items() if digest not in known}

    def note_gap(self, thread: Address) -> None:
        """Something was said there that the bot passed over."""
        here = (*in_chat(conversations, thread), conversations.c.thread_id == thread.thread_id)
        is_noted = exists().where(thread_gaps.c.conversation_id == conversations.c.id)
        unnoted = select(conversations.c.id).where(*here, conversations.c.aside == "", ~is_noted)
        self.db.execute(thread_gaps.insert().from_select(["conversation_id"], unnoted))

    def has_gap(self, conversation_id: int) -> bool:
        return bool(self.db.scalar(select(exists().where(thread_gaps.c.conversation_id == conversation_id))))

    def close_gap(self, conversation_id: int) -> None:
        self._delete(thread_gaps, thread_gaps.c.conversation_id == conversation_id)

    def _add(self, conversation_id: int, message_id: int, digests: set[bytes], *, is_quote: bool) -> None:
        if digests:
            row = {"conversation_id": conversation_id, "message_id": message_id, "is_quote": is_quote}
            self.db.execute(copies.insert(), [row | {"digest": each} for each in digests])
