"""Queues a file that a tool has made, for the chat of the turn."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import anyio
from pydantic import AfterValidator, Field

from adapters.files.contents import FileError
from adapters.upload import OutboundFile
from gates.redaction.placeholders import PLACEHOLDER, Values, placeholders_in
from gateway.agent.context import TurnContext
from gateway.agent.reply_review import review_reply
from gateway.agent.tools.built_in import RefusedCallError
from gateway.agent.tools.tool import InTransaction, ToolResult
from gateway.domain.notices import files as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.outbound.files import file_from_text, restores_values
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction

MAX_FILES = 10
MAX_CHARACTERS = 100_000
VALUES_AT_ONCE = 1000
SENT = "The file is on its way to the chat. Do not repeat its content."
KEPT_PLACEHOLDERS = " Its placeholders were not restored: that is done only in .txt, .md, .csv, .json and .xlsx."


def _checked_name(name: str) -> str:
    if not (name.strip(". ") and name.isprintable()) or set(name) & set("/\\:"):
        raise ValueError("the name must be a file's alone, without a folder")
    if PLACEHOLDER.search(name):
        raise ValueError("a placeholder is never restored in a name or a URL")
    return name


FileName = Annotated[str, Field(max_length=200), AfterValidator(_checked_name)]


@dataclass(frozen=True)
class FileDelivery:
    store: Store
    live: LiveConfig
    channels: Mapping[str, Channel]

    async def send_text(self, context: TurnContext, name: str, text: str) -> ToolResult | InTransaction:
        remark = KEPT_PLACEHOLDERS if PLACEHOLDER.search(text) and not restores_values(name) else ""
        return await self.send(context, name, text, partial(file_from_text, name, text), remark)

    async def send(
        self,
        context: TurnContext,
        name: str,
        text: str,
        make: Callable[[Values], Awaitable[OutboundFile]],
        remark: str = "",
    ) -> ToolResult | InTransaction:
        """`text` is all that the file says, with placeholders. Rules judge it, and `make` is given its values."""
        limit = self.channels[context.address.channel].adapter.capabilities.upload_limit
        if limit is None:
            return _not_sent(context, notices.NOT_CARRIED(name=name))
        if await self.store.run(partial(_files_sent, context), durable=False) >= MAX_FILES:
            raise RefusedCallError(f"a turn may send {MAX_FILES} files")
        try:
            file = await make(await self._values(context, text))
        except FileError as error:
            raise RefusedCallError(str(error)) from None
        if not file.content:
            raise RefusedCallError("the file would be empty")
        if len(file.content) > limit:
            return _not_sent(context, notices.TOO_LARGE(name=name, megabytes=limit // 10**6))
        review = await review_reply(self.store, self.live, context, f"{name}\n{text}", fixed=True)
        last = context.entries[-1]
        message = OutboundMessage(
            last.conversation_id, context.address, ModelText(""), attachments=(file,), about=last.id
        )

        def queue(tx: Transaction, _: Call) -> ToolResult:
            review.queue(tx, message)
            return ToolResult(review.for_model or SENT + remark, failed=bool(review.stop), outside_text=False)

        return InTransaction(queue, lasting=True)

    async def _values(self, context: TurnContext, text: str) -> Values:
        """In many short transactions, since every other chat waits for each."""
        wanted = await anyio.to_thread.run_sync(lambda: list(dict.fromkeys(placeholders_in(text))))
        values: dict[tuple[str, int], str] = {}
        for start in range(0, len(wanted), VALUES_AT_ONCE):
            batch = wanted[start : start + VALUES_AT_ONCE]
            values |= await self.store.run(partial(_values_of, context, batch), durable=False)
        return values


def _values_of(
    context: TurnContext, placeholders: list[tuple[str, int]], tx: Transaction
) -> dict[tuple[str, int], str]:
    return tx.vault.values(context.address, placeholders)


def _files_sent(context: TurnContext, tx: Transaction) -> int:
    return sum(reply.attachment_count for item in context.entries for reply in tx.outbox.replies_to(item.id, None))


def _not_sent(context: TurnContext, notice: Notice) -> ToolResult | InTransaction:
    if context.config.gates.can_change_replies:  # the notice would show a name that no rule has read
        text = f"Not sent: {notice.text} Tell the user, and give what matters as text."
        return ToolResult(text, failed=True, outside_text=False)

    def tell_sender(tx: Transaction, _: Call) -> ToolResult:
        last = context.entries[-1]
        tx.outbox.enqueue(OutboundMessage(last.conversation_id, context.address, notice, about=last.id))
        text = f"Not sent. The user has been told: {notice.text} Give what matters as text."
        return ToolResult(text, failed=True, outside_text=False)

    return InTransaction(tell_sender)
