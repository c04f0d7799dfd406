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
    outside_text: bool
    """The model wrote it after reading text that its sender did not write."""
    user_ids: str

    def is_by_others(self, user_ids: Iterable[str]) -> bool:
        return self.user_ids != id_list(user_ids)


class Memories(Repository):
    def add(
        self,
        address: Address,
        text: str,
        words: Iterable[str],
        user_ids: Iterable[str],
        *,
        message_id: int | None = None,
        outside_text: bool = False,
    ) -> int:
        """It is erased with any of `user_ids`, and with `message_id`, the first message of the turn that made it."""
        row = {
            "channel": address.channel,
            "chat_id": address.chat_id,
            "text": text,
            "words": " ".join(sorted(words)),
            "user_ids": id_list(user_ids),
            "message_id": message_id,
            "outside_text": outside_text,
        }
        return self._insert(memories, row)

    def of_chat(self, address: Address) -> list[Memory]:
        """The newest first."""
        columns = memories.c["id", "text", "words", "kept_at", "outside_text", "user_ids"]
        query = select(*columns).where(*in_chat(memories, address)).order_by(memories.c.id.desc())
        return [Memory(*row) for row in self.db.execute(query)]

    def remove(self, address: Address, memory_id: int) -> bool:
        if removed := self._delete(memories, *in_chat(memories, address), memories.c.id == memory_id):
            self._record_erasure("memory", self.keys.digest(str(memory_id)))
        return bool(removed)
