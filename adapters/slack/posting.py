"""The bot's own messages: sending, finding, editing and deleting them."""

import time

import aiohttp
from yarl import URL

from adapters.adapter import Delivered, Outcome, Refused
from adapters.buttons import Buttons
from adapters.calls import CallError, bad_status, no_answer
from adapters.markup.document import Document
from adapters.markup.split import split
from adapters.message import Address
from adapters.slack.api import Api, Json
from adapters.slack.render import to_mrkdwn

EVENT_TYPE = "gatehouse_reply"
SEARCH_SECONDS = 24 * 3600
SECTION_LIMIT = 3000
RESPONSE_ORIGIN = "https://hooks.slack.com"
QUIET = {"unfurl_links": False, "unfurl_media": False}


def with_buttons(part: Document, buttons: Buttons) -> list[Json]:
    """Blocks are shown in place of a message's text, and each holds less than a message does."""
    # Without `verbatim`, a plain "@here" would notify. Without `expand`, the end would hide behind "see more".
    sections = [
        {"type": "section", "expand": True, "text": {"type": "mrkdwn", "verbatim": True, "text": to_mrkdwn(piece)}}
        for piece in split(part, SECTION_LIMIT, to_mrkdwn)
    ]
    elements = [
        {"type": "button", "action_id": data, "text": {"type": "plain_text", "text": label}}
        for label, data in buttons.items()
    ]
    return [*sections, {"type": "actions", "elements": elements}]


async def send(
    api: Api, address: Address, text: str, blocks: list[Json] | None = None, *, key: str, repeat: bool
) -> Outcome:
    metadata = {"event_type": EVENT_TYPE, "event_payload": {"key": key}}
    if repeat and (outcome := await _find(api, address, key)):
        return outcome
    try:
        place = {"channel": address.chat_id, "thread_ts": address.thread_id or None}
        posted = await api.call(
            "chat.postMessage", token=None, text=text, blocks=blocks, metadata=metadata, **place, **QUIET
        )
    except CallError as error:
        # A slash command can be used in a chat that the bot is not in.
        if error.code in ("channel_not_found", "not_in_channel") and (url := address.route.get("response_url")):
            return await _respond(api, url, text, key)
        return error.outcome
    return Delivered(posted["ts"])


async def edit(api: Api, address: Address, ts: str, text: str) -> Outcome:
    try:
        # Unlike a send, an edit would otherwise parse the text as if a person had typed it.
        await api.call("chat.update", channel=address.chat_id, ts=ts, text=text, parse="none")
    except CallError as error:
        return error.outcome
    return Delivered(ts)


async def delete(api: Api, address: Address, ts: str) -> Outcome:
    try:
        await api.call("chat.delete", channel=address.chat_id, ts=ts)
    except CallError as error:
        if error.code != "message_not_found":
            return error.outcome
    return Delivered(ts)


async def _find(api: Api, address: Address, key: str) -> Outcome | None:
    """Looks in the history for an earlier attempt with this key. None means that the message should be posted."""
    oldest = f"{time.time() - SEARCH_SECONDS:.6f}"
    try:
        recent = await api.messages(address.chat_id, address.thread_id, oldest=oldest, include_all_metadata=True)
    except CallError as error:
        return None if error.final else Refused(str(error), error.retry_after)
    for message in recent:
        match message:
            case {"ts": str(ts), "metadata": {"event_payload": {"key": found}}} if found == key:
                return Delivered(ts)
    return None


async def _respond(api: Api, url: str, text: str, key: str) -> Outcome:
    """Only the command's sender sees this answer, and it cannot be edited. It has no id, so `key` is used."""
    if not url.startswith((f"{RESPONSE_ORIGIN}/", f"{URL(api.url).origin()}/")):
        return Refused("the bot is not in this chat, and the command's response_url is not Slack's")
    try:
        async with api.session.post(url, json={"text": text, **QUIET}, allow_redirects=False) as response:
            if response.status == 200:
                return Delivered(key)
            return bad_status("Slack's response_url", response.status, response.headers).outcome
    except (aiohttp.ClientError, TimeoutError) as error:
        return no_answer("Slack's response_url", error).outcome
