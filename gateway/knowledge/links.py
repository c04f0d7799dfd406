"""Fetches a link for the model, from public addresses only.

The address is checked as each socket is made, so neither a second answer from DNS nor a redirect gets past the check.
A proxy makes that socket for us, so it is given the checked address in place of the host's name.
"""

import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import aiohttp
import anyio
from aiohttp.abc import AbstractResolver
from yarl import URL

from adapters.proxy import proxy_for
from gateway.knowledge.settings import LinkSettings

MAX_REDIRECTS = 5
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Gatehouse)", "Accept": "text/html, */*;q=0.8"}
_REDIRECTS = (301, 302, 303, 307, 308)
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_AZURE_HOST = ip_address("168.63.129.16")  # a public number, which leads to the machine's own host there
_NOT_RESOLVED = (
    "its host was not found. If only the proxy can look up names, an admin can set [links] proxy_checks_addresses"
)
_certificates = cache(ssl.create_default_context)


class LinkError(Exception):
    """The message is a clause that says why the link was not read."""


@dataclass(frozen=True)
class Fetched:
    url: URL
    """After redirects."""
    content: bytes = field(repr=False)
    media_type: str
    charset: str | None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address != _AZURE_HOST
    if address in _NAT64:
        return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
    if embedded := address.ipv4_mapped or address.sixtofour:
        return is_public(embedded)
    return address in _GLOBAL_UNICAST and address.is_global


async def fetch(link: str, settings: LinkSettings, resolver: AbstractResolver | None = None) -> Fetched:
    """Sends no cookie. Raises `LinkError`."""
    try:
        url = URL(link if "://" in link else f"https://{link}")
        with anyio.fail_after(settings.timeout_seconds):
            for _ in range(MAX_REDIRECTS + 1):
                answer = await _get(url, settings, resolver)
                if isinstance(answer, Fetched):
                    return answer
                url = answer
    except TimeoutError:
        raise LinkError(f"it took longer than {settings.timeout_seconds:g} seconds") from None
    except aiohttp.ClientHttpProxyError as error:
        raise LinkError(f"the proxy refused it (status {error.status})") from None
    except aiohttp.ClientProxyConnectionError:
        raise LinkError("the proxy cannot be reached") from None
    except aiohttp.ClientConnectorDNSError:
        raise LinkError("its host was not found") from None
    except aiohttp.ClientSSLError:
        raise LinkError("its host's certificate is not valid") from None
    except ValueError:
        raise LinkError("it is not a valid address") from None
    except aiohttp.ClientError as error:
        raise LinkError(f"its host did not answer properly ({type(error).__name__})") from None
    raise LinkError("it was redirected too often")


async def _get(url: URL, settings: LinkSettings, resolver: AbstractResolver | None) -> Fetched | URL:
    """One request. A URL is where it redirects to."""
    may_be_private = _permitted_host(url, settings) in settings.private_hosts
    proxy = None if may_be_private else proxy_for(url)
    target = await _for_the_proxy(url, settings, resolver) if proxy else url

    def make_socket(peer: Any) -> socket.socket:
        family, kind, protocol, _, (address, *_) = peer
        if not (may_be_private or proxy):
            _check_public(address)
        return socket.socket(family, kind, protocol)

    certificates = await anyio.to_thread.run_sync(_certificates)
    # Addresses are tried one by one, so that a refusal is raised here and not within a race of connections.
    connector = aiohttp.TCPConnector(
        resolver=resolver, socket_factory=make_socket, happy_eyeballs_delay=None, ssl=certificates
    )
    timeout = aiohttp.ClientTimeout(sock_connect=settings.timeout_seconds / 3)
    async with (
        aiohttp.ClientSession(connector=connector, headers=HEADERS, timeout=timeout) as session,
        session.get(
            target,
            allow_redirects=False,
            proxy=proxy,
            headers={"Host": url.host_port_subcomponent or ""},
            server_hostname=(url.raw_host or "").rstrip(".") if target.scheme == "https" else None,
        ) as response,
    ):
        if response.status in _REDIRECTS and (location := response.headers.get("Location")):
            return url.join(URL(location))
        if response.status in (401, 403):
            raise LinkError(f"the site wants a sign-in, or admits no bots (status {response.status})")
        if not 200 <= response.status < 300:
            raise LinkError(f"the site answered with status {response.status}")
        content = await _read(response, settings.max_megabytes)
        return Fetched(url, content, response.content_type, response.charset)


async def _for_the_proxy(url: URL, settings: LinkSettings, resolver: AbstractResolver | None) -> URL:
    """What to ask the proxy for, once every address that the host has here is known to be public."""
    try:
        addresses = await _addresses_of(url.raw_host or "", resolver)
    except OSError:
        if settings.proxy_checks_addresses:
            return url
        raise LinkError(_NOT_RESOLVED) from None
    for address in addresses:
        _check_public(address)
    if settings.proxy_checks_addresses:
        return url
    # Outside a tunnel a proxy replaces the Host header with the address, and the site would serve another page.
    if url.scheme == "http" and url.is_default_port():
        url = url.with_port(None).with_scheme("https")
    return url.with_host(min(addresses, key=lambda each: ip_address(each).version))


async def _addresses_of(host: str, resolver: AbstractResolver | None) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(host))]
    found = await (resolver or aiohttp.ThreadedResolver()).resolve(host, family=socket.AF_UNSPEC)
    return [each["host"] for each in found]


def _check_public(address: str) -> None:
    if not is_public(ip_address(address)):
        raise LinkError("it leads to a private address. An admin can list the host in [links] private_hosts")


def _permitted_host(url: URL, settings: LinkSettings) -> str:
    host = (url.raw_host or "").rstrip(".")
    if url.scheme not in ("http", "https") or not host:
        raise LinkError("only http and https links can be read")
    listed = any(host == domain or host.endswith(f".{domain}") for domain in settings.domains)
    if settings.domains and not (listed or host in settings.private_hosts):
        raise LinkError("its host is not among those that an admin has listed in [links] domains")
    return host


async def _read(response: aiohttp.ClientResponse, megabytes: int) -> bytes:
    """Counts the bytes after decompression."""
    content = bytearray()
    async for chunk in response.content.iter_chunked(1 << 16):
        content += chunk
        if max(len(content), response.content_length or 0) > megabytes * 10**6:
            raise LinkError(f"it is larger than {megabytes} MB")
    return bytes(content)
