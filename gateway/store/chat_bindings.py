"""Keeps a name such as `#finance` on the chat that had it when a rule first used it, whatever is renamed later."""

from collections.abc import Mapping

from sqlalchemy import select

from gateway.store.repository import Repository
from gateway.store.schema.chat_bindings import chat_bindings


class ChatBindings(Repository):
    def get(self, name: str) -> str | None:
        """The chat's `channel:id`."""
        found: str | None = self.db.scalar(select(chat_bindings.c.chat).where(chat_bindings.c.digest == self._of(name)))
        return found

    def keep_only(self, ids: Mapping[str, str]) -> None:
        """A name that no rule uses any more is free to be bound anew."""
        self._delete(chat_bindings)
        if ids:
            rows = [{"digest": self._of(name), "chat": chat} for name, chat in ids.items()]
            self.db.execute(chat_bindings.insert(), rows)

    def _of(self, name: str) -> bytes:
        return self.keys.digest("chat binding", name)
