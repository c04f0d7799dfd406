"""What a chat sees while the bot works: a typing sign, and a slow answer as it is written. Both are courtesies."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio

from adapters.adapter import Delivered, Outcome, Refused
from adapters.markup.document import Document
from adapters.message import Message
from gates.redaction.placeholder_spellings import without_unfinished
from gateway.common.logs import describe
from gateway.outbound.render import readable
from gateway.outbound.sender import ReplySender, guarded, parts_of
from gateway.runtime.channel_supervisor import Channel
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.outbox import Reply

TYPING_AFTER = 0.15  # a sign that lands after an instant answer would linger
DRAFT_AFTER, AFTER_FIRST_WORDS = 1.0, 0.25
AFTER_A_DRAFT = 1.0  # or the final edit could break Telegram's and Discord's rates
log = logging.getLogger(__name__)


@asynccontextmanager
async def typing(channel: Channel, delivery: ReplySender, message: Message) -> AsyncIterator[None]:
    shown = False

    async def show(on: bool) -> None:
        try:
            with anyio.move_on_after(5):
                await channel.adapter.show_typing(message, on)
        except Exception as error:
            log.debug("%s: the typing sign failed: %s", channel.name, describe(error))

    async def keep_showing(lasts: float) -> None:
        nonlocal shown
        await anyio.sleep(TYPING_AFTER)
        await channel.started.wait()
        while True:
            await anyio.sleep(delivery.quiet_for(message.address))
            shown = True
            await show(True)
            await anyio.sleep(lasts * 0.8)

    async with anyio.create_task_group() as tasks:
        if lasts := channel.adapter.capabilities.typing_seconds:
            tasks.start_soon(keep_showing, lasts)
        yield
        tasks.cancel_scope.cancel()
    if shown:
        await show(False)


class Draft:
    """One message that grows. It has a row in the outbox, so that the answer replaces it even after a crash."""

    def __init__(
        self,
        store: Store,
        channel: Channel,
        delivery: ReplySender,
        entry: InboxItem,
        *,
        screen: Callable[[str], Awaitable[str]] | None = None,
    ) -> None:
        self._screen = screen
        self._store, self._channel, self._delivery, self._entry = store, channel, delivery, entry
        self._address, can = entry.original.address, channel.adapter.capabilities
        self._gap = (None if self._address.direct else can.group_edit_seconds) or can.edit_seconds
        self._text, self._written = "", anyio.Event()
        self._shown: Document = ()
        self._finished, self._idle = False, anyio.CancelScope()

    @property
    def possible(self) -> bool:
        return self._gap is not None

    def update(self, text: str) -> None:
        self._text = text
        self._written.set()

    @asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        """On leaving, a send that is under way is let finish, so that its message's id is known."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_up)
            yield
            self._finished = True
            self._idle.cancel()

    async def _keep_up(self) -> None:
        due, first = anyio.current_time() + DRAFT_AFTER, True
        while not self._finished:
            with anyio.CancelScope() as self._idle:
                await self._written.wait()
                await self._channel.started.wait()
                await anyio.sleep_until(max(due, anyio.current_time() + AFTER_FIRST_WORDS * first))
                await self._delivery.until_draft_may_go(self._address, self._gap or 0)
            if self._finished:
                return
            self._written, first = anyio.Event(), False
            try:
                outcome = await self._show()
            except StoreError:
                return
            if isinstance(outcome, Refused) and outcome.retry_after:
                self._delivery.keep_quiet(self._address, outcome.retry_after)
            elif isinstance(outcome, Delivered):
                self._delivery.keep_quiet(self._address, min(self._gap or 0, AFTER_A_DRAFT))
            elif outcome:
                return

    async def _show(self) -> Outcome | None:
        adapter, address = self._channel.adapter, self._address
        text = without_unfinished(await self._screen(self._text) if self._screen else self._text)
        document = await self._store.run(lambda tx: readable(tx, address, text))
        parts = await anyio.to_thread.run_sync(lambda: parts_of(adapter, document(), editing=True))
        if (
            not parts
            or parts[0] == self._shown
            or not (draft := await self._store.run(lambda tx: self._open(tx, text)))
        ):
            return None
        if draft.draft_id:
            outcome = await guarded(adapter.edit(address, draft.draft_id, parts[0]))
        else:
            again = draft.draft_id is not None
            outcome = await guarded(adapter.send(address, parts[0], key=draft.part_key("draft"), repeat=again))
            if isinstance(outcome, Delivered) or (isinstance(outcome, Refused) and not again):
                posted = outcome.message_id if isinstance(outcome, Delivered) else None
                await self._store.run(lambda tx: tx.outbox.update(draft.id, draft_id=posted))
        self._shown = parts[0] if isinstance(outcome, Delivered) else self._shown
        return outcome

    def _open(self, tx: Transaction, text: str) -> Reply | None:
        """Not while an earlier reply waits, which the draft would overtake."""
        address = self._address
        if not tx.inbox.has_all([self._entry.id]) or tx.outbox.first((address.channel, address.chat_id)):
            return None
        draft = tx.outbox.open_draft(self._entry.conversation_id, address)
        tx.outbox.update(draft.id, draft_id=draft.draft_id or "", text=text, message_id=self._entry.id)
        return draft
