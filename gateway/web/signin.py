"""Signing in, with a token, the announced link or an identity provider, and the check that routes are put behind."""

import hmac
import re
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, urlencode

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
from gateway.web.sessions import Caller, Holder, Sessions
from gateway.web.settings import ADMIN, ConsoleRole, includes

if TYPE_CHECKING:
    from gateway.web.oidc import Provider

LINK_SECONDS = 3600
MAX_FAILURES = 10
LOCKED_SECONDS = 60
LONGEST_QUERY = 1000
"""Of the page to return to, which must fit in a cookie while the browser is at an identity provider."""
Endpoint = Callable[[Request], Awaitable[Response]]


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def same(given: str, secret: str) -> bool:
    """Compares in constant time."""
    return hmac.compare_digest(given.encode(), secret.encode())


def _console_page(wanted: str) -> str:
    """Where to go after signing in, with its query. Anything but a page of the console could lead off the site."""
    path, _, given = wanted.partition("?")
    if not re.fullmatch(r"/admin(/[a-z0-9]+)*/?", path):
        return ""
    query = urlencode(parse_qsl(given))
    return f"{path}?{query}" if 0 < len(query) <= LONGEST_QUERY else path


def _query_to_return_to(wanted: str) -> str:
    page = _console_page(wanted)
    return f"?next={quote(page)}" if page else ""


