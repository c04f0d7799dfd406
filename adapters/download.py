"""Downloads a file from a platform's own hosts, within a size limit, and sorts files by their media type."""

import io
from collections.abc import Collection, Mapping
from typing import Literal

import aiohttp
from yarl import URL

from adapters.adapter import DownloadError, TooLargeError
from adapters.proxy import proxy_for

MAX_REDIRECTS = 5
TIMEOUT = aiohttp.ClientTimeout(total=120, sock_connect=10, sock_read=30)

Kind = Literal["audio", "image", "file"]


def kind_of(media_type: str) -> Kind:
    """A video is a recording, since its sound is transcribed."""
    family = media_type.partition("/")[0].strip().lower()
    return "audio" if family in ("audio", "video") else "image" if family == "image" else "file"


async def download(
    session: aiohttp.ClientSession,
    url: str,
    *,
    origins: Collection[str],
    limit: int,
    credentials: Mapping[str, str] | None = None,
    all_get_credentials: bool = False,
) -> bytes:
    """Follows redirects among `origins`, which may be whole URLs. By default only the first gets the credentials."""
    try:
        allowed = {URL(each).origin() for each in origins}
        target = URL(url)
        first_origin = target.origin()
        for _ in range(MAX_REDIRECTS + 1):
            if target.origin() not in allowed:
                raise DownloadError("it is kept on a host that is not the platform's own")
            headers = credentials if all_get_credentials or target.origin() == first_origin else None
            async with session.get(
                target, headers=headers, allow_redirects=False, timeout=TIMEOUT, proxy=proxy_for(target)
            ) as response:
                if response.status not in (301, 302, 303, 307, 308):
                    return await _read(response, limit)
                # Not re-encoded, because a signed URL is only valid exactly as it is spelled.
                target = target.join(URL(response.headers.get("Location", ""), encoded=True))
    except (aiohttp.ClientError, TimeoutError) as error:
        # The library's own message holds the URL, and a URL can hold a token.
        raise DownloadError(f"the download failed ({type(error).__name__})", passing=True) from None
    except ValueError:
        raise DownloadError("its address is not valid") from None
    raise DownloadError("the download was redirected too often")


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytes:
    if response.status != 200:
        passing = response.status in (202, 429) or response.status >= 500
        raise DownloadError(f"the download was answered with status {response.status}", passing=passing)
    content = io.BytesIO()  # which hands over its bytes without a copy
    async for chunk in response.content.iter_any():
        content.write(chunk)
        if content.tell() > limit:
            raise TooLargeError(limit)
    return content.getvalue()
