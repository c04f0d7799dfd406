"""Describes what went wrong with an MCP server. The SDK's own messages can hold a URL, a token or a result."""

import ssl

import aiohttp
import httpx2
from mcp import MCPError
from mcp.client.oauth import AuthorizationRequiredError, OAuthError, OAuthUnavailableError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types import CONNECTION_CLOSED
from pydantic import ValidationError

from gateway.common.logs import explained, first_cause

MAX_MESSAGE_BYTES = 16_000_000
TOO_LARGE = f"it sent a message larger than the limit of {MAX_MESSAGE_BYTES // 10**6} MB"


class ServerError(httpx2.RequestError):
    """Its message is safe to show. Its base class makes the SDK's HTTP transport fail one request, and not all."""


class RefusalError(ServerError):
    """The server turned a request away without acting on it."""


def status_error(status: int) -> ServerError:
    fix = {401: "its headers", 403: "its headers", 404: "its url", 405: "its type and url"}.get(status)
    if 300 <= status < 400:
        return RefusalError("it answered with a redirect: put the new address in url")
    problem = f"it answered with HTTP status {status}" + (f": check {fix}" if fix else "")
    return RefusalError(problem) if 400 <= status < 500 else ServerError(problem)


def root_of(error: BaseException) -> BaseException:
    error = first_cause(error)
    return error.__cause__ if isinstance(error, ConnectionClosedError) and error.__cause__ else error


def never_arrived(error: BaseException) -> bool:
    certain = RefusalError | SessionNotFoundError | OAuthError | httpx2.ConnectError | httpx2.ConnectTimeout
    return isinstance(root_of(error), certain)


def needs_sign_in(error: BaseException) -> bool:
    return isinstance(root_of(error), AuthorizationRequiredError)


def worded(error: BaseException, server: str) -> str:
    match cause := root_of(error):
        case AuthorizationRequiredError():
            return f"it wants a sign-in: run `gatehouse mcp login {server}`, or check its headers"
        case OAuthUnavailableError():
            return "its authorization server is out of reach"
        case OAuthError():
            return f"OAuth failed ({cause.reason}): check its oauth settings"
        case TimeoutError() | httpx2.TimeoutException():
            return "it did not answer in time"
        case httpx2.HTTPStatusError():
            return str(status_error(cause.response.status_code))
        case aiohttp.WSServerHandshakeError():
            return str(status_error(cause.status))
        case httpx2.ConnectError() | aiohttp.ClientConnectorError() | ssl.SSLError():
            return "it is out of reach: check its url and its certificate, and that it is running"
        case SessionNotFoundError():
            return "it has ended the session"
        case MCPError() | httpx2.SSEError() if "byte limit" in str(cause):
            return TOO_LARGE
        case MCPError(code=code) if code != CONNECTION_CLOSED:
            return f"it answered with error {code}: check its url and type"
        case MCPError() | httpx2.TransportError() | aiohttp.ClientError() | ConnectionError():
            return "the connection was lost"
        case ValidationError():
            return "its answer was not valid MCP"
    return explained(cause)
