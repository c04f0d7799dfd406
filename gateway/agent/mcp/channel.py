"""The adapter for an MCP server that declares `claude/channel`, and so sends messages as a chat platform does."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import anyio
import mcp_types as types

from adapters.adapter import Adapter, ApprovalRequest, Capabilities, Delivered, Host, Outcome, Refused, Unknown
from adapters.markup.document import Document
from adapters.message import Address, Event, Malformed, Message, Sender
from gates.redaction.placeholders import PLACEHOLDER
from gateway.agent.mcp.connection import Connection, Offer
from gateway.agent.mcp.encrypted_file import EncryptedFile
from gateway.agent.mcp.notifications import VERDICT, Notification, NotificationQueue

CAPABILITY = "claude/channel"
RELAY_CAPABILITY = "claude/channel/permission"
RELAY = "relay"
ANONYMOUS = "anonymous"
ONLY_CHAT = "main"
REQUEST_SECONDS = 30 * 86_400
_TEXT_KEYS = ("text", "message", "content", "body")
_KNOWN_META = ("source", "chat_id", "message_id", "user", "user_id", "ts")
_PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_COMMANDS = {"allow": "/approve", "deny": "/deny"}
log = logging.getLogger(__name__)


def reply_tool(offer: Offer) -> types.Tool | None:
    return next((tool for tool in offer.tools if tool.name == "reply"), None)


class ServerChannel(Adapter):
    capabilities = Capabilities(text_limit=4000, previews="uncontrolled")
    listens_alone = False  # each daemon has a connection of its own, and a server may write to only one

    def __init__(
        self, connection: Connection, queue: NotificationQueue, asked: EncryptedFile, journal_loaded: anyio.Event
    ) -> None:
        """`asked` keeps the chat of each approval request that was relayed."""
        self._name = connection.name
        self._connection = connection
        self._queue = queue
        self._asked = asked
        self._journal_loaded = journal_loaded

    async def run(self, host: Host, since: datetime) -> None:
        """The connection outlives this. If `accept` raises, its event is still first in the queue for the next run."""
        queue = self._queue
        await self._journal_loaded.wait()
        # The first release kept what was waiting at a stop in this file, under the channel's name.
        if left := await self._asked.get(self._name):
            for line in left.splitlines():
                await self._offer(host, Notification.from_json(line))
            await self._asked.compare_and_set(self._name, left, None, None)
        while True:
            changed = queue.changed
            host.set_connected(self._connection.connected)
            while queue.waiting:
                await self._offer(host, queue.waiting[0])
                queue.remove_first()
            if lost := queue.lost:
                await host.accept(self._malformed(f"{lost:,} events were lost: too many were waiting to be stored"))
                queue.lost -= lost
            await changed.wait()

    async def close(self) -> None:
        if self._queue.lost:
            log.error("%s: %d events were lost: too many were waiting to be stored", self._name, self._queue.lost)

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        if (tool := reply_tool(self._connection.offer)) is None:
            return Refused("this channel is one-way: its server has no reply tool")
        if (arguments := _reply_arguments(tool, address, self.render(part))) is None:
            return Refused("the server's reply tool wants other arguments than a text and a chat_id")
        answer = await self._connection.call(tool.name, arguments)
        match answer.outcome:
            case "done":
                return Delivered(key)
            case "unsent":
                return Refused(answer.text, retry_after=0)
            case "failed":  # a server that splits a reply may have sent some of it
                return Unknown("the server's reply tool reported an error")
        return Unknown(answer.text)

    async def ask(
        self, address: Address, part: Document, request: ApprovalRequest, *, key: str, repeat: bool
    ) -> Outcome:
        if RELAY_CAPABILITY not in self._connection.offer.experimental:
            return await self.send(address, part, key=key, repeat=repeat)
        # A verdict names no chat, and may come after a restart.
        await self._asked.set(f"{self._name} {request.code}", address.chat_id, REQUEST_SECONDS)
        # The server chooses whom it asks, so `part`, which was made for this chat's eyes, is left out.
        asked = {
            "request_id": request.code,
            "tool_name": request.tool,
            "description": f"The agent wants to run {request.tool}.",
            "input_preview": request.preview,
        }
        if not await self._connection.notify(f"{VERDICT}_request", asked):
            return Refused("the server is not connected", retry_after=0)
        # The relay is shown placeholders, so it cannot release a value. A person in the chat can, who sees it there.
        if PLACEHOLDER.search(request.preview) and reply_tool(self._connection.offer):
            return await self.send(address, part, key=key, repeat=repeat)
        return Delivered(key)

    async def _offer(self, host: Host, notification: Notification) -> None:
        if event := await self._event(host, notification):
            await host.accept(event)

    async def _event(self, host: Host, notification: Notification) -> Event | None:
        match notification.params:
            case {"request_id": str(code), "behavior": "allow" | "deny" as behavior} if notification.method == VERDICT:
                return await self._verdict(host, notification, code.strip().lower(), _COMMANDS[behavior])
            case {"content": str(content)} if notification.method != VERDICT:
                return self._message(host, notification, content)
        return self._malformed(
            "a verdict that cannot be read" if notification.method == VERDICT else "it has no content"
        )

    async def _verdict(self, host: Host, notification: Notification, code: str, command: str) -> Message | None:
        if (chat_id := await self._asked.get(f"{self._name} {code}")) is None:
            return None
        known = (address for address in await host.conversations() if address.chat_id == chat_id)
        return Message(
            key=notification.id,
            id=notification.id,
            address=next(known, Address(channel=self._name, chat_id=chat_id, direct=True)),
            sender=Sender(id=RELAY, is_bot=True),  # so it counts only where `allow` names it, and gets no pairing code
            text=f"{command} {code}",
            sent_at=notification.at,
        )

    def _message(self, host: Host, notification: Notification, content: str) -> Message:
        meta = _meta(notification.params.get("meta"))
        chat = meta.get("chat_id", ONLY_CHAT)
        who = meta.get("user_id") or meta.get("user", ANONYMOUS)

        def shown(own_id: str) -> str:
            """Ids pass no gate, and some servers use addresses and phone numbers."""
            return own_id if _PLAIN_ID.fullmatch(own_id) else host.pseudonym(own_id)

        if who.casefold() == RELAY:
            sender = Sender(id=host.pseudonym(who))
        else:
            sender = Sender(id=shown(who), private_id="" if shown(who) == who else who, name=meta.get("user", ""))
        # An id alone could be a counter that starts again with the server.
        whole = json.dumps([content, meta], sort_keys=True).encode()
        others = [f"{name}: {value}" for name, value in meta.items() if name not in _KNOWN_META]
        return Message(
            key=hashlib.sha256(whole).hexdigest() if "message_id" in meta else notification.id,
            id=shown(meta.get("message_id", notification.id)),
            address=Address(channel=self._name, chat_id=shown(chat), direct=True, route={"chat_id": chat}),
            sender=sender,
            text=content if content.lstrip().startswith(("/", "!")) else "\n".join([content, *others]),
            sent_at=_sent_at(meta.get("ts", ""), notification.at),
        )

    def _malformed(self, reason: str) -> Malformed:
        return Malformed(channel=self._name, reason=reason)


def _meta(given: Any) -> dict[str, str]:
    return {
        name: text
        for name, value in (given.items() if isinstance(given, dict) else ())
        if re.fullmatch(r"[A-Za-z0-9_]+", name)
        and isinstance(value, str | int | float)
        and (text := str(value).strip())
    }


def _sent_at(stamp: str, received: datetime) -> datetime:
    with suppress(ValueError, OverflowError):
        if (stated := datetime.fromisoformat(stamp)).tzinfo and stated.year >= 2000:
            return min(stated.astimezone(UTC), received)
    return received


def _reply_arguments(tool: types.Tool, address: Address, text: str) -> dict[str, Any] | None:
    properties = tool.input_schema["properties"]
    chat = address.route.get("chat_id", address.chat_id)
    if (text_key := next((key for key in _TEXT_KEYS if key in properties), None)) is None:
        return None
    arguments: dict[str, Any] = {text_key: text}
    if "chat_id" in properties:
        numeric = properties["chat_id"].get("type") in ("integer", "number") and re.fullmatch(r"-?[0-9]{1,30}", chat)
        arguments["chat_id"] = int(chat) if numeric else chat
    return arguments if arguments.keys() >= set(tool.input_schema.get("required", ())) else None
