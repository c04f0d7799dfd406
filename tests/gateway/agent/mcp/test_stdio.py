import json
import os
import subprocess
import sys

import anyio
import pytest

from gateway.agent.tools.tool import ToolResult
from tests.platforms import mcp_server
from tests.platforms.mcp_npm import npm_server  # noqa: F401

# What the SDK's server would not do: it breaks the rules, exits in a call, and ignores a request to stop.
UNRULY = r"""
import json, os, signal, sys, time
print("installing packages...", flush=True)
print("a secret on stderr", file=sys.stderr, flush=True)
ODD = [{"name": "run", "inputSchema": None, "annotations": 7}, {"description": "no name"}, "no tool"]
for line in sys.stdin:
    request = json.loads(line)
    params, reply = request.get("params", {}), None
    if request["method"] == "initialize":
        capabilities = {"tools": {}, "experimental": json.loads(os.environ.get("EXPERIMENTAL", "{}"))}
        info = {"name": "unruly", "version": "1"}
        reply = {"result": {"protocolVersion": "2024-11-05", "capabilities": capabilities, "serverInfo": info}}
    elif request["method"] == "tools/list":
        reply = {"result": {"tools": ODD}}
    elif request["method"] == "tools/call":
        told = {"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ), "got": params["arguments"]}
        reply = params["arguments"].get("reply") or {"result": {"structuredContent": told}}
        if params["arguments"].get("exit"):
            sys.exit(3)
        if params["arguments"].get("hang"):
            time.sleep(600)
        if params["arguments"].get("flood"):
            print("x" * 17_000_000, end="", flush=True)
        if params["arguments"].get("cut"):
            reply = {"result": {"content": [{"type": "text", "text": "half \ud83d"}]}}
    if reply:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), end="\r\n", flush=True)
if os.environ.get("STUBBORN"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)
"""


def unruly(**keys):
    return {"command": sys.executable, "args": ["-c", UNRULY], **keys}


async def told(servers, **arguments):
    return json.loads((await servers.call("odd__run", **arguments)).text)


async def test_the_sdks_server_over_stdio(pool, calls):
    async with pool(demo=mcp_server.settings(calls, extra=300)) as servers:
        assert len(servers.tools()) == len(mcp_server.TOOLS) + 300
        lookup = servers.named()["mcp__demo__lookup"]
        assert (lookup.source, lookup.read_only) == ("mcp:demo", True)
        assert not servers.named()["mcp__demo__update"].read_only
        for form in ("text", "structured", "error"):
            result = await servers.call("demo__owner", form=form)
            assert (result.text.count(mcp_server.OWNER), result.failed) == (1, form == "error")
    assert mcp_server.logged(calls)[0] == {"name": "owner", "arguments": {"form": "text"}}


