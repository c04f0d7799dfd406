"""The tools of an agent that works on an A2A task. A file goes through the outbox, and a link stays in its call."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from pydantic import BaseModel, Field, HttpUrl, model_validator

from gates.redaction.placeholders import PLACEHOLDER
from gateway.a2a.settings import CHANNEL
from gateway.agent.context import TurnContext
from gateway.agent.reply_review import review_reply
from gateway.agent.tools.built_in import NoArguments, async_built_in, built_in
from gateway.agent.tools.file_delivery import MAX_CHARACTERS, FileDelivery, FileName
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult, Toolset
from gateway.store.a2a_tasks import ANSWER_DIRECTLY, RETURN_FILE
from gateway.store.calls import Call
from gateway.store.database import Transaction

_FILE = "Gives your caller a file: its text, or a link to it."
_DIRECTLY = "Call this before you answer a message that asks for no work, such as a greeting. No task is then opened."


class File(BaseModel):
    name: FileName
    text: str | None = Field(default=None, max_length=MAX_CHARACTERS)
    url: HttpUrl | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.text is None) == (self.url is None):
            raise ValueError("give either text or url")
        if PLACEHOLDER.search(str(self.url)):
            raise ValueError("a placeholder is never restored in a name or a URL")
        return self


@dataclass(frozen=True)
class A2aTools(Toolset):
    delivery: FileDelivery

    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not (context.is_a2a_task and context.address.channel == CHANNEL):
            return []
        run = partial(self._return_file, context)
        tools = [async_built_in(RETURN_FILE, _FILE, File, run, read_only=False, within_chat=True)]
        if context.origin is None:  # work that has been passed on is a task already
            tools.append(built_in(ANSWER_DIRECTLY, _DIRECTLY, NoArguments, lambda *_: "Now give your answer."))
        return tools

    async def _return_file(self, context: TurnContext, file: File) -> ToolResult | InTransaction:
        if file.text is not None:
            return await self.delivery.send_text(context, file.name, file.text)
        delivery = self.delivery
        review = await review_reply(delivery.store, delivery.live, context, f"{file.name}\n{file.url}", fixed=True)
        if not review.stop:
            return ToolResult("The caller has the link.", outside_text=False)

        def refuse(tx: Transaction, _: Call) -> ToolResult:
            """A link is not queued, so it cannot wait for an admin."""
            review.record(tx, "revised")
            refusal = "It was not returned, because it goes against a rule here."
            return ToolResult(refusal, failed=True, outside_text=False)

        return InTransaction(refuse)
