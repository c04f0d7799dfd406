"""Keeps the directory up to date from the messages that arrive, writing only what has changed."""

import threading
from functools import partial

from cachetools import TTLCache

from adapters.message import Message
from gateway.store.database import Transaction
from gateway.store.directory import Kind

REWRITE_SECONDS = 600
"""An unchanged entry is written again after this long, since a command may have erased it meanwhile."""


class NameKeeper:
    """Owns the memory of which names are stored. Transactions on PostgreSQL call it from several threads."""

    def __init__(self) -> None:
        self._stored: TTLCache[tuple[Kind, str, str], str] = TTLCache(20_000, REWRITE_SECONDS)
        self._lock = threading.Lock()

    def note(self, tx: Transaction, message: Message, *, with_sender: bool) -> None:
        """Nothing is kept of a person who has only talked to others, so such talk comes without its sender."""
        address = message.address
        if with_sender:
            self._note(tx, ("person", address.channel, message.sender.id), message.sender.name)
        if not address.direct:
            self._note(tx, ("chat", address.channel, address.chat_id), message.chat_name)

    def _note(self, tx: Transaction, key: tuple[Kind, str, str], name: str) -> None:
        with self._lock:
            stored = self._stored.get(key)
        if stored is None or name not in ("", stored):
            tx.directory.note(*key, name)
            tx.on_commit(partial(self._remember, key, name))

    def _remember(self, key: tuple[Kind, str, str], name: str) -> None:
        with self._lock:
            self._stored[key] = name
