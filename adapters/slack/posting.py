"""The bot's own messages: sending, finding, editing and deleting them."""

from contextlib import suppress

import aiohttp
from yarl import URL

from adapters.adapter import Delivered, Outcome, Outgoing, Refused
from adapters.calls import CallError, bad_status, no_answer
from adapters.message import Address
from adapters.slack.api import RATE_LIMITED, Api, Json
from adapters.slack.blocks import Layout, layout_of
from adapters.slack.cleanup import Cleanup

EVENT_TYPE = "gatehouse_reply"
SEARCH_SECONDS = 24 * 3600
RESPONSE_ORIGIN = "https://hooks.slack.com"
QUIET = {"unfurl_links": False, "unfurl_media": False}
BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")
NOT_THERE = ("channel_not_found", "not_in_channel", "no_permission")


def metadata_of(key: str) -> Json:
    return {"event_type": EVENT_TYPE, "event_payload": {"key": key}}


class Poster:
    def __init__(self, api: Api, cleanup: Cleanup, *, feedback: bool) -> None:
        self._api = api
        self._cleanup = cleanup
        self.feedback = feedback
        """Whether answers get feedback buttons."""

    async def post(self, outgoing: Outgoing) -> Outcome:
        address = outgoing.address
        layout = layout_of(outgoing, feedback=self.feedback)
        try:
            if outgoing.private and not address.direct and (user := address.route.get("user")):
                # Slack shows nothing that is posted to one person in a thread without replies.
                thread = address.route.get("thread") or None
                await self._call("chat.postEphemeral", layout, channel=address.chat_id, user=user, thread_ts=thread)
                return Delivered(outgoing.key)  # it is not stored, so it has no id to use again
            if outgoing.repeat and (outcome := await self._find(address, outgoing.key)):
                return outcome
            place = {"channel": address.chat_id, "thread_ts": address.thread_id or None}
            posted = await self._call("chat.postMessage", layout, metadata=metadata_of(outgoing.key), **place, **QUIET)
        except CallError as error:
            # A slash command can be used in a chat that the bot is not in.
            if error.code in NOT_THERE and (url := address.route.get("response_url")):
                return await self.respond(url, layout.text, outgoing.key)
            return error.outcome
        return Delivered(posted["ts"], is_new=True)

    async def replace(self, ts: str, outgoing: Outgoing) -> Outcome:
        layout = layout_of(outgoing, feedback=self.feedback)
        try:
            await self._update(outgoing.address.chat_id, ts, layout)
        except CallError as error:
            if error.code != RATE_LIMITED or outgoing.kind == "draft":
                return error.outcome
            if outgoing.kind == "notice" and not outgoing.plan:  # a decided request must lose its buttons
                chat = outgoing.address.chat_id
                later = layout.arguments(layout.plain_blocks)
                await self._cleanup.call(
                    ("message", chat, ts), "chat.update", channel=chat, ts=ts, parse="none", **later
                )
            return Refused(str(error))  # for good, so that the chat does not wait: a draft is posted afresh
        return Delivered(ts)

    async def delete(self, address: Address, ts: str) -> Outcome:
        try:
            await self._api.call("chat.delete", channel=address.chat_id, ts=ts)
        except CallError as error:
            if error.code != "message_not_found":
                return error.outcome
        return Delivered(ts)

    async def respond(self, url: str, text: str, key: str = "") -> Outcome:
        """Only the command's sender sees this answer, and it cannot be edited. It has no id, so `key` is used."""
        if not url.startswith((f"{RESPONSE_ORIGIN}/", f"{URL(self._api.url).origin()}/")):
            return Refused("the bot is not in this chat, and the command's response_url is not Slack's")
        try:
            async with self._api.session.post(url, json={"text": text, **QUIET}, allow_redirects=False) as response:
                if response.status == 200:
                    return Delivered(key)
                return bad_status("Slack's response_url", response.status, response.headers).outcome
        except (aiohttp.ClientError, TimeoutError) as error:
            return no_answer("Slack's response_url", error).outcome

    async def _update(self, chat: str, ts: str, layout: Layout) -> None:
        try:
            # Unlike a send, an edit would otherwise parse the text as if a person had typed it.
            await self._call("chat.update", layout, channel=chat, ts=ts, parse="none")
        except CallError as error:
            if error.code != "streaming_state_conflict":
                raise
            # A restart, or another daemon, left its stream open.
            with suppress(CallError):
                await self._api.call("chat.stopStream", channel=chat, ts=ts)
            await self._call("chat.update", layout, channel=chat, ts=ts, parse="none")

    async def _call(self, method: str, layout: Layout, **arguments: object) -> Json:
        """Slack makes several blocks of Markdown and limits those too, so a refusal cannot be ruled out beforehand."""
        try:
            return await self._api.call(method, token=None, **layout.arguments(layout.blocks), **arguments)
        except CallError as error:
            if error.code not in BAD_BLOCKS or layout.blocks == layout.plain_blocks:
                raise
        return await self._api.call(method, token=None, **layout.arguments(layout.plain_blocks), **arguments)

    async def _find(self, address: Address, key: str) -> Outcome | None:
        """Looks in the history for an earlier attempt with this key. None means that the message should be posted."""
        oldest = f"{self._api.clock.now().timestamp() - SEARCH_SECONDS:.6f}"
        try:
            recent = await self._api.messages(
                address.chat_id, address.thread_id, oldest=oldest, include_all_metadata=True
            )
        except CallError as error:
            return None if error.final else Refused(str(error), error.retry_after)
        for message in recent:
            match message:
                case {"ts": str(ts), "metadata": {"event_payload": {"key": found}}} if found == key:
                    return Delivered(ts)
        return None
