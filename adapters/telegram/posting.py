"""The bot's own messages in Telegram: sending, editing and deleting them."""

from typing import Any

from adapters.adapter import Delivered, Outcome
from adapters.buttons import Buttons
from adapters.markup.document import Document, plain
from adapters.message import Address
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.render import to_entities

NO_PREVIEW = {"is_disabled": True}


def topic_of(address: Address) -> int | None:
    return int(address.thread_id) if address.thread_id else None


async def send(api: Api, address: Address, part: Document, buttons: Buttons) -> Outcome:
    row = [{"text": label, "callback_data": data} for label, data in buttons.items()]
    arguments = {"message_thread_id": topic_of(address), "reply_markup": {"inline_keyboard": [row]} if row else None}
    try:
        sent = await _write(api, "sendMessage", part, arguments | {"chat_id": address.chat_id})
        return Delivered(str(sent["message_id"]))
    except BotApiError as error:
        if not (supergroup := error.moved_to):
            return error.outcome
    try:
        sent = await _write(api, "sendMessage", part, arguments | {"chat_id": supergroup})
    except BotApiError as error:
        return error.outcome
    # The supergroup numbers its messages afresh, so this id must say which chat it belongs to.
    return Delivered(f"{supergroup}:{sent['message_id']}")


async def edit(api: Api, address: Address, message_id: str, part: Document) -> Outcome:
    try:
        await _write(api, "editMessageText", part, _locate(address, message_id))
    except BotApiError as error:
        if not error.says("message is not modified"):
            return error.outcome
    return Delivered(message_id)


async def delete(api: Api, address: Address, message_id: str) -> Outcome:
    try:
        await api.call("deleteMessage", **_locate(address, message_id))
    except BotApiError as error:
        if not error.says("message to delete not found"):
            return error.outcome
    return Delivered(message_id)


async def _write(api: Api, method: str, part: Document, arguments: dict[str, Any]) -> Any:
    """Sends formatted text, and plain text if Telegram refuses the formatting."""
    text, entities = to_entities(part)
    try:
        return await api.call(method, text=text, entities=entities, link_preview_options=NO_PREVIEW, **arguments)
    except BotApiError as error:
        if not (entities and error.says("entit", "url")):
            raise
    # This fits the limit, because the parts were split by the length of this same plain text.
    return await api.call(method, text=plain(part), link_preview_options=NO_PREVIEW, **arguments)


def _locate(address: Address, message_id: str) -> dict[str, Any]:
    chat, _, number = message_id.rpartition(":")
    return {"chat_id": chat or address.chat_id, "message_id": int(number)}
