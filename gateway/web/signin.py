"""Who an admin is: the holder of a token, of the link that was announced, or of a cookie got with either."""

import hmac
import re
import secrets
from collections.abc import Awaitable, Callable

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from gateway.common.clock import now
from gateway.config.model import Config
from gateway.store.actions import Admin
from gateway.store.database import Store
from gateway.web.admin_token import admin_token
from gateway.web.pages import render
from gateway.web.refusal import RefusalError, read_form
from gateway.web.settings import ADMIN

LINK_SECONDS = 3600
SESSION_SECONDS = 30 * 24 * 3600
MAX_FAILURES = 10
LOCKED_SECONDS = 60
Endpoint = Callable[[Request], Awaitable[Response]]


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def same(given: str, secret: str) -> bool:
    """Compares in constant time."""
    return hmac.compare_digest(given.encode(), secret.encode())


def _console_page(path: str) -> str:
    """Where to go after signing in. Anything but a page of the console could lead off the site."""
    return path if re.fullmatch(r"/admin(/[a-z0-9]+)*/?", path) else ""


class SignIn:
    """Owns the sign-in routes, and the check that other routes are put behind."""

    def __init__(self, config: Config, store: Store) -> None:
        """May read or write the token's file, so call it from a worker thread."""
        named = {name: token.get_secret_value() for name, token in config.http.admins.items()}
        self._tokens = {ADMIN: admin_token(config), **named}
        self._settings = config.http
        self._store = store
        self._keys = store.keys
        # Browsers share cookies between ports, so two daemons on one machine need two names.
        self._cookie = f"gatehouse-{self._keys.digest('cookie').hex()[:8]}"
        self._code = ""
        self._code_expires = 0.0
        self._failures: TTLCache[str, int] = TTLCache(10_000, LOCKED_SECONDS)
        self.routes = [
            Route("/signin", self._show),
            Route("/signin", self._submit, methods=["POST"]),
            Route("/signout", self.required(self._sign_out), methods=["POST"]),
        ]

    def link(self, url: str) -> str:
        """It works once and expires, since what a daemon prints often ends in a log."""
        self._code = secrets.token_urlsafe(16)
        self._code_expires = now().timestamp() + LINK_SECONDS
        return f"{url}/signin?code={self._code}"

    def required(self, endpoint: Endpoint) -> Endpoint:
        """Leaves `admin` and `csrf_token` in `request.state`.

        With a cookie, a request that changes something must also send that token as `X-CSRF-Token`.
        """

        async def checked(request: Request) -> Response:
            reading = request.method in ("GET", "HEAD")
            csrf_token = self._keys.digest("csrf", request.cookies.get(self._cookie, "")).hex()
            if name := self._in_session(request):
                if not (reading or same(request.headers.get("x-csrf-token", ""), csrf_token)):
                    raise RefusalError(403, "This page is out of date.", "Reload it.")
            elif not ((given := bearer(request)) and (name := self._admin_with(request, given))):
                if reading and "text/html" in request.headers.get("accept", ""):
                    then = f"?next={page}" if (page := _console_page(request.url.path)) else ""
                    return RedirectResponse(f"{request.state.base_url}/signin{then}", 303)
                fix = "Sign in, or send an admin's token as a bearer token."
                raise RefusalError(401, "You are not signed in.", fix, {"WWW-Authenticate": "Bearer"})
            request.state.admin = Admin(name, "console")
            request.state.csrf_token = csrf_token
            return await endpoint(request)

        return checked

    async def _show(self, request: Request) -> Response:
        if (code := request.query_params.get("code")) and self._code and same(code, self._code):
            self._code = ""
            if now().timestamp() < self._code_expires:
                return await self._let_in(request, ADMIN, "Signed in with the printed link")
        if self._in_session(request):
            return _redirect_to_next(request)
        return (
            self._form("That link has been used or has expired. Sign in with the token.", 401) if code else self._form()
        )

    async def _submit(self, request: Request) -> Response:
        fields = await read_form(request)
        try:
            name = self._admin_with(request, fields.get("token", "").strip())
        except RefusalError as refusal:
            return self._form(f"{refusal.cause} {refusal.fix}", refusal.status)
        return await self._let_in(request, name, "Signed in") if name else self._form("That is not the token.", 401)

    async def _sign_out(self, request: Request) -> Response:
        await self._store.run(lambda tx: tx.actions.record(request.state.admin, "Signed out"))
        response = Response(status_code=204)
        response.delete_cookie(self._cookie)
        return response

    def _form(self, problem: str = "", status: int = 200) -> Response:
        return HTMLResponse(render("signin.html", problem=problem, settings=self._settings), status)

    def _admin_with(self, request: Request, given: str) -> str:
        """The name of the admin whose token it is, or "". One that an admin chose may be weak, so guesses count."""
        caller = request.client.host if request.client else ""
        if (failures := self._failures.get(caller, 0)) >= MAX_FAILURES:
            raise RefusalError(429, "Too many wrong tokens.", "Wait a minute.", {"Retry-After": str(LOCKED_SECONDS)})
        if not (names := [name for name, token in self._tokens.items() if same(given, token)]):
            self._failures[caller] = failures + 1
        return names[0] if names else ""

    async def _let_in(self, request: Request, name: str, how: str) -> Response:
        await self._store.run(lambda tx: tx.actions.record(Admin(name, "console"), how))
        response = _redirect_to_next(request)
        secure = request.state.base_url.startswith("https:")
        session = self._signed(name, str(int(now().timestamp()) + SESSION_SECONDS))
        response.set_cookie(self._cookie, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    def _in_session(self, request: Request) -> str:
        """The admin's name, or ""."""
        session = request.cookies.get(self._cookie, "")
        expires = session.partition(".")[0]
        name = next((each for each in self._tokens if same(session, self._signed(each, expires))), "")
        return name if name and now().timestamp() < int(expires) else ""

    def _signed(self, name: str, expires: str) -> str:
        """The signature covers the admin's token, so that a new token ends all their sessions."""
        return f"{expires}.{self._keys.digest('session', self._tokens[name], expires).hex()}"


def _redirect_to_next(request: Request) -> Response:
    return RedirectResponse("." + (_console_page(request.query_params.get("next", "")) or "/"), 303)
