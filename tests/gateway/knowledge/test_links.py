"""Every name here resolves to this test's own server on loopback. Other ranges are only judged, never fetched."""

import gzip
import socket
from ipaddress import ip_address

import anyio
import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from gateway.knowledge.links import LinkError, fetch, is_public
from gateway.knowledge.settings import LinkSettings
from tests.platforms.loopback import LoopbackServer

LISTED = LinkSettings(private_hosts=["Wiki.test"], max_megabytes=1)


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


class Site(LoopbackServer):
    def __init__(self):
        self.asked = []

    def routes(self):
        return [web.get("/{page}", self._serve)]

    def at(self, host, page):
        return f"{self.url.replace('127.0.0.1', host)}/{page}"

    async def _serve(self, request):
        self.asked.append(page := request.match_info["page"])
        match page:
            case "go":
                return web.Response(status=302, headers={"Location": request.query["to"]})
            case "loop":
                return web.Response(status=302, headers={"Location": "/loop"})
            case "bomb":
                return web.Response(body=gzip.compress(bytes(3 * 10**6)), headers={"Content-Encoding": "gzip"})
            case "slow":
                await anyio.sleep_forever()
            case "closed":
                return web.Response(status=403)
        return web.Response(text="the page")


@pytest.fixture(autouse=True)
def _without_the_machines_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
async def site():
    async with Site() as site:
        yield site


def test_only_addresses_of_the_open_internet_are_public():
    refused = """127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16
        224.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
        64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1"""
    assert [each for each in refused.split() if is_public(ip_address(each))] == []
    assert all(is_public(ip_address(each)) for each in ("8.8.8.8", "2606:4700::1111", "64:ff9b::8.8.8.8"))


@pytest.mark.parametrize("host", ["public.test", "127.0.0.1", "wiki.test.public.test", "wiki.test@public.test"])
async def test_a_private_address_is_refused_before_connecting_and_after_a_redirect(site, host):
    with pytest.raises(LinkError, match="private address"):
        await fetch(site.at(host, "secret"), LISTED, ToLoopback())
    with pytest.raises(LinkError, match="private address"):
        await fetch(site.at("wiki.test", f"go?to={site.at(host, 'secret')}"), LISTED, ToLoopback())
    assert site.asked == ["go"]


async def test_a_listed_host_is_read_through_its_redirects(site):
    page = await fetch(site.at("wiki.test", "go?to=/page"), LISTED, ToLoopback())
    assert (page.content, page.url.path, page.media_type) == (b"the page", "/page", "text/plain")


@pytest.mark.parametrize(
    ("page", "settings", "why"),
    [
        ("loop", {}, "too often"),
        ("bomb", {}, "larger than 1 MB"),
        ("slow", {"timeout_seconds": 0.2}, "longer than 0.2 seconds"),
        ("closed", {}, "sign-in"),
        ("go?to=file:///nothing", {}, "only http and https"),
        ("go?to=http://[", {}, "not a valid address"),
        ("go?to={other}", {"domains": frozenset({"docs.test"})}, r"\[links\] domains"),
    ],
)
async def test_what_cannot_be_read_is_refused_with_its_cause(site, page, settings, why):
    link = site.at("wiki.test", page.format(other=site.at("notdocs.test", "page")))
    with pytest.raises(LinkError, match=why):
        await fetch(link, LISTED.model_copy(update=settings), ToLoopback())


def test_hosts_are_taken_as_people_write_them():
    written = ["https://Docs.Example.com/start", "*.example.org", "wiki.internal:8080", "bücher.example.", "::1"]
    hosts = {"docs.example.com", "example.org", "wiki.internal", "xn--bcher-kva.example", "::1"}
    assert LinkSettings(domains=written).domains == hosts
