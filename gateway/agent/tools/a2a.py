"""The tools of an agent that works on an A2A task. They only store their call: the task's result is read from it."""

from pathlib import PurePath
from typing import Self

from pydantic import BaseModel, Field, HttpUrl, model_validator

from gates.redaction.placeholders import PLACEHOLDER
from gateway.a2a.settings import CHANNEL
from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import NoArguments, RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.store.a2a_tasks import ANSWER_DIRECTLY, RETURN_FILE
from gateway.store.calls import Call
from gateway.store.database import Transaction

MAX_FILES = 10
MAX_CHARACTERS = 100_000
"""Less than the csv module takes in one field."""
_FILE = "Gives your caller a file: its text, or a link to it. Placeholders are restored only in .txt, .csv and .json."
_DIRECTLY = "Call this before you answer a message that asks for no work, such as a greeting. No task is then opened."


class File(BaseModel):
    name: str = Field(max_length=200, description="Such as report.csv")
    text: str | None = Field(default=None, max_length=MAX_CHARACTERS)
    url: HttpUrl | None = None

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @model_validator(mode="after")
    def _can_be_saved(self) -> Self:
        if not (self.name.strip(". ") and self.name.isprintable()) or set(self.name) & set("/\\:"):
            raise ValueError("the name must be a file's alone, without a folder")
        if (self.text is None) == (self.url is None):
            raise ValueError("give either text or url")
        if PLACEHOLDER.search(f"{self.name} {self.url}"):
            raise ValueError("a placeholder is never restored in a name or a URL")
        return self


class A2aTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not (context.is_a2a_task and context.address.channel == CHANNEL):
            return []
        tools = [built_in(RETURN_FILE, _FILE, File, _return_file)]
        if context.origin is None:  # work that has been passed on is a task already
            tools.append(built_in(ANSWER_DIRECTLY, _DIRECTLY, NoArguments, lambda *_: "Now give your answer."))
        return tools


def _return_file(tx: Transaction, call: Call, _: File) -> str:
    if sum((each.tool, each.state) == (RETURN_FILE, "done") for each in tx.calls.of_turn(call.message_id)) >= MAX_FILES:
        raise RefusedCallError(f"a turn may return {MAX_FILES} files")
    return "The caller has the file. Do not repeat it in your answer."
