"""The proxy that the environment names. aiohttp's `trust_env` would also read .netrc, in a thread, for each request."""

from urllib.request import getproxies, proxy_bypass

from yarl import URL


def proxy_for(url: str | URL) -> str | None:
    """`HTTPS_PROXY` or `HTTP_PROXY`, by the URL's scheme, unless `NO_PROXY` covers its host."""
    target = URL(url)
    proxy = getproxies().get("https" if target.scheme in ("https", "wss") else "http")
    if not proxy or proxy_bypass(target.host_port_subcomponent or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
