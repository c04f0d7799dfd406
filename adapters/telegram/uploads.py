"""Uploads a file to Telegram, as a message of its own."""

from adapters.adapter import Delivered, Outcome
from adapters.message import Address
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.posting import topic_of
from adapters.upload import UPLOAD_SECONDS, OutboundFile

UPLOAD_LIMIT = 50_000_000


async def upload(api: Api, address: Address, file: OutboundFile) -> Outcome:
    """A picture goes as a document too: it still has a preview, and `sendPhoto` would blur a chart's labels."""

    async def send_to(chat_id: str | int) -> str:
        arguments = {"chat_id": chat_id, "message_thread_id": topic_of(address), "document": file}
        return str((await api.call("sendDocument", seconds=UPLOAD_SECONDS, **arguments))["message_id"])

    try:
        return Delivered(await send_to(address.chat_id))
    except BotApiError as error:
        if not (supergroup := error.moved_to):
            return error.outcome
    try:
        return Delivered(f"{supergroup}:{await send_to(supergroup)}")
    except BotApiError as error:
        return error.outcome
