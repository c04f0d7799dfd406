"""All the tools that exist for a turn, before permissions."""

from collections.abc import Iterable

from gateway.a2a.tools import hire_tools
from gateway.agent.context import TurnContext
from gateway.agent.team.dispatch import dispatch_tool
from gateway.agent.team.handoff import handoff_tool
from gateway.agent.team.schedules import schedule_tools
from gateway.agent.tools.memory import memory_tools
from gateway.agent.tools.plan import plan_tool
from gateway.agent.tools.tool import Tool


def every_tool(context: TurnContext, from_outside: Iterable[Tool]) -> list[Tool]:
    own = memory_tools(context)
    if context.origin != "task":  # a subtask speaks only to its caller
        own += [plan_tool(context), *schedule_tools(context)]
    if context.may_hand_off:
        own.append(handoff_tool(context))
    if context.in_a_team:
        own.append(dispatch_tool(context))
    return [*own, *hire_tools(context), *from_outside]
