"""The HTTP client of the two HTTP transports. It limits the size of bodies, and reports statuses that the SDK hides."""

from collections.abc import AsyncIterator
from functools import cache

import httpx2

from gateway.agent.mcp.faults import MAX_MESSAGE_BYTES, TOO_LARGE, ServerError, status_error

CONNECT_SECONDS = 10
END_SESSION_SECONDS = 1
Auth = httpx2.Auth | None
_certificates = cache(httpx2.create_ssl_context)  # loading them costs more than a whole turn


def http_client(headers: dict[str, str], auth: Auth) -> httpx2.AsyncClient:
    """Loads certificates, so call it from a worker thread."""
    # The SDK reads the error in a 400, and the end of a session in a 404. OAuth answers a 401 or 403.
    handled = (400, 404, 401, 403) if auth else (400, 404)

    async def check(response: httpx2.Response) -> None:
        if response.request.method == "POST" and response.is_error and response.status_code not in handled:
            raise status_error(response.status_code)
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise ServerError("it compressed an answer although it was asked not to")
        if not (response.is_success and response.headers.get("content-type", "").startswith("text/event-stream")):
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream)

    client = httpx2.AsyncClient(
        headers=headers,
        auth=auth,
        verify=_certificates(),
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # calls have deadlines of their own
        event_hooks={"request": [_limit_session_end], "response": [check]},
    )
    client.headers["accept-encoding"] = "identity"  # so that the bytes counted are the bytes held
    return client


async def _limit_session_end(request: httpx2.Request) -> None:
    if request.method == "DELETE":
        request.extensions["timeout"] = httpx2.Timeout(END_SESSION_SECONDS).as_dict()


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                raise ServerError(TOO_LARGE)
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()
