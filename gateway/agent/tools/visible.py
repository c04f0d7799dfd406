"""Which tools the model is shown. Descriptions are shortened, and many MCP tools are replaced by a search tool."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import anyio

from gateway.agent.tools.settings import ToolSettings
from gateway.agent.tools.tool import BUILT_IN, Tool, ToolResult
from gateway.common.word_search import best_matches, words_of

SEARCH = "search_tools"
MOST_FOUND = 5
MOST_LOADED = 30
_FOUND = re.compile(r"^- ([\w-]+):", re.MULTILINE)


@dataclass(frozen=True)
class VisibleTools:
    shown: Sequence[Tool]
    callable: Mapping[str, Tool]
    """By name. A tool that the model remembers need not be found again."""


def offer(permitted: Sequence[Tool], settings: ToolSettings, search_results: Iterable[str]) -> VisibleTools:
    """`search_results` are those so far in the conversation, oldest first: what they found stays shown."""
    by_name = {tool.name: tool for tool in permitted}
    shown = permitted
    if sum(tool.deferrable for tool in permitted) > settings.defer_above:
        deferred = {tool.name: tool for tool in permitted if tool.deferrable}
        found = [name for result in search_results for name in _FOUND.findall(result) if name in deferred]
        latest = list(dict.fromkeys(reversed(found)))[:MOST_LOADED]
        by_name[SEARCH] = search = _search_tool(list(deferred.values()))
        always = [tool for tool in permitted if not tool.deferrable]
        shown = [*always, search, *(deferred[name] for name in sorted(latest, key=found.index))]
    return VisibleTools([shortened(tool, settings.description_characters) for tool in shown], by_name)


def shortened(tool: Tool, limit: int) -> Tool:
    if tool.source == BUILT_IN and len(tool.description) <= limit:  # we have kept their parameters' words short
        return tool
    return replace(tool, description=_cut(tool.description, limit), parameters=_shorten(tool.parameters, limit))


def _shorten(schema: Any, limit: int) -> Any:
    if isinstance(schema, Mapping):
        return {
            key: _cut(value, limit) if key == "description" and isinstance(value, str) else _shorten(value, limit)
            for key, value in schema.items()
        }
    return [_shorten(each, limit) for each in schema] if isinstance(schema, list) else schema


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit].rstrip()}…"


def _search_tool(tools: Sequence[Tool]) -> Tool:
    sources = ", ".join(f"{source} ({count})" for source, count in Counter(tool.source for tool in tools).items())
    return Tool(
        name=SEARCH,
        description=f"Finds tools by keywords, and makes them available to call. There are tools from: {sources}.",
        parameters={"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
        source=BUILT_IN,
        read_only=True,
        within_chat=True,
        call=lambda arguments: anyio.to_thread.run_sync(_search, tools, arguments),
    )


def _search(tools: Sequence[Tool], arguments: dict[str, Any]) -> ToolResult:
    candidates = [(tool, words_of(f"{tool.name} {tool.description[:1000]}")) for tool in tools]
    found = best_matches(str(arguments.get("query", "")), candidates, MOST_FOUND)
    lines = [f"- {tool.name}: {_cut(' '.join(tool.description.split()), 200)}" for tool in found]
    return ToolResult(
        "\n".join(["You can now call:", *lines]) if lines else "No tool matches. Try other words.", outside_text=False
    )
