"""A conversation's plan. It is shown in one message that is edited as it advances, where the platform can."""

from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.domain.notices.team import PLAN
from gateway.domain.outbound import OutboundMessage
from gateway.domain.plan import plan_text, steps_in
from gateway.store.calls import Call
from gateway.store.database import Transaction


class Plan(BaseModel):
    steps: list[Annotated[str, Field(max_length=150)]] = Field(max_length=20, description="Empty ends the plan.")
    done: int = Field(default=0, ge=0, description="How many of them, from the first, are finished.")


class PlanTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if context.origin == "task":  # a subtask speaks only to its caller
            return []
        if context.config.gates.can_change_replies:
            return []  # like a draft, a plan would show the model's words before the rules had seen them
        description = "Shows the user your plan for work of many steps. Call it again as you finish each."
        return [built_in("plan", description, Plan, partial(_update, context))]


def _update(context: TurnContext, tx: Transaction, _: Call, plan: Plan) -> str:
    text = plan_text(plan.steps, plan.done)
    conversation_id = context.first.conversation_id
    old = tx.history.context(conversation_id)
    shown = old.plan_reply_id if _steps(old.plan) == _steps(text) else None
    if text and text != old.plan:
        message = OutboundMessage(
            conversation_id, context.address, PLAN(steps=text), about=context.entries[-1].id, replaces=shown
        )
        shown = tx.outbox.enqueue(message)
    tx.history.keep_plan(conversation_id, text, shown, context.authors)
    return "The plan is shown." if text else "The plan has ended."


def _steps(text: str) -> list[str]:
    return [step.title for step in steps_in(text)]
