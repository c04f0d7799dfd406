"""Asks the sender, in the chat, what a tool's server wants to know during a call. MCP calls this elicitation.

The answer is a command, so it goes to the server without passing the model or the history.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

import anyio

from gateway.agent.context import TurnContext
from gateway.agent.person import is_for_people
from gateway.agent.tools.forms import AGREEMENT, FormField, Value, fields_of
from gateway.domain.notices import accounts as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.inbound.screener import Screener
from gateway.store.calls import Call
from gateway.store.database import Transaction

WAIT_MINUTES = 10
POLL_SECONDS = 0.5
MOST_FIELDS = 20
MOST_OPTIONS = 50
LONGEST_QUESTION = 2000
TRIES = 3
LEAVE_OUT = "-"


@dataclass(frozen=True)
class FormAnswer:
    action: Literal["accept", "decline", "cancel"]
    values: dict[str, Value] | None = field(default=None, repr=False)


class _UnansweredError(Exception):
    def __init__(self, action: Literal["decline", "cancel"]) -> None:
        self.action = action


@dataclass(frozen=True)
class Asker:
    """For one call."""

    screener: Screener
    context: TurnContext
    call: Call
    stopping: Callable[[], bool]
    one_at_a_time: anyio.Lock
    """Shared by the calls that run side by side, so that an answer can mean only one question."""

    async def ask(self, server: str, message: str, schema: Mapping[str, Any]) -> FormAnswer:
        fields = fields_of(schema)
        is_too_long = len(fields) > MOST_FIELDS or any(len(each.options) > MOST_OPTIONS for each in fields)
        if is_too_long or not is_for_people(self.context):
            return FormAnswer("cancel")
        try:
            async with self.one_at_a_time:
                if not fields:
                    agrees = await self._value(server, message, AGREEMENT)
                    return FormAnswer("accept", {}) if agrees else FormAnswer("decline")
                values = {each.name: await self._value(server, message, each) for each in fields}
        except _UnansweredError as unanswered:
            return FormAnswer(unanswered.action)
        return FormAnswer("accept", {name: value for name, value in values.items() if value is not None})

    async def _value(self, server: str, message: str, wanted: FormField) -> Value | None:
        """None for an optional field that is left out."""
        texts = [f"{message}\n{wanted.label}".strip(), *wanted.options.values()]
        screened = await self.screener.screen_all("tool_result", texts, self.context.first, limit=LONGEST_QUESTION)
        if any(each.stopped for each in screened):
            raise _UnansweredError("cancel")
        question, *options = (each.text for each in screened)
        how = wanted.expectation(options)
        for _ in range(TRIES):
            typed = await self._typed(notices.QUESTION(server=server, question=question, how=how, minutes=WAIT_MINUTES))
            if typed == LEAVE_OUT and not wanted.required:
                return None
            if (value := wanted.value_of(typed)) is not None:
                return value
            how = notices.DOES_NOT_FIT(how=wanted.expectation(options))
        raise _UnansweredError("cancel")

    async def _typed(self, question: Notice) -> str:
        def post(tx: Transaction) -> int | None:
            if tx.calls.get(self.call.id) is None:  # erased meanwhile
                return None
            address = self.context.address
            about = self.context.entries[-1].id
            tx.outbox.enqueue(OutboundMessage(self.call.conversation_id, address, question, about=about))
            return tx.questions.ask(self.call.id, self.context.senders[-1].sender.id, timedelta(minutes=WAIT_MINUTES))

        store = self.screener.store
        if (question_id := await store.run(post)) is None:
            raise _UnansweredError("cancel")
        try:
            with anyio.move_on_after(WAIT_MINUTES * 60):
                while not self.stopping():
                    if given := await store.run(lambda tx: tx.questions.answer_to(question_id), durable=False):
                        if given.text is None:
                            raise _UnansweredError("decline")
                        return given.text
                    await anyio.sleep(POLL_SECONDS)  # the answer may come in through another daemon
            raise _UnansweredError("cancel")
        finally:
            with anyio.CancelScope(shield=True):
                await store.run(lambda tx: tx.questions.remove(question_id), durable=False)


ASKER: ContextVar[Asker | None] = ContextVar("asker", default=None)
"""Of the call that the current task is making."""


def current_call() -> Call:
    """For a tool that needs its arguments as the model wrote them."""
    asker = ASKER.get()
    assert asker
    return asker.call
