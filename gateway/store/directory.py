"""The people and group chats that Gatehouse has met, with their names, which are stored encrypted.

A name is whatever its owner chose. It may be shared or hold a private value, so it never stands for an identity, and it
must be screened before a model reads it.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Row, exists, select, tuple_

from gateway.common.clock import now
from gateway.store.repository import Repository, given
from gateway.store.schema.access import pairings
from gateway.store.schema.directory import directory
from gateway.store.schema.messages import conversations

Kind = Literal["person", "chat"]
LONGEST_NAME = 200
_IDS_AT_A_TIME = 400
_ONE = select(directory).where(*given(*directory.c["kind", "channel", "id"]))


@dataclass(frozen=True, kw_only=True)
class Entry:
    kind: Kind
    channel: str
    id: str
    name: str
    """Without a leading `#` or `@`. Empty where the platform gave none."""
    seen_at: datetime
    unaddressed: int = 0
    """For a chat: how many of its messages were not meant for the bot."""
    unaddressed_at: datetime | None = None

    @property
    def key(self) -> str:
        """As the configuration writes it, such as `slack:C0123`."""
        return f"{self.channel}:{self.id}"

    @property
    def label(self) -> str:
        """As people write it, such as `#finance` or `Amy Lin`."""
        if not self.name:
            return self.key
        return f"#{self.name}" if self.kind == "chat" else self.name


def folded(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().strip().lstrip("#@").split())


class Directory(Repository):
    def note(self, kind: Kind, channel: str, entry_id: str, name: str) -> None:
        """Adds or renames an entry. An empty name keeps the one that is known."""
        values: dict[str, Any] = {"seen_at": now()}
        if name := name.strip().removeprefix("#" if kind == "chat" else "@")[:LONGEST_NAME]:
            values |= {"digest": self._digest(name), "sealed": self.keys.encrypt(name.encode(errors="replace"))}
        if not self.db.execute(directory.update().where(*_is(kind, channel, entry_id)).values(values)).rowcount:
            self.db.execute(directory.insert(), {"kind": kind, "channel": channel, "id": entry_id, **values})

    def get(self, kind: Kind, channel: str, entry_id: str) -> Entry | None:
        rows = self._run(_ONE, {"_kind": kind, "_channel": channel, "_id": entry_id}).rows
        return self._entry(rows[0]) if rows else None

    def find(self, kind: Kind, name: str, channel: str = "") -> list[Entry]:
        """All who have exactly this name, in any letter case, with or without a leading `#` or `@`."""
        return self._entries(kind, channel, directory.c.digest == self._digest(name))

    def search(self, kind: Kind, words: str = "", channel: str = "") -> list[Entry]:
        """Those whose name or id holds every word, by name. It decrypts every entry of the kind."""
        wanted = folded(words).split()
        entries = self._entries(kind, channel)
        found = (each for each in entries if all(word in folded(f"{each.name} {each.key}") for word in wanted))
        return sorted(found, key=lambda each: (not each.name, folded(each.label), each.key))

    def some(self, kind: Kind, ids: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Entry]:
        """The known ones among these pairs of a channel and an id."""
        pairs = sorted(set(ids))
        key = tuple_(directory.c.channel, directory.c.id)
        return {
            (each.channel, each.id): each
            for start in range(0, len(pairs), _IDS_AT_A_TIME)
            for each in self._entries(kind, "", key.in_(pairs[start : start + _IDS_AT_A_TIME]))
        }

    def owner_of(self, channel: str, chat_id: str) -> str:
        """The id of the person whose DM this chat is, or ""."""
        here = (conversations.c.channel == channel, conversations.c.chat_id == chat_id, conversations.c.owner_id != "")
        return self.db.scalar(select(conversations.c.owner_id).where(*here).limit(1)) or ""

    def count_unaddressed(self, channel: str, chat_id: str, messages: int) -> None:
        counted = {"unaddressed": directory.c.unaddressed + messages, "unaddressed_at": now()}
        self.db.execute(directory.update().where(*_is("chat", channel, chat_id)).values(counted))

    def forget(self, kind: Kind, channel: str, entry_id: str) -> None:
        self._delete(directory, *_is(kind, channel, entry_id))

    def expire(self, before: datetime) -> None:
        """A paired person keeps their name, so that an admin can tell whom to revoke, and so does a chat in use."""
        paired = exists().where(pairings.c.channel == directory.c.channel, pairings.c.user_id == directory.c.id)
        used = exists().where(conversations.c.channel == directory.c.channel, conversations.c.chat_id == directory.c.id)
        self._delete(directory, directory.c.seen_at < before, directory.c.kind == "person", ~paired)
        self._delete(directory, directory.c.seen_at < before, directory.c.kind == "chat", ~used)

    def _entries(self, kind: Kind, channel: str, *conditions: Any) -> list[Entry]:
        query = select(directory).where(directory.c.kind == kind, *conditions)
        query = query.where(directory.c.channel == channel) if channel else query
        return [self._entry(row) for row in self.db.execute(query.order_by(directory.c.channel, directory.c.id))]

    def _entry(self, row: Row[Any]) -> Entry:
        return Entry(
            kind=row.kind,
            channel=row.channel,
            id=row.id,
            name=self.keys.decrypt(row.sealed).decode() if row.sealed else "",
            seen_at=row.seen_at,
            unaddressed=row.unaddressed,
            unaddressed_at=row.unaddressed_at,
        )

    def _digest(self, name: str) -> bytes:
        return self.keys.digest("name", folded(name))


def _is(kind: Kind, channel: str, entry_id: str) -> tuple[Any, ...]:
    return directory.c.kind == kind, directory.c.channel == channel, directory.c.id == entry_id
