"""The tools as an admin is shown them: what one sender may use, and what each adds to a request."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gates.decision import Decision
from gates.sample import Sample
from gateway.agent.context import TurnContext
from gateway.agent.tools.permissions import Permissions
from gateway.agent.tools.pool import ToolPool, every_tool
from gateway.agent.tools.settings import named_by
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import offer, shortened
from gateway.config.model import Config
from gateway.domain.envelope import Envelope
from gateway.store.inbox import InboxItem

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, kw_only=True)
class Listed:
    name: str
    source: str
    permission: str
    reason: str
    real_values: bool
    tokens: int


def list_tools(
    config: Config, toolsets: ToolPool | Iterable[Tool], *, channel: str, user_id: str, agent: str
) -> tuple[Sequence[Listed], str]:
    """With a sentence on what the model is shown of them at first."""
    message = Sample(text="", channel=channel, user_id=user_id).message()
    entry = InboxItem(
        id=0,
        conversation_id=0,
        state="ready",
        decision=Decision(action="pass"),
        original=message,
        envelope=Envelope(message=message, agent=agent),
    )
    # Listed even for an agent that has none, so that servers can be tried before there is a model for them.
    context = TurnContext(config, [entry])
    pool = toolsets.tools(context) if isinstance(toolsets, ToolPool) else every_tool(context, toolsets)
    permissions = Permissions.of(context)
    rulings = {tool.name: permissions.at_best(tool) for tool in pool}
    shown = offer([tool for tool in pool if rulings[tool.name].permission != "deny"], config.tools, ()).shown
    listed = [
        Listed(
            name=tool.name,
            source=tool.source,
            permission=rulings[tool.name].permission,
            reason=rulings[tool.name].reason,
            real_values=named_by(config.tools.real_values, tool.name),
            tokens=_tokens(shortened(tool, config.tools.description_characters)),
        )
        for tool in pool
    ]
    first = f"A first request shows the model {len(shown)}, in about {sum(map(_tokens, shown)):,} tokens."
    return listed, first if context.has_tools else "This agent's model is offered none of them."


def _tokens(tool: Tool) -> int:
    """An estimate, since each provider counts in its own way."""
    return len(json.dumps([tool.name, tool.description, tool.parameters])) // CHARACTERS_PER_TOKEN
