"""The Telegram adapter: what it can do, and how its parts are put together."""

from contextlib import suppress
from datetime import datetime

from adapters.adapter import (
    Adapter,
    ApprovalRequest,
    Capabilities,
    DownloadError,
    Host,
    Outcome,
    TooLargeError,
    WebhookRequest,
    WebhookResponse,
)
from adapters.buttons import buttons_for
from adapters.markup.document import Document
from adapters.message import Address, Attachment, Message
from adapters.telegram import posting
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.events import Receiver
from adapters.telegram.settings import TelegramSettings

DOWNLOAD_LIMIT = 20_000_000
TYPING_CALL_SECONDS = 5


class TelegramAdapter(Adapter):
    # Telegram allows about one message a second in a chat, and twenty a minute in a group.
    capabilities = Capabilities(
        text_limit=4096, edit_seconds=1.1, group_edit_seconds=3.5, typing_seconds=5, download_limit=DOWNLOAD_LIMIT
    )

    def __init__(self, settings: TelegramSettings) -> None:
        self._api = Api(settings)
        secret = settings.webhook_secret
        self.listens_alone = secret is None
        self._receiver = Receiver(self._api, secret.get_secret_value() if secret else None)

    async def run(self, host: Host, since: datetime) -> None:
        # Telegram has no history to search: it queues whatever was not confirmed.
        await self._receiver.run(host)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        return await self._receiver.webhook(host, request)

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        return await posting.send(self._api, address, part, {})

    async def ask(
        self, address: Address, part: Document, request: ApprovalRequest, *, key: str, repeat: bool
    ) -> Outcome:
        return await posting.send(self._api, address, part, buttons_for(request))

    async def edit(self, address: Address, message_id: str, part: Document) -> Outcome:
        return await posting.edit(self._api, address, message_id, part)

    async def delete(self, address: Address, message_id: str) -> Outcome:
        return await posting.delete(self._api, address, message_id)

    async def show_typing(self, message: Message, typing: bool) -> None:
        # The sign cannot be cleared: it ends with the next message, or by itself.
        if typing:
            with suppress(BotApiError):
                await self._api.call(
                    "sendChatAction",
                    seconds=TYPING_CALL_SECONDS,
                    chat_id=message.address.chat_id,
                    message_thread_id=posting.topic_of(message.address),
                    action="typing",
                )

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        limit = min(limit, DOWNLOAD_LIMIT)
        if attachment.size > limit:
            raise TooLargeError(limit)
        try:
            file = await self._api.call("getFile", file_id=attachment.reference["file_id"])
        except BotApiError as error:
            if error.says("file is too big"):
                raise TooLargeError(limit) from None
            passing = not error.final or error.says("temporarily unavailable")
            raise DownloadError(str(error), passing=passing) from None
        if not file.get("file_path"):
            raise DownloadError("Telegram no longer has it")
        return await self._api.download(file["file_path"], limit)

    async def close(self) -> None:
        await self._api.close()
