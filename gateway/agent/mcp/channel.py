"""A server that declares `claude/channel`, as an adapter."""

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
from gateway.agent.mcp.connection import Connection, Offer
from gateway.agent.mcp.notices import VERDICT, Notice, Notices, as_lines, from_lines
from gateway.agent.mcp.sealed import SealedFile

CAPABILITY, RELAY_CAPABILITY = "claude/channel", "claude/channel/permission"
RELAY, ANONYMOUS, ONLY_CHAT = "relay", "anonymous", "main"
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

    def __init__(self, connection: Connection, notices: Notices, asked: SealedFile) -> None:
        """`asked` keeps each request's chat and, under the channel's name alone, what was waiting at a stop."""
        self._name, self._connection, self._notices, self._asked = connection.name, connection, notices, asked

    async def run(self, host: Host, since: datetime) -> None:
        """The connection outlives this. If `accept` raises, its event is still first in line for the next run."""
        notices = self._notices
        if left := await self._asked.get(self._name):
            for notice in await anyio.to_thread.run_sync(from_lines, left):
                await self._offer(host, notice)
            await self._asked.compare_and_set(self._name, left, None, None)
        while True:
            notices.news = anyio.Event()
            host.set_connected(self._connection.connected)
            while notices.waiting:
                await self._offer(host, notices.waiting[0])
                notices.remove_first()
            if lost := notices.lost:
                await host.accept(self._malformed(f"{lost:,} events were lost: too many were waiting to be stored"))
                notices.lost -= lost
            await notices.news.wait()

    async def close(self) -> None:
        """The server will not send them again, and the database may be why they are still waiting."""
        waiting, lost = self._notices.waiting, self._notices.lost
        try:
            if waiting:
                earlier = await self._asked.get(self._name) or ""
                await self._asked.set(self._name, earlier + as_lines(waiting), REQUEST_SECONDS)
        except OSError:
            lost += len(waiting)
        if lost:
            log.error("%s: %d events were lost: they could not be stored before the stop", self._name, lost)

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
        if await self._connection.notify(f"{VERDICT}_request", asked):
            return Delivered(key)
        return Refused("the server is not connected", retry_after=0)

    async def _offer(self, host: Host, notice: Notice) -> None:
        if event := await self._event(host, notice):
            await host.accept(event)

    async def _event(self, host: Host, notice: Notice) -> Event | None:
        match notice.params:
            case {"request_id": str(code), "behavior": "allow" | "deny" as behavior} if notice.method == VERDICT:
                return await self._verdict(host, notice, code.strip().lower(), _COMMANDS[behavior])
            case {"content": str(content)} if notice.method != VERDICT:
                return self._message(host, notice, content)
        return self._malformed("a verdict that cannot be read" if notice.method == VERDICT else "it has no content")

    async def _verdict(self, host: Host, notice: Notice, code: str, command: str) -> Message | None:
        if (chat_id := await self._asked.get(f"{self._name} {code}")) is None:
            return None
        known = (address for address in await host.conversations() if address.chat_id == chat_id)
        return Message(
            key=notice.id,
            id=notice.id,
            address=next(known, Address(channel=self._name, chat_id=chat_id, direct=True)),
            sender=Sender(id=RELAY, is_bot=True),  # so it counts only where `allow` names it, and gets no pairing code
            text=f"{command} {code}",
            sent_at=notice.at,
        )

    def _message(self, host: Host, notice: Notice, content: str) -> Message:
        meta = _meta(notice.params.get("meta"))
        chat, who = meta.get("chat_id", ONLY_CHAT), meta.get("user_id") or meta.get("user", ANONYMOUS)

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
            key=hashlib.sha256(whole).hexdigest() if "message_id" in meta else notice.id,
            id=shown(meta.get("message_id", notice.id)),
            address=Address(channel=self._name, chat_id=shown(chat), direct=True, route={"chat_id": chat}),
            sender=sender,
            text=content if content.lstrip().startswith(("/", "!")) else "\n".join([content, *others]),
            sent_at=_sent_at(meta.get("ts", ""), notice.at),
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
    properties, chat = tool.input_schema["properties"], address.route.get("chat_id", address.chat_id)
    if (text_key := next((key for key in _TEXT_KEYS if key in properties), None)) is None:
        return None
    arguments: dict[str, Any] = {text_key: text}
    if "chat_id" in properties:
        numeric = properties["chat_id"].get("type") in ("integer", "number") and re.fullmatch(r"-?[0-9]{1,30}", chat)
        arguments["chat_id"] = int(chat) if numeric else chat
    return arguments if arguments.keys() >= set(tool.input_schema.get("required", ())) else None
