"""The error that refuses a request, and the one way to read a request's body."""

from collections.abc import AsyncGenerator
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response


class RefusalError(Exception):
    def __init__(self, status: int, cause: str, fix: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.cause = cause
        self.fix = fix
        self.headers = headers

    def response(self) -> Response:
        return JSONResponse({"cause": self.cause, "fix": self.fix}, self.status, self.headers)


async def body_chunks(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    too_large = RefusalError(413, f"That is larger than the limit of {limit / 1e6:g} MB.", "Send something smaller.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size > limit:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise RefusalError(400, "The request was cut off.", "Send it again.") from None


async def read_body(request: Request, limit: int) -> bytes:
    """Reads into memory, since `request.form()` would spool an upload to the disk in the clear."""
    return b"".join([chunk async for chunk in body_chunks(request, limit)])


async def read_form(request: Request, limit: int = 10_000) -> dict[str, str]:
    return dict(parse_qsl((await read_body(request, limit)).decode(errors="replace"), keep_blank_values=True))