class SignIn:
    """Owns the sign-in routes, and the check that other routes are put behind."""

    def __init__(self, config: Config, store: Store) -> None:
        """May read or write the token's file, so call it from a worker thread."""
        named = {name: token.get_secret_value() for name, token in config.http.admins.items()}
        self._tokens = {ADMIN: admin_token(config), **named}
        self._settings = config.http
        self._store = store
        self._sessions = Sessions(store, self._tokens, config.http.oidc)
        self._code = ""
        self._code_expires = 0.0
        self._failures: TTLCache[str, int] = TTLCache(10_000, LOCKED_SECONDS)
        self.routes = [
            Route("/signin", self._show),
            Route("/signin", self._submit, methods=["POST"]),
            Route("/signout", self._sign_out, methods=["POST"]),
        ]
        if config.http.oidc:
            from gateway.web.oidc import Provider

            provider = Provider(config.http.oidc, store.keys, self._sessions.cookie)
            self.routes += [
                Route("/signin/provider", partial(self._leave_for, provider)),
                Route("/signin/callback", partial(self._come_back_from, provider)),
            ]

    def link(self, url: str) -> str:
        """It works once and expires, since what a daemon prints often ends in a log."""
        self._code = secrets.token_urlsafe(16)
        self._code_expires = now().timestamp() + LINK_SECONDS
        return f"{url}/signin?code={self._code}"

    def required(self, endpoint: Endpoint, role: ConsoleRole = "admin") -> Endpoint:
        """Lets in those who have at least this role.

        It leaves `admin`, `role`, `user_id`, `csrf_token` and `still_signed_in` in `request.state`. With a cookie, a
        request that changes something must also send that token as `X-CSRF-Token`.
        """

        async def checked(request: Request) -> Response:
            reading = request.method in ("GET", "HEAD")
            wants_page = reading and "text/html" in request.headers.get("accept", "")
            csrf_token = self._sessions.csrf_token(request)
            if caller := (in_session := await self._sessions.of(request)):
                if not (reading or same(request.headers.get("x-csrf-token", ""), csrf_token)):
                    raise RefusalError(403, "This page is out of date.", "Reload it.")
            elif (given := bearer(request)) and (name := self._admin_with(request, given)):
                caller = Caller(name, "admin", name)
            elif wants_page:
                then = _query_to_return_to(f"{request.url.path}?{request.url.query}")
                return RedirectResponse(f"{request.state.base_url}/signin{then}", 303)
            else:
                fix = "Sign in, or send an admin's token as a bearer token."
                raise RefusalError(401, "You are not signed in.", fix, {"WWW-Authenticate": "Bearer"})
            if not includes(caller.role, role):
                if wants_page:
                    return RedirectResponse(f"{request.state.base_url}/admin", 303)
                raise RefusalError(403, f"An {caller.role} may not do that.", f"Ask an {role}.")

            async def still_signed_in() -> bool:
                return not in_session or await self._sessions.of(request) is not None

            request.state.admin = Admin(caller.name, "console")
            request.state.role = caller.role
            request.state.user_id = caller.user_id
            request.state.csrf_token = csrf_token
            request.state.still_signed_in = still_signed_in
            return await endpoint(request)

        return checked

    async def _show(self, request: Request) -> Response:
        then = request.query_params.get("next", "")
        if (code := request.query_params.get("code")) and self._code and same(code, self._code):
            self._code = ""
            if now().timestamp() < self._code_expires:
                holder = self._sessions.holder_of_token(ADMIN)
                return await self._let_in(request, holder, "Signed in with the printed link", then)
        if await self._sessions.of(request):
            return _redirect(request, then)
        if code:
            return self._form(request, "That link has been used or has expired. Sign in with the token.", 401)
        return self._form(request)

    async def _submit(self, request: Request) -> Response:
        fields = await read_form(request)
        try:
            name = self._admin_with(request, fields.get("token", "").strip())
        except RefusalError as refusal:
            return self._refused(request, refusal)
        if not name:
            return self._form(request, "That is not the token.", 401)
        holder = self._sessions.holder_of_token(name)
        return await self._let_in(request, holder, "Signed in", request.query_params.get("next", ""))

    async def _leave_for(self, provider: "Provider", request: Request) -> Response:
        try:
            return await provider.leave(request, _console_page(request.query_params.get("next", "")))
        except RefusalError as refusal:
            return self._refused(request, refusal)

    async def _come_back_from(self, provider: "Provider", request: Request) -> Response:
        try:
            holder, then = await provider.come_back(request)
        except RefusalError as refusal:
            return self._refused(request, refusal)
        if caller := self._sessions.caller(holder):
            return await self._let_in(request, holder, f"Signed in at the provider, as an {caller.role}", then)
        refused = Admin(holder.name, "console")
        await self._store.run(lambda tx: tx.actions.record(refused, "Was refused: no role", kind="sign_in"))
        fix = "Ask an admin to add your verified address, or one of your groups, under [http.oidc]."
        return self._form(request, f"{holder.name} has no role here. {fix}", 403)

    async def _sign_out(self, request: Request) -> Response:
        """It takes no CSRF token, so that an outdated page can sign out. The guard has refused other origins."""
        response = Response(status_code=204)
        await self._sessions.end(request, response)
        return response

    def _refused(self, request: Request, refusal: RefusalError) -> Response:
        return self._form(request, f"{refusal.cause} {refusal.fix}", refusal.status)

    def _form(self, request: Request, problem: str = "", status: int = 200) -> Response:
        then = _query_to_return_to(request.query_params.get("next", ""))
        values = {"root": _to_root(request), "then": then, "problem": problem, "settings": self._settings}
        return HTMLResponse(render("signin.html", **values), status)

    def _admin_with(self, request: Request, given: str) -> str:
        """The name of the admin whose token it is, or "". One that an admin chose may be weak, so guesses count."""
        caller = request.client.host if request.client else ""
        if (failures := self._failures.get(caller, 0)) >= MAX_FAILURES:
            raise RefusalError(429, "Too many wrong tokens.", "Wait a minute.", {"Retry-After": str(LOCKED_SECONDS)})
        if not (names := [name for name, token in self._tokens.items() if same(given, token)]):
            self._failures[caller] = failures + 1
        return names[0] if names else ""

    async def _let_in(self, request: Request, holder: Holder, how: str, then: str) -> Response:
        response = _redirect(request, then)
        await self._sessions.begin(request, response, holder, how)
        return response


def _to_root(request: Request) -> str:
    """Relative, so that it holds behind a proxy that adds a prefix."""
    return ".." if request.url.path.startswith("/signin/") else "."


def _redirect(request: Request, then: str) -> Response:
    return RedirectResponse(_to_root(request) + (_console_page(then) or "/"), 303)
