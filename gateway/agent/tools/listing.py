"""The tools as an admin is shown them: what one sender may use, and what each adds to a request."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from gates.decision import Decision
from gates.sample import Sample
from gateway.agent.context import TurnContext
from gateway.agent.tools.permissions import Permissions
from gateway.agent.tools.pool import ToolPool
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
    """It gets real values without an approval."""
    tokens: int


def list_tools(
    config: Config, pool: ToolPool, *, channel: str, user_id: str, agent: str
) -> tuple[Sequence[Listed], str]:
    """The tools of that sender and agent, and a sentence on how many of them the model is shown at first."""
    message = Sample(text="", channel=channel, user_id=user_id).message()
    item = InboxItem(
        id=0,
        conversation_id=0,
        state="ready",
        decision=Decision(action="pass"),
        original=message,
        envelope=Envelope(message=message, agent=agent),
    )
    context = TurnContext(config, [item])
    # Listed even for an agent that has none, so that servers can be tried before there is a model for them.
    listed = [_listed(context, tool) for tool in pool.tools(context)]
    if not context.has_tools:
        return listed, "This agent's model is offered none of them."
    shown = offer(pool.permitted(context), config.tools, ()).shown
    return listed, f"A first request shows the model {len(shown)}, in about {sum(map(_tokens, shown)):,} tokens."


def _listed(context: TurnContext, tool: Tool) -> Listed:
    settings = context.config.tools
    ruling = Permissions.of(context).at_best(tool)
    keeps_placeholders = tool.within_chat or named_by(settings.keep_placeholders, tool.name)
    return Listed(
        name=tool.name,
        source=tool.source,
        permission=ruling.permission,
        reason=ruling.reason,
        real_values=named_by(settings.real_values, tool.name) and not keeps_placeholders,
        tokens=_tokens(shortened(tool, settings.description_characters)),
    )


def _tokens(tool: Tool) -> int:
    """An estimate, since each provider counts in its own way."""
    return len(json.dumps([tool.name, tool.description, tool.parameters])) // CHARACTERS_PER_TOKEN
