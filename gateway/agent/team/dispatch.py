"""The tool for a subtask: work on the side, in a fresh context and a conversation of its own."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from gateway.agent.context import TurnContext
from gateway.agent.team.delegating import add_task, enqueue, exceeded_limit
from gateway.agent.tools.built_in import RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.tasks import NewTask

SUMMARY_CHARACTERS = 200


class Dispatch(BaseModel, extra="forbid"):
    to: str
    task: str = Field(min_length=1, description="All that it needs to know: it sees nothing else.")
    background: bool = Field(default=False, description="Go on without waiting. The result comes as a message.")


class DispatchTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not context.in_a_team:
            return []
        description = "Has an agent do a subtask, and gives you its result. Several calls run at once."
        return [built_in("dispatch_task", description, Dispatch, partial(_dispatch, context), lasting=True)]


def _dispatch(context: TurnContext, tx: Transaction, call: Call, wanted: Dispatch) -> str | None:
    to = wanted.to.strip().lower()
    possible = [context.name, *context.colleagues]
    most = context.config.team.max_subtasks
    if to not in possible:
        raise RefusedCallError(
            f"`to` must be one of {', '.join(each for each in context.config.roster if each in possible)}"
        )
    if wanted.background and context.origin == "task":
        raise RefusedCallError("a subtask must wait for its own subtasks")
    if sum(task.cause_id == context.first.id for task in tx.tasks.of_chain(context.chain)) >= most:
        raise RefusedCallError(f"the limit is {most} subtasks in a turn")
    if limit := exceeded_limit(tx, context, "task"):
        raise RefusedCallError(limit.text)
    conversation_id = tx.conversations.open_aside(context.address)
    task = NewTask(
        kind="task",
        to_agent=to,
        summary=wanted.task[:SUMMARY_CHARACTERS],
        message_id=enqueue(tx, conversation_id, context.address, wanted.task, context.delegation("task", to)),
        call_id=call.id,
        reply_with=replace(context.delegation("result", context.name), by=to) if wanted.background else None,
    )
    add_task(tx, context, task)
    return "It has begun. Its result will come as a message." if wanted.background else None
