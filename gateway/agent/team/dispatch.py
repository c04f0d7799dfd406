"""A subtask: work on the side, in a fresh context and a lane of its own. Its result returns to the caller."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from gateway.agent.context import TurnContext
from gateway.agent.team.delegating import add_task, enqueue, exceeded
from gateway.agent.tools.built_in import RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.store.calls import Call
from gateway.store.database import Transaction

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
        return [built_in("dispatch_task", description, Dispatch, partial(_dispatch, context))]


def _dispatch(context: TurnContext, tx: Transaction, call: Call, wanted: Dispatch) -> str | None:
    to, most = wanted.to.strip().lower(), context.config.team.max_subtasks
    if to not in context.config.roster:
        raise RefusedCallError(f"`to` must be one of {', '.join(context.config.roster)}")
    if wanted.background and context.origin == "task":
        raise RefusedCallError("a subtask must wait for its own subtasks")
    if sum(task.cause_id == context.first.id for task in tx.tasks.of_chain(context.chain)) >= most:
        raise RefusedCallError(f"the limit is {most} subtasks in a turn")
    if bound := exceeded(tx, context, "task"):
        raise RefusedCallError(bound)
    aside = tx.conversations.open_aside(context.address)
    message_id = enqueue(tx, aside, context.address, wanted.task, context.delegation("task", to))
    reply_with = replace(context.delegation("result", context.name), by=to) if wanted.background else None
    what = {"summary": wanted.task[:SUMMARY_CHARACTERS], "call_id": call.id, "reply_with": reply_with}
    add_task(tx, context, "task", to_agent=to, message_id=message_id, **what)
    return "It has begun. Its result will come as a message." if wanted.background else None
