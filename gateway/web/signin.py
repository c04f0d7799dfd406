"""Who the admin is: the holder of the token, of the link that was announced, or of a cookie got with either."""

import hmac
import secrets
import time
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from gateway.config.model import Config
from gateway.keys import Keys
from gateway.web.admin_token import admin_token
from gateway.web.pages import render
from gateway.web.refusal import RefusalError, read_body

LINK_SECONDS, SESSION_SECONDS = 3600, 30 * 24 * 3600
MAX_FAILURES, LOCKED_SECONDS = 10, 60
Endpoint = Callable[[Request], Awaitable[Response]]


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def same(given: str, secret: str) -> bool:
    """In constant time."""
    return hmac.compare_digest(given.encode(), secret.encode())


class SignIn:
    def __init__(self, config: Config, keys: Keys) -> None:
        """It blocks."""
        self._token, self._keys, self._configured = admin_token(config), keys, config.http.token is not None
        # Browsers share cookies between ports, so two daemons on one machine need two names.
        self._cookie = f"gatehouse-{keys.digest('cookie').hex()[:8]}"
        self._code, self._code_expires = "", 0.0
        self._failures: TTLCache[str, int] = TTLCache(10_000, LOCKED_SECONDS)
        self.routes = [
            Route("/signin", self._show),
            Route("/signin", self._submit, methods=["POST"]),
            Route("/signout", self.required(self._sign_out), methods=["POST"]),
        ]

    def link(self, url: str) -> str:
        """It works once and expires, since what a daemon prints often ends in a log."""
        self._code, self._code_expires = secrets.token_urlsafe(16), time.time() + LINK_SECONDS
        return f"{url}/signin?code={self._code}"

    def required(self, endpoint: Endpoint) -> Endpoint:
        """With a cookie, a request that changes something must also send `csrf_token` as `X-CSRF-Token`."""

        async def checked(request: Request) -> Response:
            reading = request.method in ("GET", "HEAD")
            if self._has_session(request):
                if not (reading or same(request.headers.get("x-csrf-token", ""), self.csrf_token(request))):
                    raise RefusalError(403, "This page is out of date.", "Reload it.")
            elif not ((given := bearer(request)) and self._is_token(request, given)):
                if reading and "text/html" in request.headers.get("accept", ""):
                    return RedirectResponse(f"{request.state.base_url}/signin", 303)
                fix = "Sign in, or send the admin's token as a bearer token."
                raise RefusalError(401, "You are not signed in.", fix, {"WWW-Authenticate": "Bearer"})
            return await endpoint(request)

        return checked

    def csrf_token(self, request: Request) -> str:
        return self._keys.digest("csrf", request.cookies.get(self._cookie, "")).hex()

    async def _show(self, request: Request) -> Response:
        if (code := request.query_params.get("code")) and self._code and same(code, self._code):
            self._code = ""
            if time.time() < self._code_expires:
                return self._let_in(request)
        if self._has_session(request):
            return RedirectResponse("./", 303)
        return (
            self._form("That link has been used or has expired. Sign in with the token.", 401) if code else self._form()
        )

    async def _submit(self, request: Request) -> Response:
        fields = parse_qs((await read_body(request, 10_000)).decode(errors="replace"))
        try:
            right = self._is_token(request, fields.get("token", [""])[0].strip())
        except RefusalError as refusal:
            return self._form(f"{refusal.cause} {refusal.fix}", refusal.status)
        return self._let_in(request) if right else self._form("That is not the token.", 401)

    async def _sign_out(self, _: Request) -> Response:
        response = Response(status_code=204)
        response.delete_cookie(self._cookie)
        return response

    def _form(self, problem: str = "", status: int = 200) -> Response:
        return HTMLResponse(render("signin.html", problem=problem, configured=self._configured), status)

    def _is_token(self, request: Request, given: str) -> bool:
        """A token that an admin chose may be weak, so guesses are counted."""
        caller = request.client.host if request.client else ""
        if (failures := self._failures.get(caller, 0)) >= MAX_FAILURES:
            raise RefusalError(429, "Too many wrong tokens.", "Wait a minute.", {"Retry-After": str(LOCKED_SECONDS)})
        if not (right := same(given, self._token)):
            self._failures[caller] = failures + 1
        return right

    def _let_in(self, request: Request) -> Response:
        response, secure = RedirectResponse("./", 303), request.state.base_url.startswith("https:")
        session = self._signed(str(int(time.time()) + SESSION_SECONDS))
        response.set_cookie(self._cookie, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    def _has_session(self, request: Request) -> bool:
        session = request.cookies.get(self._cookie, "")
        expires = session.partition(".")[0]
        return same(session, self._signed(expires)) and time.time() < int(expires)

    def _signed(self, expires: str) -> str:
        """With the token, so that a new token ends every session."""
        return f"{expires}.{self._keys.digest('session', self._token, expires).hex()}"
