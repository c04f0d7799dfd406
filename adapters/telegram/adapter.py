"""The Telegram adapter: what it can do, and how its parts are put together."""

from contextlib import suppress
from datetime import datetime

from adapters.adapter import (
    Adapter,
    Capabilities,
    DownloadError,
    Host,
    Outcome,
    Outgoing,
    Progress,
    Refused,
    TooLargeError,
    WebhookRequest,
    WebhookResponse,
)
from adapters.markup.document import Document, plain
from adapters.markup.tables import tables_as_text
from adapters.message import Address, Attachment, Message
from adapters.telegram import posting, uploads
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.drafts import Drafts
from adapters.telegram.events import Receiver
from adapters.telegram.joining import TEXT_LIMIT
from adapters.telegram.settings import TelegramSettings
from adapters.telegram.translate import GENERAL_TOPIC
from adapters.upload import OutboundFile

DOWNLOAD_LIMIT = 20_000_000
TYPING_CALL_SECONDS = 5


class TelegramAdapter(Adapter):
    # Telegram allows about one message a second in a chat, and twenty a minute in a group.
    capabilities = Capabilities(
        text_limit=TEXT_LIMIT,
        edit_seconds=1.1,
        group_edit_seconds=3.5,
        typing_seconds=5,
        download_limit=DOWNLOAD_LIMIT,
        upload_limit=uploads.UPLOAD_LIMIT,
        tables="native",
        streams=True,
    )

    def __init__(self, settings: TelegramSettings) -> None:
        self._api = Api(settings)
        self._drafts = Drafts(self._api)
        secret = settings.webhook_secret
        self.listens_alone = secret is None
        self._receiver = Receiver(self._api, secret.get_secret_value() if secret else None)

    async def run(self, host: Host, since: datetime) -> None:
        # Telegram has no history to search: it queues whatever was not confirmed.
        await self._receiver.run(host)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        return await self._receiver.webhook(host, request)

    def render(self, part: Document) -> str:
        """A table must fit as text too, in case Telegram refuses it as a rich message."""
        return plain(tables_as_text(part, "aligned"))

    async def post(self, outgoing: Outgoing) -> Outcome:
        return await posting.send(self._api, outgoing)

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Outcome:
        return await uploads.upload(self._api, address, file)

    async def stream(self, progress: Progress) -> Outcome | None:
        return await self._drafts.show(progress)

    async def replace(self, message_id: str, outgoing: Outgoing) -> Outcome:
        if outgoing.kind == "answer" and any(span.mention for span in outgoing.part):
            return Refused("an edit notifies nobody, so an answer with a mention is posted afresh")
        return await self.edit(outgoing.address, message_id, outgoing.part)

    async def edit(self, address: Address, message_id: str, part: Document) -> Outcome:
        return await posting.edit(self._api, address, message_id, part)

    async def delete(self, address: Address, message_id: str) -> Outcome:
        return await posting.delete(self._api, address, message_id)

    async def direct_address(self, user_id: str) -> Address | None:
        """A bot may write only to someone who has started it. For anyone else that Telegram knows, the send fails."""
        if not user_id.isdecimal():
            return None
        try:
            await self._api.call("getChat", chat_id=user_id)
        except BotApiError as error:
            if error.final:
                return None
            raise
        return Address(channel="telegram", chat_id=user_id, direct=True)

    async def show_typing(self, message: Message, typing: bool) -> None:
        # The sign cannot be cleared: it ends with the next message, or by itself.
        if typing:
            with suppress(BotApiError):
                await self._api.call(
                    "sendChatAction",
                    seconds=TYPING_CALL_SECONDS,
                    chat_id=posting.chat_of(message.address),
                    # A forum's General topic shows the sign only if it is named, although a send must not name it.
                    message_thread_id=posting.topic_of(message.address) or message.address.route.get(GENERAL_TOPIC),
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
