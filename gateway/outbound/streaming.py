"""What a chat sees while the bot works: a typing sign, and a slow answer as it is written.

Neither is needed for the answer to arrive, so a failure here never fails the turn.
"""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import anyio

from adapters.adapter import Delivered, Outcome, Refused
from adapters.markup.document import Document
from adapters.message import Message
from gates.redaction.placeholder_spellings import without_unfinished
from gateway.common.logs import describe
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.outbound.attempts import LONGEST_ASKED_WAIT, guarded
from gateway.outbound.pacing import chat_of
from gateway.outbound.render import Rendering, parts_of, rendering_of
from gateway.outbound.sender import ReplySender
from gateway.runtime.channel_supervisor import Channel
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.outbox import Reply

TYPING_AFTER = 0.15  # a sign that lands after an instant answer would linger
TYPING_CALL_SECONDS = 5
DRAFT_AFTER = 1.0
AFTER_FIRST_WORDS = 0.25
AFTER_A_DRAFT = 1.0  # or the final edit could break Telegram's and Discord's rates
log = logging.getLogger(__name__)


@asynccontextmanager
async def typing(channel: Channel, sender: ReplySender, message: Message) -> AsyncIterator[None]:
    shown = False

    async def show(on: bool) -> None:
        try:
            with anyio.move_on_after(TYPING_CALL_SECONDS):
                await channel.adapter.show_typing(message, on)
        except Exception as error:
            log.debug("%s: the typing sign failed: %s", channel.name, describe(error))

    async def keep_showing(lasts: float) -> None:
        nonlocal shown
        await anyio.sleep(TYPING_AFTER)
        await channel.started.wait()
        while True:
            await anyio.sleep(sender.pacing.quiet_for(chat_of(message.address)))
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


@dataclass(frozen=True)
class _Queued:
    row: Reply
    rendering: Rendering


class Draft:
    """One message that grows. It has a row in the outbox, so that the answer replaces it even after a crash."""

    def __init__(
        self,
        store: Store,
        channel: Channel,
        sender: ReplySender,
        item: InboxItem,
        screen: Callable[[str], Awaitable[str]],
    ) -> None:
        """`screen` takes the model's words so far, and returns what of them may be stored and shown."""
        self._store = store
        self._channel = channel
        self._pacing = sender.pacing
        self._item = item
        self._screen = screen
        self._address = item.original.address
        self._chat = chat_of(self._address)
        capabilities = channel.adapter.capabilities
        self._gap = (None if self._address.direct else capabilities.group_edit_seconds) or capabilities.edit_seconds
        self._text: Callable[[], str] = str
        self._written = anyio.Event()
        self._shown: Document = ()
        self._finished = False
        self._idle = anyio.CancelScope()

    @property
    def possible(self) -> bool:
        return self._gap is not None

    def update(self, text: Callable[[], str]) -> None:
        """`text` gives the answer so far. It is called only for the few versions that are shown."""
        self._text = text
        self._written.set()

    @asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        """On leaving, a send that is under way may finish, so that the id of its message is known."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_up)
            yield
            self._finished = True
            self._idle.cancel()

    async def _keep_up(self) -> None:
        due_at = anyio.current_time() + DRAFT_AFTER
        pause = AFTER_FIRST_WORDS
        while not self._finished:
            with anyio.CancelScope() as self._idle:
                await self._written.wait()
                await self._channel.started.wait()
                await anyio.sleep_until(max(due_at, anyio.current_time() + pause))
                await self._pacing.until_draft_may_go(self._chat, self._gap or 0)
            if self._finished:
                return
            self._written = anyio.Event()
            pause = 0
            try:
                outcome = await self._show()
            except Exception as error:
                log.debug("%s: a draft was not shown: %s", self._channel.name, describe(error))
                return
            if isinstance(outcome, Refused) and outcome.retry_after:
                self._pacing.keep_quiet(self._chat, min(outcome.retry_after, LONGEST_ASKED_WAIT))
            elif isinstance(outcome, Delivered):
                self._pacing.keep_quiet(self._chat, min(self._gap or 0, AFTER_A_DRAFT))
            elif outcome:
                return

    async def _show(self) -> Outcome | None:
        """Returns None if there was nothing new to show."""
        text = without_unfinished(await self._screen(self._text()))
        if not text.strip() or (queued := await self._store.run(partial(self._enqueue, text))) is None:
            return None
        adapter = self._channel.adapter
        parts = await anyio.to_thread.run_sync(lambda: parts_of(adapter, queued.rendering.document(), editing=True))
        if not parts or parts[0] == self._shown:
            return None
        if queued.row.draft_id:
            outcome = await guarded(adapter.edit(self._address, queued.row.draft_id, parts[0]))
        else:
            outcome = await self._post(queued.row, parts[0])
        if isinstance(outcome, Delivered):
            self._shown = parts[0]
        return outcome

    async def _post(self, row: Reply, part: Document) -> Outcome:
        is_repeat = row.draft_id is not None
        adapter = self._channel.adapter
        outcome = await guarded(adapter.send(self._address, part, key=row.part_key("draft"), repeat=is_repeat))
        if isinstance(outcome, Delivered) or (isinstance(outcome, Refused) and not is_repeat):
            posted_id = outcome.message_id if isinstance(outcome, Delivered) else None
            await self._store.run(lambda tx: tx.outbox.set_draft_id(row, posted_id))
        return outcome

    def _enqueue(self, text: str, tx: Transaction) -> _Queued | None:
        """Not once the turn has been stopped, nor while an earlier reply waits, which the draft would overtake."""
        item = self._item
        if not tx.inbox.has_all([item.id]) or tx.outbox.first(self._chat):
            return None
        message = OutboundMessage(item.conversation_id, self._address, ModelText(text), about=item.id, draft=True)
        row = tx.outbox.get(tx.outbox.enqueue(message))
        assert row is not None
        if row.draft_id is None:  # it is about to be posted, and a crash would leave the outcome unknown
            tx.outbox.set_draft_id(row, "")
        return _Queued(row, rendering_of(tx, row))
