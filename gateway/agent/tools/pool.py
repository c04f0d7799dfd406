"""All the toolsets together, and which of their tools a turn may use."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.agent.context import TurnContext
from gateway.agent.tools.permissions import Permissions
from gateway.agent.tools.tool import Tool, Toolset


@dataclass(frozen=True)
class ToolPool:
    toolsets: Sequence[Toolset]

    async def prepare(self, context: TurnContext) -> None:
        for toolset in self.toolsets if context.has_tools else ():
            await toolset.prepare(context)

    def tools(self, context: TurnContext) -> list[Tool]:
        """Every tool that exists for this turn, before permissions."""
        return [tool for toolset in self.toolsets for tool in toolset.tools_for(context)]

    def permitted(self, context: TurnContext) -> list[Tool]:
        """Those that the model is offered: a tool that is denied whatever its arguments is left out."""
        if not context.has_tools:
            return []
        permissions = Permissions.of(context)
        return [tool for tool in self.tools(context) if permissions.can_offer(tool)]

    def instructions(self, context: TurnContext, permitted: Sequence[Tool]) -> str:
        """What the toolsets add to the system prompt."""
        if not context.has_tools:
            return ""
        names = {tool.name for tool in permitted}
        texts = (toolset.instructions_for(context, names) for toolset in self.toolsets)
        return "\n\n".join(filter(None, texts))
