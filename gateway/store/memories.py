"""What agents have been asked to remember, by chat."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from adapters.message import Address
from gateway.store.repository import Repository, id_list, in_chat
from gateway.store.schema.turns import memories


@dataclass(frozen=True)
class Memory:
    id: int
    text: str
    words: str
    """What a search matches, with spaces between."""
    kept_at: datetime


class Memories(Repository):
    def add(self, address: Address, text: str, words: Iterable[str], user_ids: Iterable[str]) -> int:
        row = {"channel": address.channel, "chat_id": address.chat_id, "text": text, "words": " ".join(sorted(words))}
        return self._insert(memories, row | {"user_ids": id_list(user_ids)})

    def of_chat(self, address: Address) -> list[Memory]:
        """The newest first."""
        query = select(*memories.c["id", "text", "words", "kept_at"]).where(*in_chat(memories, address))
        return [Memory(*row) for row in self.db.execute(query.order_by(memories.c.id.desc()))]

    def remove(self, address: Address, memory_id: int) -> bool:
        return bool(
            self.db.execute(memories.delete().where(*in_chat(memories, address), memories.c.id == memory_id)).rowcount
        )
