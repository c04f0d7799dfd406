"""Repairs a server's answers before the SDK parses them, since it refuses a whole list or result for one odd part."""

import base64
import json
import mimetypes
from collections.abc import Awaitable, Callable, Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from mcp import types

from adapters.upload import OutboundFile
from gateway.agent.mcp.schemas import acceptable

Json = dict[str, Any]


async def repair(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    """A middleware of the SDK's client. It leaves a call's result as a single text, and then its files."""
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
                "content": [{"type": "text", "text": text_of(answer)}, *_binary_blocks(answer)],
                "isError": bool(answer.get("isError")),
            }
    return answer


def files_of(result: types.CallToolResult) -> tuple[OutboundFile, ...]:
    """From a result that has been repaired."""
    blobs = (block.resource for block in result.content if isinstance(block, types.EmbeddedResource))
    return tuple(_file(each) for each in blobs if isinstance(each, types.BlobResourceContents))


def _file(blob: types.BlobResourceContents) -> OutboundFile:
    media_type = blob.mime_type or "application/octet-stream"
    name = PurePosixPath(unquote(str(blob.uri)).partition("?")[0]).name or "file"
    if "." not in name:
        name += mimetypes.guess_extension(media_type) or ""
    try:
        return OutboundFile(name, media_type, base64.b64decode(blob.blob.rpartition(",")[2] + "=="))
    except ValueError:
        return OutboundFile(name, media_type, b"")


def _binary_blocks(result: Json) -> Iterator[Json]:
    """Images and embedded files, in one form. Sound is not read."""
    for block in _blocks(result):
        match block:
            case {"text": str()} | {"resource": {"text": str()}} | {"type": "audio"}:
                continue
            case ({"data": str(data)} as part) | {"resource": {"blob": str(data)} as part}:
                about = {"uri": str(part.get("uri") or "file:///image"), "mimeType": str(part.get("mimeType") or "")}
                yield {"type": "resource", "resource": {**about, "blob": data}}


def _blocks(result: Json) -> list[Any]:
    blocks = result.get("content") or []
    return blocks if isinstance(blocks, list) else [blocks]


def text_of(result: Json) -> str:
    blocks = _blocks(result)
    texts = [text for block in blocks if (text := _block(block))]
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
            return f"[{kind[:80]}, {size:,} bytes{', not shown' if block.get('type') == 'audio' else ''}]"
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
