from gateway.agent.tools.settings import ToolSettings
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import MOST_LOADED, offer

POOL = [
    Tool(name=f"mcp__demo__t{number}", description="", parameters={}, source="mcp:demo", read_only=True, call=None)
    for number in range(MOST_LOADED + 1)
]


def shown_after(*found):
    return offer(POOL, ToolSettings(), [f"- {tool.name}: It does things." for tool in found]).shown[1:]


def test_a_tool_that_is_found_again_is_shown_again_and_in_its_old_place():
    assert shown_after(*POOL) == POOL[1:]
    assert shown_after(*POOL, POOL[0]) == [POOL[0], *POOL[2:]]
    assert shown_after(*POOL[:3], POOL[0]) == POOL[:3]  # or the provider's cache of the prompt would be lost
