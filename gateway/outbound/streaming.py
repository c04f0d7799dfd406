"""What a chat sees while the bot works: a typing sign, the tools that it waits for, and its answer so far.

None is needed for the answer to arrive, so a failure here never fails the turn.
"""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import anyio

from adapters.adapter import Delivered, Outcome, Outgoing, Progress, Refused, Step
from adapters.markup.document import Document, with_activity
from adapters.message import Message
from gates.redaction.placeholder_spellings import without_unfinished
from gateway.common.logs import describe
from gateway.domain.notices.progress import RUNNING
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.outbound.attempts import LONGEST_ASKED_WAIT, guarded
from gateway.outbound.pacing import chat_of
from gateway.outbound.render import Rendering, parts_of, rendering_of
from gateway.outbound.sender import ReplySender
from gateway.outbound.tool_steps import ToolSteps
from gateway.runtime.channel_supervisor import Channel
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.outbox import Reply

TYPING_AFTER = 0.15  # a sign that lands after an instant answer would linger
TYPING_CALL_SECONDS = 5
DRAFT_AFTER = 1.0
AFTER_FIRST_WORDS = 0.25
AFTER_A_DRAFT = 1.0  # or the final edit could break Telegram's and Discord's rates
RENEW_PREVIEW_SECONDS = 20  # Telegram's lasts for 30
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
    activity: str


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
        self._streams = capabilities.streams
        self._tools = ToolSteps()
        self._tools_named = ""
        self._streamed_steps: Sequence[Step] = ()
        self._is_wordless = False
        self._is_preview = False
        self._changed = anyio.Event()
        self._due_at = 0.0
        self._shown: Document = ()
        self._finished = False
        self._idle = anyio.CancelScope()

    @property
    def possible(self) -> bool:
        return self._gap is not None or self._streams

    def update(self, text: Callable[[], str]) -> None:
        """`text` gives the answer so far. It is called only for the few versions that are shown."""
        self._text = text
        self._changed.set()

    def update_calls(self, calls: Sequence[Call], running: bool) -> None:
        self._tools.note(calls, running)
        self._changed.set()

    @asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        """On leaving, a send that is under way may finish, so that the id of its message is known."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_up)
            yield
            self._finished = True
            self._idle.cancel()
        # Or a stream would end with a tool shown as done that had in fact failed.
        failed = (step for step in self._tools.steps if step.state == "failed")
        if self._streams and self._streamed_steps and any(step not in self._streamed_steps for step in failed):
            await self._try_to_show()

    async def close(self) -> None:
        """Call it once the turn's result is stored. It takes away a draft that only named a tool, if that is left."""
        if self._is_wordless:
            await self._store.run(lambda tx: tx.outbox.withdraw_wordless_draft(self._item.conversation_id))

    async def _keep_up(self) -> None:
        self._due_at = anyio.current_time() + DRAFT_AFTER
        pause = AFTER_FIRST_WORDS
        while not self._finished:
            with anyio.CancelScope() as self._idle:
                await self._until_changed()
                await self._channel.started.wait()
                await anyio.sleep_until(max(self._due_at, anyio.current_time() + pause))
                if not self._streams:
                    await self._pacing.until_draft_may_go(self._chat, self._gap or 0)
            if self._finished:
                return
            self._changed = anyio.Event()
            if outcome := await self._try_to_show():
                pause = 0
                if not self._pace_after(outcome):
                    return

    async def _until_changed(self) -> None:
        """It also returns when a tool has turned out to be slow, and before a preview would vanish."""
        slow_at = None if self._tools_named else self._tools.slow_at
        with anyio.move_on_at(slow_at), anyio.move_on_after(RENEW_PREVIEW_SECONDS if self._is_preview else None):
            await self._changed.wait()

    def _pace_after(self, outcome: Outcome) -> bool:
        """Returns whether the draft goes on. A stream's waits are its own, and never hold up a finished answer."""
        if isinstance(outcome, Delivered):
            if not self._streams:
                self._pacing.keep_quiet(self._chat, min(self._gap or 0, AFTER_A_DRAFT))
            return True
        if not (isinstance(outcome, Refused) and outcome.retry_after):
            return False
        wait = min(outcome.retry_after, LONGEST_ASKED_WAIT)
        if self._streams:
            self._due_at = anyio.current_time() + wait
        else:
            self._pacing.keep_quiet(self._chat, wait)
        self._changed.set()
        return True

    async def _try_to_show(self) -> Outcome | None:
        try:
            return await self._show()
        except Exception as error:
            log.debug("%s: a draft was not shown: %s", self._channel.name, describe(error))
            return Refused("it could not be rendered")

    async def _show(self) -> Outcome | None:
        """Returns None if there was nothing new to show."""
        self._tools_named = self._tools.slow
        written = self._text()
        text = without_unfinished(await self._screen(written)) if written else ""
        if not (text.strip() or self._tools_named or self._is_wordless):
            return None
        if (queued := await self._store.run(partial(self._enqueue, text if text.strip() else ""))) is None:
            return None
        self._is_wordless = not text.strip()
        document = await anyio.to_thread.run_sync(queued.rendering.document)
        if self._streams:
            if outcome := await self._stream(queued, document):
                return outcome
            self._streams = False
        return await self._post_or_edit(queued, document)

    async def _stream(self, queued: _Queued, document: Document) -> Outcome | None:
        adapter = self._channel.adapter
        row = queued.row
        parts = await anyio.to_thread.run_sync(parts_of, adapter, document)
        progress = Progress(
            question=self._item.original,
            part=parts[0] if parts else (),
            steps=self._tools.steps,
            activity=queued.activity,
            message_id=row.draft_id or "",
            key=row.part_key("draft"),
            repeat=row.draft_id == "",
        )
        if outcome := await guarded(adapter.stream(progress)):
            self._streamed_steps = progress.steps
            self._is_preview = outcome == Delivered("")
            self._due_at = anyio.current_time() + adapter.stream_seconds(progress)
            await self._note_id(row, outcome)
        return outcome

    async def _post_or_edit(self, queued: _Queued, document: Document) -> Outcome | None:
        adapter = self._channel.adapter
        row = queued.row
        document = with_activity(document, queued.activity)
        parts = await anyio.to_thread.run_sync(partial(parts_of, adapter, document, editing=True))
        if not parts or parts[0] == self._shown:
            return None
        key = row.part_key("draft")
        outgoing = Outgoing(address=self._address, part=parts[0], key=key, repeat=row.draft_id == "", kind="draft")
        outcome = await guarded(adapter.replace(row.draft_id, outgoing) if row.draft_id else adapter.post(outgoing))
        await self._note_id(row, outcome)
        if isinstance(outcome, Delivered):
            self._shown = parts[0]
        return outcome

    async def _note_id(self, row: Reply, outcome: Outcome) -> None:
        """`row` is as it was before the attempt."""
        if isinstance(outcome, Delivered) and outcome.message_id != row.draft_id:
            await self._store.run(lambda tx: tx.outbox.note_draft(row, outcome.message_id))
        elif isinstance(outcome, Refused) and row.draft_id is None:
            await self._store.run(lambda tx: tx.outbox.set_draft_id(row, None))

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
        activity = tx.outbox.worded(RUNNING(tools=self._tools_named), row) if self._tools_named else ""
        return _Queued(row, rendering_of(tx, row), activity)
