"""Uploads a file to Slack: ask for a URL, post the bytes there, then share the file in the chat."""

import aiohttp
from cachetools import LRUCache
from yarl import URL

from adapters.adapter import Delivered, Outcome, Refused
from adapters.calls import CallError, bad_status, no_answer
from adapters.message import Address
from adapters.slack.api import Api
from adapters.upload import UPLOAD_SECONDS, OutboundFile

UPLOAD_LIMIT = 10**9
UPLOAD_ORIGIN = "https://files.slack.com"
SEARCH_SECONDS = 24 * 3600


class Uploader:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._file_ids: LRUCache[str, str] = LRUCache(1000)
        """By key: the file that an attempt tried to share. A file carries no key of ours to look for."""

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Outcome:
        try:
            if repeat and await self._was_shared(address, key):
                return Delivered(self._file_ids[key])
            file_id = await self._store(file)
        except CallError as error:
            # Nobody sees a file until it is shared, so here no outcome is unknown.
            return Refused(_explained(error), None if error.final else error.retry_after)
        self._file_ids[key] = file_id
        try:
            await self._api.call(
                "files.completeUploadExternal",
                files=[{"id": file_id, "title": file.name}],
                channel_id=address.chat_id,
                thread_ts=address.thread_id or None,
            )
        except CallError as error:
            return error.outcome
        return Delivered(file_id)

    async def _store(self, file: OutboundFile) -> str:
        """Returns the file's id."""
        ticket = await self._api.call("files.getUploadURLExternal", filename=file.name, length=len(file.content))
        url = str(ticket.get("upload_url"))
        if not url.startswith((f"{UPLOAD_ORIGIN}/", f"{URL(self._api.url).origin()}/")):
            raise CallError("refused", "the address for the upload is not Slack's")
        timeout = aiohttp.ClientTimeout(total=UPLOAD_SECONDS, sock_connect=10)
        try:
            async with self._api.session.post(url, data=file.content, allow_redirects=False, timeout=timeout) as answer:
                if answer.status != 200:
                    raise bad_status("Slack's upload", answer.status, answer.headers)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise no_answer("Slack's upload", error) from None
        return str(ticket["file_id"])

    async def _was_shared(self, address: Address, key: str) -> bool:
        """In doubt it says no, so a file is never lost."""
        if (file_id := self._file_ids.get(key)) is None:
            return False
        try:
            oldest = f"{self._api.clock.now().timestamp() - SEARCH_SECONDS:.6f}"
            recent = await self._api.messages(address.chat_id, address.thread_id, oldest=oldest)
        except CallError as error:
            if not error.final:
                raise
            return False
        return any(each.get("id") == file_id for message in recent for each in message.get("files") or ())


def _explained(error: CallError) -> str:
    return f"{error}: the app needs the scope files:write" if error.code == "missing_scope" else str(error)
