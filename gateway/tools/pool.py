"""All the tools that exist for a turn, before permissions."""

from collections.abc import Iterable

from gateway.a2a.tools import hire_tools
from gateway.team.dispatch import dispatch_tool
from gateway.team.handoff import handoff_tool
from gateway.team.schedules import schedule_tools
from gateway.team.seat import Seat
from gateway.tools.memory import memory_tools
from gateway.tools.plan import plan_tool
from gateway.tools.tool import Tool


def every_tool(seat: Seat, from_outside: Iterable[Tool]) -> list[Tool]:
    own = memory_tools(seat)
    if seat.origin != "task":  # a subtask speaks only to its caller
        own += [plan_tool(seat), *schedule_tools(seat)]
    if seat.may_hand_off:
        own.append(handoff_tool(seat))
    if seat.in_a_team:
        own.append(dispatch_tool(seat))
    return [*own, *hire_tools(seat), *from_outside]
