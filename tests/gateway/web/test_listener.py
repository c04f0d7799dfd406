import asyncio

import anyio
import pytest

from gateway.web import server
from tests.gateway.world import ADMIN_TOKEN


async def connect(world, sending=""):
    reader, writer = await asyncio.open_connection(*world.listen.split(":"))
    writer.write(sending.encode())
    return reader, writer


async def rest_of(connection):
    """Returns once the listener has closed the connection."""
    reader, writer = connection
    try:
        with anyio.fail_after(10):
            return await reader.read()
    except ConnectionResetError:
        return b""
    finally:
        writer.close()


def head(line, *headers):
    return "\r\n".join(
        [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {ADMIN_TOKEN}", *headers, "\r\n"]
    )


async def test_stopping_closes_idle_connections_and_open_streams(world):
    async with world.running():
        idle = await connect(world)
        stream = await connect(world, head("GET /web/events"))
        await stream[0].readuntil(b'"order": []')
    assert await rest_of(idle) == b""
    await rest_of(stream)
    async with world.running(), world.http.get("/readyz", headers={"Host": "any.example"}) as response:
        assert response.status == 200


@pytest.mark.parametrize("path", ["/web/messages", "/webhooks/line"])
async def test_a_large_body_is_refused_before_it_ends(world, path):
    await world.add("line")
    async with world.running():
        declared = await connect(world, head(f"POST {path}", "Content-Length: 2000001"))
        endless = await connect(world, head(f"POST {path}", "Transfer-Encoding: chunked") + "fffffff\r\n" + "x" * 2**21)
        for reader, writer in (declared, endless):
            with anyio.fail_after(10):
                assert b" 413 " in await reader.readline()
            writer.close()


async def test_requests_that_never_end_are_cut_off(world, monkeypatch):
    monkeypatch.setattr(server, "HEAD_SECONDS", 0.2)
    monkeypatch.setattr(server, "BODY_SECONDS", 0.2)
    async with world.running():
        starts = ("", "GET / HTTP/1.1\r\nHost:", head("POST /web/messages", "Content-Length: 9") + "half")
        for connection in [await connect(world, each) for each in starts]:
            assert await rest_of(connection) == b""
        assert not world.records()


async def test_silent_connections_make_room_for_a_request(world, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 2)
    async with world.running():
        oldest = await connect(world)
        newer = await connect(world)
        async with world.http.get("/healthz") as response:
            assert response.status == 200
        assert await rest_of(oldest) == b""
        newer[1].close()
