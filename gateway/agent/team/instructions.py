"""The instructions that tell an agent how to pass work on: by tool or by text block, never both."""

import re
from collections.abc import Iterator

from gateway.agent.context import TurnContext
from gateway.agent.team.settings import AgentSettings
from gateway.agent.tools.built_in import NoArguments, built_in
from gateway.agent.tools.permissions import Permissions
from gateway.config.model import Config

MARKER = "---HANDOFF---"
_INTENTS = (
    "The intent is handoff (you are done, and they are next), feedback (send it back to the agent that handed it to "
    "you) or escalate (a person must decide; `to` is then ignored). Your reply's text travels with it, as the work."
)
_BY_TOOL = f"To pass work on, write it out in full and call the handoff tool, once. {_INTENTS}"
_BY_BLOCK = f"""\
To pass work on, write it out in full and end your reply with exactly this block:
{MARKER}
TO: <agent>
INTENT: <intent>
ARTIFACT_TYPE: <what the work is, in a word>
SUMMARY: <one line>
{_INTENTS}"""
A2A_INSTRUCTIONS = (
    "Another agent has given you this task. End your reply with a question mark only if you need its answer to go on."
)
_DISPATCH = "dispatch_task does not pass work on: it gets you a result for your own work, from a fresh context."
_SPEAKS_OF_THE_BLOCK = re.compile(r"-{2,}\s*HANDOFF|\bARTIFACT_TYPE:")
_SPEAKS_OF_TOOLS = re.compile(r"\bhandoff\s*\(|\bhandoff\W{0,2}\s(?:tool|function)|\bdispatch_task\b", re.IGNORECASE)
_DISPATCH_AS_HANDOFF = re.compile(
    r"\b(?:when|once)\b[^.\n]{0,40}\b(?:done|finished)\b[^.\n]{0,60}\bdispatch_task\b", re.IGNORECASE
)


def team_instructions(context: TurnContext) -> str:
    """It names only the agents that this one may give work to, and only the tools that it is offered."""
    if not context.in_a_team:
        return ""
    roster = context.config.roster
    others = [
        f"- {_with_role(name, roster[name])}: {' '.join(roster[name].description.split())[:300]}"
        for name in context.colleagues
    ]
    you = f"You are the agent {_with_role(context.name, context.agent)}."
    lines = [f"{you} The others:", *others] if others else [you]
    lines.append('A message with from="..." comes from that agent, on behalf of its user.')
    if not context.may_hand_off:
        lines.append("This is a subtask. Your reply goes to the agent that asked for it, so give just the result.")
    elif not context.has_tools or _is_offered(context, "handoff"):
        lines.append(_BY_TOOL if context.has_tools else _BY_BLOCK)
        if context.agent.next:
            lines.append(f"When you are done, you must hand your work to {context.agent.next}.")
    if context.has_tools and _is_offered(context, "dispatch_task"):
        lines.append(_DISPATCH)
    return "\n".join(lines)


def _with_role(name: str, agent: AgentSettings) -> str:
    return f"{name} ({agent.role})" if agent.role else name


def _is_offered(context: TurnContext, name: str) -> bool:
    """Permissions go by a tool's name and kind alone."""
    return Permissions.of(context).can_offer(built_in(name, "", NoArguments, lambda *_: None))


def reminder(context: TurnContext, problem: str | None) -> str:
    how = "Call the handoff tool now." if context.has_tools else f"Reply now with just the {MARKER} block."
    return f"Your work has not been passed on: {problem or f'it must go to {context.owes_work_to}'}. {how}"


def contradictions(config: Config) -> Iterator[str]:
    """Instructions that teach a second way to pass work on make a model use neither."""
    for name, agent in config.agents.items():
        has_tools = agent.tools and not config.model.for_agent(agent.model).is_local
        if has_tools and _SPEAKS_OF_THE_BLOCK.search(agent.instructions):
            problem = f"speak of the {MARKER} block, but it hands off with a tool"
        elif not has_tools and _SPEAKS_OF_TOOLS.search(agent.instructions):
            problem = f"speak of a tool, but it has none and hands off with the {MARKER} block"
        elif _DISPATCH_AS_HANDOFF.search(agent.instructions):
            problem = "pass finished work on with dispatch_task, which is for subtasks"
        else:
            continue
        yield f"The instructions of the agent {name} {problem}. Remove that: agents are told how to hand off."
