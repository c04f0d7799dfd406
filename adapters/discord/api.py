"""Discord's HTTP API through discord.py: one attempt for each call, and failures in our own words."""

import asyncio
from typing import Any

import aiohttp
import anyio
import discord
from discord.http import HTTPClient, Route
from pydantic import SecretStr

from adapters.adapter import SetupError
from adapters.calls import CallError, bad_status, no_answer, with_retries
from adapters.platform_clock import PlatformClock
from adapters.proxy import proxy_for

LONGEST_WAIT = 30
"""For a rate limit to pass, in seconds. discord.py accepts no less."""
CALL_SECONDS = LONGEST_WAIT + 15
ATTEMPTS = 4
WRONG_TOKEN = "Discord rejected the bot token: reset it on the developer portal's Bot page and set `token`"
REASONS = {
    10003: "the channel no longer exists",
    10008: "the message no longer exists",
    50001: "the bot cannot see the channel",
    50007: "the person takes no DMs from the bot",
    50013: "the bot lacks a permission in the channel",
    50083: "the thread is archived",
    160005: "the thread is locked",
}


def clean_token(token: SecretStr) -> str:
    """The token without the spaces or the "Bot " prefix that it is often pasted with."""
    text = token.get_secret_value().strip().removeprefix("Bot ")
    if not (text.isascii() and text.isprintable()):
        raise SetupError(WRONG_TOKEN)
    return text


class RefusedError(CallError):
    """`code` is the HTTP status, and `number` is Discord's own code for the error."""

    def __init__(self, status: int, number: int) -> None:
        reason = REASONS.get(number, "Discord refused the call")
        super().__init__("refused", f"{reason} (status {status}, code {number})", code=status)
        self.number = number


def _refusal(error: discord.HTTPException) -> CallError:
    if error.status == 401:
        return CallError("credentials", WRONG_TOKEN)
    return RefusedError(error.status, error.code)


async def _prevent_retry(_session: object, _context: object, ended: aiohttp.TraceRequestEndParams) -> None:
    """discord.py would sleep and repeat these calls by itself, and has no switch for that."""
    response = ended.response
    if response.status == 429 or response.status >= 500:
        response.close()
        raise bad_status("Discord", response.status, response.headers)


class Api(HTTPClient):
    """Every call raises `CallError`, and goes to `url` rather than to discord.py's process-wide address."""

    def __init__(self, url: str) -> None:
        self.clock = PlatformClock()
        trace = aiohttp.TraceConfig()
        trace.on_request_end.extend([self._note_time, _prevent_retry])
        # The gateway socket is opened by this client too, and so takes the same proxy.
        super().__init__(
            asyncio.get_running_loop(), proxy=proxy_for(url), http_trace=trace, max_ratelimit_timeout=LONGEST_WAIT
        )
        self._url = url.rstrip("/")

    async def request(self, route: Route, **arguments: Any) -> Any:
        route.url = self._url + route.url.removeprefix(Route.BASE)
        try:
            with anyio.fail_after(CALL_SECONDS):
                return await super().request(route, **arguments)
        except discord.RateLimited as error:
            raise CallError("later", "Discord is limiting the rate", retry_after=error.retry_after) from None
        except discord.HTTPException as error:
            raise _refusal(error) from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise no_answer("Discord", error) from None
        finally:
            self._reopen_buckets()

    @with_retries(ATTEMPTS, LONGEST_WAIT)
    async def read(self, path: str, query: dict[str, int] | None = None, **ids: int) -> Any:
        return await self.request(Route("GET", path, metadata=None, **ids), params=query)

    async def history(self, channel_id: int, **query: int) -> list[Any]:
        """One page, oldest first."""
        page = await self.read("/channels/{channel_id}/messages", query, channel_id=channel_id)
        return list(reversed(page))

    async def _note_time(self, _session: object, _context: object, ended: aiohttp.TraceRequestEndParams) -> None:
        # A file's host is a cache, which may give the date on which it stored the file.
        if str(ended.url).startswith(self._url):
            self.clock.note(ended.response.headers.get("Date"))

    def _reopen_buckets(self) -> None:
        """A cancelled call keeps its slot in a rate-limit bucket of unknown size, and would stall the next for 30 s."""
        for bucket in self._buckets.values():
            if bucket.remaining <= 0 and bucket.expires is None and not bucket.outgoing:
                bucket.reset()  # type: ignore[no-untyped-call]
                bucket._wake_next()