async def test_a_child_gets_only_its_own_environment_and_folder(pool, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-1")
    (tmp_path / "sub").mkdir()
    async with pool(odd=unruly(env={"GIVEN": 1}, cwd="sub")) as servers:
        child = await told(servers)
    assert child["env"]["GIVEN"] == "1"
    set_by_python = {"LC_CTYPE", "__CF_USER_TEXT_ENCODING"}
    assert set(child["env"]) - set_by_python <= {"GIVEN", "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}
    assert child["cwd"] == str((tmp_path / "sub").resolve())
    assert "secret" not in capfd.readouterr().err


async def test_a_child_that_exits_is_started_again(pool):
    async with pool(odd=unruly()) as servers:
        before, first = servers.tools(), await told(servers)
        lost = await servers.call("odd__run", exit=True)
        assert lost.failed
        assert "exited with status 3" in lost.text
        assert "outcome is unknown" in lost.text
        assert (await told(servers))["pid"] != first["pid"]
        assert servers.tools() is before


async def test_a_child_that_stays_stuck_after_a_timeout_is_replaced(pool, monkeypatch, eventually):
    monkeypatch.setattr("gateway.agent.mcp.connection.LIST_SECONDS", 0.1)
    async with pool(odd=unruly(timeout_seconds=1)) as servers:
        first = await told(servers)
        assert "outcome is unknown" in (await servers.call("odd__run", hang=True)).text
        await eventually(servers.problems)
        await eventually(lambda: not servers.problems())
        assert (await told(servers))["pid"] != first["pid"]


async def test_a_line_without_end_is_not_held(pool):
    async with pool(odd=unruly()) as servers:
        assert "larger than the limit of 16 MB" in (await servers.call("odd__run", flood=True)).text


async def test_errors_silence_and_broken_text_are_results(pool):
    async with pool(odd=unruly()) as servers:
        for code in (-32602, -32000):
            error = {"error": {"code": code, "message": "no such page"}}
            assert await servers.call("odd__run", reply=error) == ToolResult("no such page", failed=True)
        assert "no output" in (await servers.call("odd__run", reply={"result": {"content": []}})).text
        assert await servers.call("odd__run", cut=True) == ToolResult("half ?")
        assert (await told(servers, word="half \ud83d"))["got"] == {"word": "half ?"}


async def test_a_child_that_will_not_stop_is_killed(pool):
    async with pool(odd=unruly(env={"STUBBORN": "1"})) as servers:
        child = await told(servers)
    with pytest.raises(ProcessLookupError):
        os.kill(child["pid"], 0)


async def test_a_channel_may_opt_out_of_the_relay_with_false(pool):
    declared = json.dumps({"claude/channel": {}, "claude/channel/permission": False})
    async with pool(odd=unruly(env={"EXPERIMENTAL": declared})) as servers:
        assert servers.channel("odd")


async def test_servers_that_cannot_start_are_problems(pool):
    async with pool(
        absent={"command": "npx-that-is-not-there -y server"},
        failing={"command": sys.executable, "args": ["-c", "raise SystemExit(7)"]},
        off={"command": "unused", "enabled": False},
        odd=unruly(),
    ) as servers:
        assert list(servers.problems()) == ["absent", "failing"]
        assert "No such file" in servers.problems()["absent"]
        assert "status 7" in servers.problems()["failing"]
        assert list(servers.named()) == ["mcp__odd__run"]


async def test_a_server_that_never_answers_does_not_hold_up_the_start(pool, monkeypatch):
    monkeypatch.setattr("gateway.agent.mcp.servers.SETTLE_SECONDS", 0.2)
    async with pool(mute={"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]}) as servers:
        assert servers.problems() == {"mute": "it is still starting"}


def test_the_sdk_is_not_imported_without_a_server():
    script = """
import sys, anyio
from gateway.agent.mcp.servers import McpServers
from gateway.agent.mcp.servers import McpSettings
async def main():
    servers = McpServers(McpSettings(), folder=None, store=None)
    with anyio.move_on_after(0.01):
        await servers.run()
    await servers.settled()
anyio.run(main)
sys.exit("mcp" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_the_reference_filesystem_server(pool, npm_server, tmp_path):  # noqa: F811
    docs = tmp_path / "docs"
    docs.mkdir()
    async with pool(files=npm_server("filesystem", "docs")) as servers:
        tools = servers.named()
        assert tools["mcp__files__read_text_file"].read_only
        assert not tools["mcp__files__write_file"].read_only
        assert not (await servers.call("files__write_file", path=str(docs / "a.txt"), content="héllo")).failed
        assert await servers.call("files__read_text_file", path=str(docs / "a.txt")) == ToolResult("héllo")
        assert (await servers.call("files__read_text_file", path=str(docs / "absent.txt"))).failed
        (docs / "a.png").write_bytes(bytes(3000))
        picture = await servers.call("files__read_media_file", path=str(docs / "a.png"))
        assert (picture.text, [each.content for each in picture.files]) == ("[image/png, 3,000 bytes]", [bytes(3000)])
    assert await anyio.Path(docs / "a.txt").read_text() == "héllo"


async def test_the_reference_server_of_everything(pool, npm_server):  # noqa: F811
    async with pool(all=npm_server("everything")) as servers:
        assert await servers.call("all__echo", message="hi") == ToolResult("Echo: hi")
        assert "image/png" in (await servers.call("all__get-tiny-image")).text
        weather = await servers.call("all__get-structured-content", location="Chicago")
        assert "temperature" in json.loads(weather.text)
        assert "[link to a resource: " in (await servers.call("all__get-resource-links", count=2)).text
        assert (await servers.call("all__get-sum", a="one")).failed
        assert servers.instructions() == ""
