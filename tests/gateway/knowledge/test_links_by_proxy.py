"""The proxy here forwards nothing: it answers by itself. One loopback address stands in for a public one."""

import socket
import ssl

import anyio
import pytest
from aiohttp.abc import AbstractResolver
from anyio.abc import SocketAttribute
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.tls import TLSStream

from gateway.knowledge import links
from gateway.knowledge.links import LinkError, fetch
from gateway.knowledge.settings import LinkSettings

PUBLIC = "127.0.0.2"
ADDRESSES = {"news.test": [PUBLIC], "inside.test": ["127.0.0.1"], "both.test": [PUBLIC, "127.0.0.1"]}
TRUSTING = LinkSettings(proxy_checks_addresses=True)


class Names(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        if host not in ADDRESSES:
            raise socket.gaierror
        return [{"host": each} for each in ADDRESSES[host]]

    async def close(self):
        pass


class Proxy:
    def __init__(self):
        self.asked = []
        self.tls_names = []
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.sni_callback = lambda _, name, __: self.tls_names.append(name)

    async def serve(self, stream):
        async with stream:
            head = (await BufferedByteReceiveStream(stream).receive_until(b"\r\n\r\n", 10_000)).decode()
            method, target, _ = head.split(maxsplit=2)
            self.asked.append(target)
            if method == "CONNECT":
                await stream.send(b"HTTP/1.1 200 OK\r\n\r\n")
                with pytest.raises(ssl.SSLError):  # it has no certificate
                    await TLSStream.wrap(stream, ssl_context=self._tls, server_side=True)
            elif "?to=" in target:
                location = target.partition("?to=")[2]
                await stream.send(f"HTTP/1.1 302 Found\r\nContent-Length: 0\r\nLocation: {location}\r\n\r\n".encode())
            else:
                await stream.send(f"HTTP/1.1 200 OK\r\nContent-Length: {len(head)}\r\n\r\n{head}".encode())


@pytest.fixture
async def proxy(monkeypatch):
    proxy = Proxy()
    monkeypatch.setattr(links, "is_public", lambda address: str(address) == PUBLIC)
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener, anyio.create_task_group() as tasks:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{listener.extra(SocketAttribute.local_port)}")
        monkeypatch.setenv("no_proxy", "elsewhere.test")
        tasks.start_soon(listener.serve, proxy.serve)
        yield proxy
        tasks.cancel_scope.cancel()


async def test_the_proxy_is_given_the_checked_address_and_the_site_its_name(proxy):
    page = await fetch("http://news.test:8080/today", LinkSettings(), Names())
    assert (str(page.url), b"Host: news.test:8080" in page.content) == ("http://news.test:8080/today", True)
    for link in ("https://news.test/today", "http://news.test/today"):
        with pytest.raises(LinkError):
            await fetch(link, LinkSettings(), Names())
    assert proxy.asked == [f"http://{PUBLIC}:8080/today", f"{PUBLIC}:443", f"{PUBLIC}:443"]
    assert proxy.tls_names == ["news.test", "news.test"]


@pytest.mark.parametrize("settings", [LinkSettings(), TRUSTING])
async def test_a_private_address_never_reaches_the_proxy(proxy, settings):
    for host in ("inside.test", "both.test", "127.0.0.1"):
        for link in (f"https://{host}/", f"http://news.test:8080/?to=http://{host}/"):
            with pytest.raises(LinkError, match="private address"):
                await fetch(link, settings, Names())
    assert ["?to=" in each for each in proxy.asked] == [True] * 3


async def test_a_name_that_is_unknown_here_goes_only_to_a_proxy_that_checks_addresses(proxy):
    with pytest.raises(LinkError, match="proxy_checks_addresses"):
        await fetch("http://far.test/", LinkSettings(), Names())
    await fetch("http://far.test/", TRUSTING, Names())
    assert proxy.asked == ["http://far.test/"]
