"""Keeps other sites from using a person's browser against us: the Host and Origin checks, and the response headers."""

from collections.abc import Sequence
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.web.refusal import RefusalError
from gateway.web.settings import HttpSettings, host_of

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
}
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


class Guard:
    """Leaves in `request.state.base_url` the URL by which the caller reaches us. Outsiders get only `public`."""

    def __init__(self, app: ASGIApp, settings: HttpSettings, public: Sequence[BaseRoute] = ()) -> None:
        self._app = app
        self._settings = settings
        self._public_routes = public
        self._public_url = str(settings.public_url or "").rstrip("/")
        self._public = urlsplit(self._public_url)
        hosts = {host_of(each).lower() for each in (settings.listen, settings.public_listen) if each}
        self._own_names = {"localhost", "127.0.0.1", "::1", *hosts}
        self._on_every_address = hosts & {"0.0.0.0", "::"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        self._check(Request(scope))
        await self._app(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        if not self._is_ours(host):
            fix = "Use its listen address, or set [http] public_url to the address that you use."
            raise RefusalError(421, "Gatehouse does not answer to this host name.", fix)
        # By the port too: another program on this machine is another site.
        if origin is not None and origin.lower() not in (f"http://{host}", "{}://{}".format(*self._public)):
            fix = "Use Gatehouse's own page. Behind a proxy, set [http] public_url."
            raise RefusalError(403, "The request comes from another site.", fix)
        public_socket = getattr(request.state, "public_socket", False)
        by_public_name = urlsplit(f"//{host}").hostname in {self._public.hostname} - self._own_names
        proxied = by_public_name or any(name in request.headers for name in PROXY_HEADERS)
        outsider = public_socket or (proxied and not self._settings.remote_admin)
        if outsider and all(each.matches(request.scope)[0] is Match.NONE for each in self._public_routes):
            fix = (
                "Admins use [http] listen, directly or through a tunnel. Through a proxy it takes remote_admin = true."
            )
            raise RefusalError(404, "That is not served at this address.", fix)
        from_outside = self._public_url and (public_socket or proxied or host == self._public.netloc)
        request.state.base_url = self._public_url if from_outside else f"http://{host}"

    def _is_ours(self, host: str) -> bool:
        """Any port will do, for tunnels and containers. Rebinding DNS takes a name, so an address is no risk."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            known = name in self._own_names or name == self._public.hostname
            return known or bool(self._on_every_address and ip_address(name))
        except ValueError:
            return False
