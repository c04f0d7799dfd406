"""Calls to Slack's Web API, with failures in our own words."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from adapters.calls import CallError, no_answer, retry_after_seconds, with_retries
from adapters.platform_clock import PlatformClock
from adapters.slack.budget import Budget
from adapters.slack.settings import SlackSettings

Json = dict[str, Any]

TIMEOUT = aiohttp.ClientTimeout(total=20, sock_connect=10)
DEFAULT_RETRY_SECONDS = 30
PAGE_SIZE = 200
MAX_PAGES = 10
TOKEN_ERRORS = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
SERVER_ERRORS = {"fatal_error", "internal_error", "request_timeout", "service_unavailable"}
RATE_LIMITED = "ratelimited"
BOT_TOKEN_FIX = "set bot_token to the Bot User OAuth Token (xoxb-) of an installed app"
SIGN_IN_FIXES = {
    "auth.test": BOT_TOKEN_FIX,
    "apps.connections.open": "set app_token to an app-level token (xapp-) with the scope connections:write",
}


class Api:
    """Owns the HTTP session, and the count of its calls against Slack's rate limits."""

    def __init__(self, settings: SlackSettings) -> None:
        self.url = str(settings.api_url)
        # The SDK's default handler repeats a POST after a broken connection, which would post twice.
        self.client = AsyncWebClient(settings.bot_token.get_secret_value(), self.url, retry_handlers=[])
        if proxy_bypass(URL(self.url).host or ""):
            self.client.proxy = None  # the SDK reads HTTPS_PROXY, but not NO_PROXY
        self.budget = Budget()
        self.clock = PlatformClock()
        self.scopes: frozenset[str] | None = None
        """The bot token's, as of the last `auth.test`. None if the answer did not list them."""

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(timeout=TIMEOUT, proxy=self.client.proxy)

    async def close(self) -> None:
        if session := self.__dict__.pop("session", None):
            await session.close()

    async def call(self, method: str, *, token: str | None = None, **arguments: object) -> Json:
        """Makes one attempt, or none while Slack's Retry-After for the method lasts. Raises `CallError`."""
        if wait := self.budget.limited_for(method):
            raise _limited(method, wait)
        self.budget.spend(method)
        given = {name: value for name, value in arguments.items() if value is not None}
        form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
        self.client.session = self.session
        try:
            # The SDK moves a `token` parameter into the Authorization header.
            response = await self.client.api_call(method, data=form, params={"token": token})
        except SlackApiError as error:
            failure = _classify(method, error.response)
            if failure.code == RATE_LIMITED and method != "chat.postMessage":  # that one's limit is for each chat
                self.budget.note_limit(method, failure.retry_after)
            raise failure from None
        except Exception as error:  # the SDK also trips over answers that are not Slack's, such as a proxy's
            raise no_answer(f"Slack's {method}", error) from None
        self.clock.note(_header(response.headers, "date"))
        if method == "auth.test":
            self.scopes = _scopes_in(response.headers)
        return response.data if isinstance(response.data, dict) else {}

    async def pages(self, method: str, key: str, attempts: int, arguments: Json) -> list[Json]:
        """Each page gets `attempts` tries, which wait as long as Slack asks."""
        found: list[Json] = []
        cursor = None
        for _ in range(MAX_PAGES):
            page = await with_retries(attempts)(self.call)(method, limit=PAGE_SIZE, cursor=cursor, **arguments)
            found += page.get(key) or []
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                break
        return found

    async def messages(self, chat: str, thread: str, *, attempts: int = 1, **arguments: object) -> list[Json]:
        """A thread, with its root whatever the time range, or else the top level of a chat."""
        method = "conversations.replies" if thread else "conversations.history"
        return await self.pages(method, "messages", attempts, {"channel": chat, "ts": thread or None, **arguments})


def _header(headers: Mapping[str, str], wanted: str) -> str | None:
    return next((value for name, value in headers.items() if name.lower() == wanted), None)


def _scopes_in(headers: Mapping[str, str]) -> frozenset[str] | None:
    listed = _header(headers, "x-oauth-scopes")
    return None if listed is None else frozenset(scope.strip() for scope in listed.split(","))


def _classify(method: str, response: Any) -> CallError:
    # For a body that is not JSON, the SDK hands over aiohttp's response in place of its own.
    status: int = getattr(response, "status_code", None) or response.status
    data = getattr(response, "data", None)
    code = str(data.get("error", "")) if isinstance(data, dict) else ""
    if not (code.isidentifier() and len(code) < 60):
        code = ""
    if status == 429 or code in (RATE_LIMITED, "rate_limited"):
        return _limited(method, retry_after_seconds(response.headers) or DEFAULT_RETRY_SECONDS)
    reason = f"Slack's {method} failed ({code or f'status {status}'})"
    if status >= 500 or not code or code in SERVER_ERRORS:
        return CallError("unknown", reason, code=code or status)
    if code in TOKEN_ERRORS or method in SIGN_IN_FIXES:
        return CallError("credentials", f"{reason}: {SIGN_IN_FIXES.get(method, BOT_TOKEN_FIX)}", code=code)
    return CallError("refused", reason, code=code)


def _limited(method: str, seconds: float) -> CallError:
    return CallError("later", f"Slack's {method} failed ({RATE_LIMITED})", retry_after=seconds, code=RATE_LIMITED)
