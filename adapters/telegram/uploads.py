"""Uploads a file to Telegram, as a message of its own."""

from adapters.adapter import Outcome
from adapters.message import Address
from adapters.telegram.api import Api
from adapters.telegram.posting import post_new
from adapters.upload import UPLOAD_SECONDS, OutboundFile

UPLOAD_LIMIT = 50_000_000


async def upload(api: Api, address: Address, file: OutboundFile) -> Outcome:
    """A picture goes as a document too: it still has a preview, and `sendPhoto` would blur a chart's labels."""
    method, field = ("sendVoice", "voice") if file.is_voice else ("sendDocument", "document")
    return await post_new(
        address, lambda place: api.call(method, seconds=UPLOAD_SECONDS, **{field: file, **place}), as_reply=True
    )
