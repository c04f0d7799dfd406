"""Fetches an attachment into memory, within a limit on its size."""

import tenacity

from adapters.adapter import DownloadError, TooLargeError
from adapters.message import Attachment
from gateway.runtime.channel_supervisor import Channel


@tenacity.retry(
    retry=tenacity.retry_if_exception(lambda error: isinstance(error, DownloadError) and error.passing),
    wait=tenacity.wait_exponential(),
    stop=tenacity.stop_after_attempt(4),
    reraise=True,
)
async def download(channel: Channel, attachment: Attachment, max_bytes: int) -> bytes:
    """Refuses at once what is declared too large. The adapter enforces the limit on what is not."""
    limit = min(max_bytes, channel.adapter.capabilities.download_limit or max_bytes)
    if max(attachment.size, len(attachment.content or b"")) > limit:
        raise TooLargeError(limit)
    return await channel.adapter.download(attachment, limit) if attachment.content is None else attachment.content
