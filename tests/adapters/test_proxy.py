import asyncio
from contextlib import asynccontextmanager, suppress

import anyio
import pytest
from yarl import URL

from adapters.proxy import proxy_for
from tests.adapters.contract import FAKES, UPLOADS, attachment_of, send
from tests.adapters.harness import running


@pytest.fixture
def environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return monkeypatch


def test_the_proxy_goes_by_scheme_and_no_proxy(environment):
    environment.setenv("HTTPS_PROXY", "proxy.example:3128")
    environment.setenv("NO_PROXY", ".inside.example")
    urls = ["https://chat.example/a", "wss://chat.example/", "http://chat.example/", "https://bot.inside.example/"]
    assert [proxy_for(each) for each in urls] == ["http://proxy.example:3128"] * 2 + [None] * 2


@asynccontextmanager
async def relay_to(platform):
    """A proxy that leads only to the fake. Yields its URL and all that clients have sent through it."""
    sent = bytearray()
    writers = []

    async def copy(reader, writer, record):
        with suppress(OSError):
            while chunk := await reader.read(65536):
                record.extend(chunk)
                writer.write(chunk)
        writer.close()

    async def serve(reader, writer):
        upstream_reader, upstream = await asyncio.open_connection("127.0.0.1", URL(platform.url).port)
        writers.extend([writer, upstream])
        await asyncio.gather(copy(reader, upstream, sent), copy(upstream_reader, writer, bytearray()))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", sent
        for writer in writers:
            writer.close()
        await anyio.wait_all_tasks_blocked()


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("discord", ["/gateway", "/attachments/", "/api/v10/channels/"]),
        ("telegram", ["/bot", "/file/"]),
        ("line", ["/v2/bot/message/reply", "/v2/bot/info"]),
        ("sms", ["/2010-04-01/", "/cdn/"]),
    ],
)
async def test_calls_sockets_and_downloads_go_through_the_proxy(environment, name, paths):
    async with FAKES[name]() as platform, relay_to(platform) as (proxy, sent):
        environment.setenv("HTTP_PROXY", proxy)
        async with running(platform) as host:
            await host.adapter.download(await attachment_of(platform, host, UPLOADS["file"]), 100)
            await send(host, host.messages[0], "through the proxy")

    assert [post.text for post in platform.posts] == ["through the proxy"]
    address = platform.url.removeprefix("http://")
    assert [path for path in paths if f"://{address}{path}".encode() not in sent] == []
