"""The adapter of the listener's own channels. Their readers read the store, so a send only has to wake them."""

from datetime import datetime

import anyio
from cachetools import LRUCache

from adapters.adapter import Adapter, Capabilities, Delivered, Host, Outcome
from adapters.markup.document import Document
from adapters.message import Address, Message
from adapters.upload import OutboundFile

UPLOAD_LIMIT = 50_000_000
POLL_SECONDS = 1
"""Readers also poll this often, since a command in another process can release or erase a message."""


class ListenerAdapter(Adapter):
    _host: Host
    listens_alone = False

    def __init__(self, *, streaming: bool) -> None:
        self.capabilities = Capabilities(
            text_limit=10**7,
            edit_seconds=0.1 if streaming else None,
            typing_seconds=60,
            upload_limit=UPLOAD_LIMIT,
            tables="native",
        )
        self._changes: LRUCache[str, anyio.Event] = LRUCache(1000)
        self._running = anyio.Event()

    async def run(self, host: Host, since: datetime) -> None:
        self._host = host
        self._running.set()
        host.set_connected(True)
        await anyio.sleep_forever()

    async def offer(self, message: Message) -> None:
        await self._running.wait()
        await self._host.accept(message)
        self._changed(message.address)

    def next_change(self, address: Address) -> anyio.Event:
        """Get the event before reading the store, so that no change is missed."""
        return self._changes.setdefault(address.chat_id, anyio.Event())

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        return await self.edit(address, key, part)

    async def edit(self, address: Address, message_id: str, part: Document) -> Outcome:
        self._changed(address)
        return Delivered(message_id)

    async def delete(self, address: Address, message_id: str) -> Outcome:
        return await self.edit(address, message_id, ())

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Outcome:
        return await self.edit(address, key, ())

    async def show_typing(self, message: Message, typing: bool) -> None:
        self._changed(message.address)

    def _changed(self, address: Address) -> None:
        if change := self._changes.pop(address.chat_id, None):
            change.set()
