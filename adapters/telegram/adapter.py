"""The Telegram adapter: what it can do, and everything that it sends or fetches."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from aiogram.methods import (
    AnswerCallbackQuery,
    DeleteMessage,
    EditMessageText,
    GetFile,
    SendChatAction,
    SendMessage,
    SetMyCommands,
)
from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions

from adapters.adapter import (
    Adapter,
    ApprovalRequest,
    Capabilities,
    Delivered,
    DownloadError,
    Host,
    Outcome,
    TooLargeError,
    WebhookRequest,
    WebhookResponse,
)
from adapters.buttons import buttons_for
from adapters.markup.document import Document, plain
from adapters.message import Address, Attachment, Message
from adapters.telegram.api import BotApiError, Client
from adapters.telegram.events import Receiver
from adapters.telegram.render import to_entities
from adapters.telegram.settings import TelegramSettings

DOWNLOAD_LIMIT = 20_000_000
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class TelegramAdapter(Adapter):
    # Telegram allows about one message a second in a chat, and twenty a minute in a group.
    capabilities = Capabilities(
        text_limit=4096, edit_seconds=1.1, group_edit_seconds=3.5, typing_seconds=5, download_limit=DOWNLOAD_LIMIT
    )

    def __init__(self, settings: TelegramSettings) -> None:
        self._client = Client(settings.token.get_secret_value(), str(settings.api_url))
        secret = settings.webhook_secret
        self.listens_alone = secret is None
        self._receiver = Receiver(self._client, secret.get_secret_value() if secret else None)
        # Built here, in a worker thread, and not on the event loop at their first use.
        for model in (
            SendMessage,
            EditMessageText,
            SetMyCommands,
            AnswerCallbackQuery,
            InlineKeyboardButton,
            InlineKeyboardMarkup,
        ):
            model.model_rebuild()

    async def run(self, host: Host, since: datetime) -> None:
        # Telegram has no history to search: it queues whatever was not confirmed.
        await self._receiver.run(host)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        return await self._receiver.webhook(host, request)

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        return await self._post(address, part, None)

    async def ask(
        self, address: Address, part: Document, request: ApprovalRequest, *, key: str, repeat: bool
    ) -> Outcome:
        row = [InlineKeyboardButton(text=label, callback_data=data) for label, data in buttons_for(request).items()]
        return await self._post(address, part, InlineKeyboardMarkup(inline_keyboard=[row]))

    async def edit(self, address: Address, message_id: str, part: Document) -> Outcome:
        try:
            await self._write(partial(EditMessageText, **_locate(address, message_id)), part)
        except BotApiError as error:
            if not error.says("message is not modified"):
                return error.outcome
        return Delivered(message_id)

    async def delete(self, address: Address, message_id: str) -> Outcome:
        try:
            await self._client.call(DeleteMessage(**_locate(address, message_id)))
        except BotApiError as error:
            if not error.says("message to delete not found"):
                return error.outcome
        return Delivered(message_id)

    async def show_typing(self, message: Message, typing: bool) -> None:
        # The sign cannot be cleared: it ends with the next message, or by itself.
        if typing:
            chat, topic = message.address.chat_id, _topic(message.address)
            with suppress(BotApiError):
                await self._client.call(SendChatAction(chat_id=chat, message_thread_id=topic, action="typing"), 5)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        limit = min(limit, DOWNLOAD_LIMIT)
        if attachment.size > limit:
            raise TooLargeError(limit)
        try:
            file = await self._client.call(GetFile(file_id=attachment.reference["file_id"]))
        except BotApiError as error:
            if error.says("file is too big"):
                raise TooLargeError(limit) from None
            retryable = not error.final or error.says("temporarily unavailable")
            raise DownloadError(str(error), passing=retryable) from None
        if not file.get("file_path"):
            raise DownloadError("Telegram no longer has it")
        return await self._client.fetch(file["file_path"], limit)

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, address: Address, part: Document, keyboard: InlineKeyboardMarkup | None) -> Outcome:
        method = partial(SendMessage, message_thread_id=_topic(address), reply_markup=keyboard)
        try:
            try:
                sent = await self._write(partial(method, chat_id=address.chat_id), part)
                return Delivered(str(sent["message_id"]))
            except BotApiError as error:
                if not (chat := error.moved_to):
                    raise
            sent = await self._write(partial(method, chat_id=chat), part)
            # The supergroup numbers its messages afresh, so this id must say which chat it belongs to.
            return Delivered(f"{chat}:{sent['message_id']}")
        except BotApiError as error:
            return error.outcome

    async def _write(self, method: Callable[..., SendMessage | EditMessageText], part: Document) -> Any:
        text, entities = to_entities(part)
        try:
            return await self._client.call(method(text=text, entities=entities, link_preview_options=NO_PREVIEW))
        except BotApiError as error:
            if not (entities and error.says("entit", "url")):
                raise
        # It fits: `render`, which the parts were split by, is this same plain text.
        return await self._client.call(method(text=plain(part), link_preview_options=NO_PREVIEW))


def _topic(address: Address) -> int | None:
    return int(address.thread_id) if address.thread_id else None


def _locate(address: Address, message_id: str) -> dict[str, Any]:
    chat, _, number = message_id.rpartition(":")
    return {"chat_id": chat or address.chat_id, "message_id": int(number)}
