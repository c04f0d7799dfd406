"""The bot's own messages in Telegram: sending, editing and deleting them."""

from collections.abc import Awaitable, Callable
from typing import Any

from adapters.adapter import Delivered, Outcome, Outgoing
from adapters.buttons import buttons_for
from adapters.markup.document import Document, plain
from adapters.markup.tables import tables_as_text
from adapters.message import MOVED_TO, QUESTION, Address
from adapters.telegram.api import Api, BotApiError
from adapters.telegram.render import to_entities
from adapters.telegram.rich import to_rich_message, wants_rich_message

NO_PREVIEW = {"is_disabled": True}


def chat_of(address: Address) -> str:
    return address.route.get(MOVED_TO, address.chat_id)


def topic_of(address: Address) -> int | None:
    return int(address.thread_id) if address.thread_id else None


async def send(api: Api, outgoing: Outgoing) -> Outcome:
    buttons = buttons_for(outgoing.approval) if outgoing.approval else {}
    row = [{"text": label, "callback_data": data} for label, data in buttons.items()]
    keyboard = {"reply_markup": {"inline_keyboard": [row]} if row else None}
    return await post_new(
        outgoing.address,
        lambda place: _write(api, "sendMessage", outgoing.part, place | keyboard),
        as_reply=outgoing.first,
    )


async def post_new(address: Address, call: Callable[[dict[str, Any]], Awaitable[Any]], *, as_reply: bool) -> Outcome:
    """`call` is given the arguments that say where to post, and a second time if the group has become a supergroup."""
    place = {"chat_id": chat_of(address), "message_thread_id": topic_of(address)}
    reply = {}
    if as_reply and (question := address.route.get(QUESTION)):
        reply["reply_parameters"] = {"message_id": int(question), "allow_sending_without_reply": True}
    try:
        return Delivered(str((await call(place | reply))["message_id"]))
    except BotApiError as error:
        if not (supergroup := error.moved_to):
            return error.outcome
    try:
        sent = await call(place | {"chat_id": supergroup})
    except BotApiError as error:
        return error.outcome
    # The supergroup numbers its messages afresh, so this id must say which chat it belongs to.
    return Delivered(f"{supergroup}:{sent['message_id']}")


async def edit(api: Api, address: Address, message_id: str, part: Document) -> Outcome:
    """An edit that names no keyboard removes the one that the message had."""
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
    """Tries a rich message for a table, then formatted text, then plain text, as Telegram refuses each."""
    if wants_rich_message(part):
        rich_method = "sendRichMessage" if method == "sendMessage" else method
        try:
            return await api.call(rich_method, rich_message=to_rich_message(part), **arguments)
        except BotApiError as error:
            if not (error.final or error.is_unknown_method) or error.moved_to or error.says("not modified"):
                raise
    part = tables_as_text(part, "aligned")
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
    return {"chat_id": chat or chat_of(address), "message_id": int(number)}
