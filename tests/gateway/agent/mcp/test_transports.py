import anyio
import pytest
from starlette.responses import RedirectResponse, Response

from gateway.agent.tools.tool import ToolResult
from tests.platforms.loopback import until
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import TOOLS, extra_tools, logged, tool

every_transport = pytest.mark.parametrize("transport", ["http", "sse", "ws"])


def names(calls):
    return [call["name"] for call in logged(calls)]


@every_transport
async def test_tools_are_paged_and_called_with_the_headers(pool, calls, transport):
    async with (
        RemoteServer(transport, calls, [*TOOLS, *extra_tools(250)]) as server,
        pool(notes=server.settings(headers={"Authorization": "Bearer sesame"})) as servers,
    ):
        assert servers.problems() == {}
        assert len(servers.tools()) == len(TOOLS) + 250
        assert await servers.call("notes__lookup", key="jam") == ToolResult("jam is marmalade")
        assert len((await servers.call("notes__big", size=3_000_000)).text) == 3_000_000
    assert {headers["authorization"] for headers in server.headers} == {"Bearer sesame"}


@every_transport
async def test_a_change_of_the_list_is_followed(pool, calls, transport, eventually):
    async with RemoteServer(transport, calls) as server, pool(notes=server.settings()) as servers:
        before = servers.tools()
        server.tools[:] = [tool("newer")]
        await server.notify("notifications/tools/list_changed")
        await eventually(lambda: servers.tools() is not before)
        assert list(servers.named()) == ["mcp__notes__newer"]


@every_transport
async def test_only_the_call_that_hangs_fails_and_it_is_not_sent_again(pool, calls, transport, tmp_path):
    async with RemoteServer(transport, calls) as server, pool(notes=server.settings(timeout_seconds=1)) as servers:
        hung = await servers.call("notes__wait_then_update", path=str(tmp_path / "never"))
        assert hung.failed
        assert "did not answer within 1 seconds. The outcome is unknown" in hung.text
        assert not (await servers.call("notes__lookup", key="jam")).failed
        await until(lambda: "notifications/cancelled" in dict(server.notified))
    assert names(calls) == ["wait_then_update", "lookup"]


@every_transport
async def test_a_call_succeeds_once_the_server_is_back(pool, calls, transport):
    async with RemoteServer(transport, calls) as server, pool(notes=server.settings()) as servers:
        before = servers.tools()
        await server.stop()
        await server.start()
        assert await servers.call("notes__update", key="jam") == ToolResult("jam was updated")
        assert servers.tools() is before
        assert servers.problems() == {}
    assert names(calls) == ["update"]


async def test_calls_that_meet_a_forgotten_session_together_all_succeed(pool, calls):
    results = []

    async def update(key):
        results.append(await servers.call("notes__update", key=key))

    async with RemoteServer("http", calls) as server, pool(notes=server.settings()) as servers:
        await server.stop()
        await server.start()
        async with anyio.create_task_group() as tasks:
            for key in "abcd":
                tasks.start_soon(update, key)
    assert [result.failed for result in results] == [False] * 4
    assert names(calls) == ["update"] * 4


@every_transport
async def test_a_server_that_dies_in_a_call_costs_only_its_own(pool, calls, transport, tmp_path, eventually):
    async def die():
        await until(lambda: logged(calls))
        await server.stop()

    async with (
        RemoteServer(transport, calls) as server,
        RemoteServer("http", tmp_path / "other") as other,
        pool(notes=server.settings(), other=other.settings()) as servers,
        anyio.create_task_group() as tasks,
    ):
        before = servers.tools()
        tasks.start_soon(die)
        assert "outcome is unknown" in (await servers.call("notes__wait_then_update", path=str(tmp_path / "no"))).text
        await eventually(servers.problems)
        assert list(servers.problems()) == ["notes"]
        assert (await servers.call("notes__update", key="jam")).text.endswith("The call was not made.")
        assert not (await servers.call("other__update", key="jam")).failed
        assert servers.tools() is before
        await server.start()
        assert not (await servers.call("notes__lookup", key="jam")).failed
    assert names(calls) == ["wait_then_update", "lookup"]


@pytest.mark.parametrize(
    ("transport", "json_response"), [("http", True), ("http", False), ("sse", False), ("ws", False)]
)
async def test_a_message_past_the_limit_fails_its_call_only(pool, calls, transport, json_response):
    async with (
        RemoteServer(transport, calls, json_response=json_response) as server,
        pool(notes=server.settings()) as servers,
    ):
        result = await servers.call("notes__big", size=16_100_000)
        assert result.failed
        assert "larger than the limit of 16 MB. The outcome is unknown" in result.text
        assert not (await servers.call("notes__lookup", key="jam")).failed


@pytest.mark.parametrize(("status", "ending"), [(504, "before you repeat it."), (429, "The call was not made.")])
async def test_a_status_says_whether_the_call_may_have_run(pool, calls, status, ending):
    async def refuse(scope, receive):
        return Response("private words", status)

    async with RemoteServer("http", calls) as server, pool(notes=server.settings()) as servers:
        server.intercept = refuse
        result = await servers.call("notes__update", key="jam")
    assert f"HTTP status {status}" in result.text
    assert result.text.endswith(ending)


@every_transport
async def test_a_refused_token_is_a_problem_that_shows_no_secret(pool, calls, transport, caplog):
    async with RemoteServer(transport, calls) as server:

        async def refuse(scope, receive):
            return Response("bad token sesame", 401)

        server.intercept = refuse
        settings = server.settings(headers={"Authorization": "Bearer sesame"})
        async with pool(notes=settings | {"url": settings["url"] + "?key=sesame"}) as servers:
            assert servers.problems() == {"notes": "it answered with HTTP status 401: check its headers"}
    ours = [record.getMessage() for record in caplog.records if record.name.startswith("gateway")]
    assert ours == ["MCP server notes: it answered with HTTP status 401: check its headers"]


@every_transport
async def test_headers_do_not_follow_a_redirect_to_another_server(pool, calls, transport):
    async with RemoteServer(transport, calls) as server, RemoteServer(transport, calls) as elsewhere:

        async def redirect(scope, receive):
            return RedirectResponse(elsewhere.settings()["url"].replace("ws:", "http:"))

        server.intercept = redirect
        async with pool(notes=server.settings(headers={"X-Api-Key": "sesame"})) as servers:
            assert "url" in servers.problems()["notes"]
    assert elsewhere.headers == []


async def test_a_server_that_was_down_at_the_start_joins_later(pool, calls, eventually):
    async with RemoteServer("http", calls) as server:
        await server.stop()
        async with pool(notes=server.settings()) as servers:
            assert "out of reach" in servers.problems()["notes"]
            assert servers.tools() == ()
            await server.start()
            await eventually(servers.tools)
            assert servers.problems() == {}


@pytest.mark.parametrize(("code", "status"), [(-32022, 400), (-32601, 404), (-32602, 400), (-32000, 200)])
async def test_a_server_of_only_the_newest_revision_is_reached(pool, calls, code, status):
    async def no_handshake(scope, receive):
        if b"mcp-protocol-version" not in dict(scope["headers"]):
            error = f'{{"code": {code}, "message": "no"}}'
            return Response(f'{{"jsonrpc": "2.0", "id": 1, "error": {error}}}', status, media_type="application/json")
        return None

    async with RemoteServer("http", calls) as server:
        server.intercept = no_handshake
        async with pool(notes=server.settings()) as servers:
            assert await servers.call("notes__lookup", key="jam") == ToolResult("jam is marmalade")
    assert server.headers[-1]["mcp-protocol-version"] == "2026-07-28"
