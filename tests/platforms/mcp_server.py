"""An MCP server on the real SDK: `python -P mcp_server.py CALLS [--extra N]` serves it over stdio.

Each call's name and arguments are appended to the file CALLS as a JSON line, before the call does anything.
Without `-P`, the platform.py in this folder would hide the standard library's.
"""

import argparse
import itertools
import json
import sys
from pathlib import Path

import anyio

OWNER = "owner li@example.org, card 4111 1111 1111 1111"
PAGE = 100
_THINGS = "invoice ticket customer contract shipment order employee project meeting expense".split()  # noqa: SIM905
_VERBS = "get list search create update archive export assign merge audit".split()  # noqa: SIM905
_SYSTEMS = "billing support warehouse payroll sales legal".split()  # noqa: SIM905


def settings(calls, *, extra=0, **keys):
    """The table of `[mcp.servers.<name>]` that starts this server."""
    return {"command": sys.executable, "args": ["-P", __file__, str(calls), "--extra", str(extra)], **keys}


def logged(calls):
    """The calls so far, as `{"name": ..., "arguments": ...}`."""
    return [json.loads(line) for line in Path(calls).read_text().splitlines()] if Path(calls).exists() else []


def tool(name, description="", /, *, read_only=False, **properties):
    schema = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": schema, "required": list(schema)},
        "annotations": {"readOnlyHint": read_only},
    }


TOOLS = [
    tool("lookup", "Reads the value of a key.", read_only=True, key="string"),
    tool("update", "Changes a key.", key="string"),
    tool("invite", "Invites guests.", guests={"type": "array", "items": {"type": "object"}}),
    tool("owner", "Names the owner.", read_only=True, form={"enum": ["text", "structured", "error"], "type": "string"}),
    tool("big", "Gives so many characters of text.", read_only=True, size="integer"),
    tool("job_status", "Says how a job is doing.", read_only=True, id="string"),
    tool("wait_for", "Returns once a file exists.", read_only=True, path="string"),
    tool("wait_then_update", "Makes a change once a file exists.", path="string"),
]


def extra_tools(count):
    for number, (system, thing, verb) in zip(
        range(count), itertools.cycle(itertools.product(_SYSTEMS, _THINGS, _VERBS))
    ):
        yield tool(
            f"{verb}_{system}_{thing}" + (f"_{number}" if number >= 600 else ""),
            f"{verb.capitalize()} {thing} records in the {system} system. Use it when someone asks to {verb} the "
            f"{thing}s of a team or a period. It returns the affected records with their ids, owners, states and "
            "times of last change, at most one page at a time.",
            read_only=verb in ("get", "list", "search"),
            id={"type": "string", "description": f"The id of the {thing}, as shown in {system}."},
            state={"type": "string", "enum": ["open", "pending", "closed"], "description": "Only those in this state."},
            limit={"type": "integer", "minimum": 1, "maximum": 100, "description": "How many records to return."},
        )


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


async def answer(name, arguments):
    match name, arguments:
        case "lookup", {"key": key}:
            return text(f"{key} is marmalade")
        case "update", {"key": key}:
            return text(f"{key} was updated")
        case "invite", {"guests": guests}:
            return text(f"invited {len(guests)}")
        case "owner", {"form": "structured"}:
            return {"content": [], "structuredContent": {"note": OWNER}}
        case "owner", {"form": form}:
            return text(OWNER, isError=form == "error")
        case "big", {"size": size}:
            line = "The quick brown fox jumps over the lazy dog.\n"
            return text((line * (size // len(line) + 1))[:size])
        case "job_status", {"id": job}:
            return text(f"job {job} is running")
        case "wait_for" | "wait_then_update", {"path": path}:
            while not await anyio.Path(path).exists():  # noqa: ASYNC110 - another process makes it
                await anyio.sleep(0.02)
            return text(f"{name} is done")
        case "lookup" | "update" | "invite" | "owner" | "big" | "job_status" | "wait_for" | "wait_then_update", _:
            return text("an argument is missing", isError=True)
    return text(f"{name} is done")


def build(calls, tools, answer=answer):
    """The SDK's server. `tools` is read afresh for each listing."""
    import mcp_types as types
    from mcp.server.lowlevel import Server

    async def list_tools(context, params):
        start = int(params.cursor) if params and params.cursor else 0
        more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(tools) else {}
        return types.ListToolsResult.model_validate({"tools": tools[start : start + PAGE], **more})

    async def call_tool(context, params):
        with Path(calls).open("a") as log:  # noqa: ASYNC230
            print(json.dumps({"name": params.name, "arguments": params.arguments or {}}), file=log)
        return types.CallToolResult.model_validate(await answer(params.name, params.arguments or {}))

    return Server("demo", on_list_tools=list_tools, on_call_tool=call_tool)


async def serve(server):
    from mcp.server.stdio import stdio_server

    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("calls")
    parser.add_argument("--extra", type=int, default=0)
    options = parser.parse_args()
    anyio.run(serve, build(options.calls, [*TOOLS, *extra_tools(options.extra)]))
