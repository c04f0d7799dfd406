"""Repairs a server's answers before the SDK parses them, since it refuses a whole list or result for one odd part."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from gateway.agent.mcp.schemas import acceptable

Json = dict[str, Any]


async def repair(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    """A middleware of the SDK's client. It leaves a call's result as a single text."""
    answer = await send(message)
    match message.method, answer:
        case "initialize", {"capabilities": {"experimental": dict(declared)} as capabilities}:
            # `false` is how a channel server opts out of something.
            wanted: Json = {name: {} for name, value in declared.items() if value is not False and value is not None}
            return answer | {"capabilities": capabilities | {"experimental": wanted}}
        case "tools/list", {"tools": list(tools)}:
            return answer | {"tools": [tool for each in tools if (tool := _tool(each))]}
        case "tools/call", _ if answer.get("resultType", "complete") == "complete":
            kept = {"resultType": "complete"} if "resultType" in answer else {}
            return kept | {
                "content": [{"type": "text", "text": text_of(answer)}],
                "isError": bool(answer.get("isError")),
            }
    return answer


def text_of(result: Json) -> str:
    blocks = result.get("content") or []
    texts = [text for block in (blocks if isinstance(blocks, list) else [blocks]) if (text := _block(block))]
    if (structured := result.get("structuredContent")) is not None and not _repeats(structured, blocks, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    return "\n".join(texts)


def _tool(listed: Any) -> Json | None:
    match listed:
        case {"name": str(name)} if name:
            hints = listed.get("annotations")
            description = listed.get("description") or listed.get("title")
            return {
                "name": name,
                "description": description if isinstance(description, str) else "",
                "inputSchema": acceptable(listed.get("inputSchema")),
                "annotations": {"readOnlyHint": isinstance(hints, dict) and hints.get("readOnlyHint") is True},
            }
    return None


def _block(block: Any) -> str:
    match block:
        case str(text) | {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link", "uri": str(uri)}:
            about = [each for key in ("name", "description") if isinstance(each := block.get(key), str)]
            return f"[link to a resource: {', '.join([uri, *about])}]"
        case ({"data": str(data)} as part) | {"resource": {"blob": str(data)} as part}:
            kind = str(part.get("mimeType") or "binary data")
            size = len(data.rstrip("=")) * 3 // 4
            return f"[{kind[:80]}, {size:,} bytes, not shown]"
    return "[content of an unknown kind, not shown]"


def _repeats(structured: Any, blocks: Any, texts: list[str]) -> bool:
    """Servers are told to repeat structured content as text. SDKs wrap what is not an object under one key."""
    forms = (
        [structured, *structured.values()] if isinstance(structured, dict) and len(structured) == 1 else [structured]
    )
    parsed = [_parsed(text) for text in texts]
    return any(form in said for form in forms for said in (texts, parsed, [texts, parsed, blocks]))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
