"""The names that pages show in place of ids."""

from contextlib import ExitStack
from functools import cached_property
from typing import Self

from gateway.config.model import Config
from gateway.store.database import Store, Transaction
from gateway.store.directory import Kind
from gateway.store.read_only import reading


class Names:
    """Looks each name up when a template first asks for it, so use it in the thread that renders."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._given = {key.casefold(): each.name for key, each in config.chats.items() if each.name}
        self._found: dict[tuple[Kind, str], str] = {}
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def person(self, key: str) -> str:
        """`key` is `channel:id`. It comes back as it is if no name is known."""
        if ("person", key) not in self._found:
            channel, _, user_id = key.partition(":")
            entry = self._tx.directory.get("person", channel, user_id)
            self._found["person", key] = entry.label if entry else key
        return self._found["person", key]

    def chat(self, key: str) -> str:
        if ("chat", key) not in self._found:
            self._found["chat", key] = self._given.get(key.casefold()) or self._look_up_chat(key)
        return self._found["chat", key]

    def _look_up_chat(self, key: str) -> str:
        channel, _, chat_id = key.partition(":")
        # Some settings fold the case of ids, and Slack's are in capitals.
        if entry := self._tx.directory.get("chat", channel, chat_id) or self._tx.directory.get(
            "chat", channel, chat_id.upper()
        ):
            return entry.label
        owner = self._tx.directory.owner_of(channel, chat_id)
        return f"DM with {self.person(f'{channel}:{owner}')}" if owner else key

    @cached_property
    def _tx(self) -> Transaction:
        return self._stack.enter_context(reading(self._store))
