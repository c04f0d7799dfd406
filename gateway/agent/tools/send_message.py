"""Posts a text in another chat or a colleague's DM, in the name of the person who asked and has confirmed it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from adapters.adapter import Adapter, ConnectionLostError
from adapters.history import history_of
from adapters.message import Address, Message
from gates.redaction.finding import Finding
from gates.redaction.marked import Marked
from gates.redaction.placeholder_spellings import spellings_in
from gates.redaction.placeholders import placeholders_in
from gateway.agent.context import TurnContext
from gateway.agent.person import is_for_people
from gateway.agent.reply_review import Review, review_reply
from gateway.agent.tools.built_in import RefusedCallError, async_built_in, validated
from gateway.agent.tools.questions import current_call
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult, Toolset
from gateway.domain.notices import messaging
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction
from gateway.store.directory import Kind, folded
from gateway.store.verdicts import Filter

NAME = "send_message"
LOOK_BACK = 100
_DESCRIPTION = "Posts plain text elsewhere in the sender's name. They are asked to confirm it, so do not ask them."
_UNKNOWN = "there is no such person, or no such chat that the sender is in; ask them to mention it"


class Letter(BaseModel, str_strip_whitespace=True):
    to: str = Field(min_length=1, max_length=300, description="#chat or @person")
    text: str = Field(min_length=1, max_length=4000)


@dataclass(frozen=True)
class _Recipient:
    kind: Kind
    id: str
    name: str

    @property
    def destination(self) -> str:
        return f"{self.kind}:{self.id}"


@dataclass(frozen=True)
class MessageTools(Toolset):
    store: Store
    live: LiveConfig
    channels: Mapping[str, Channel]

    def tools_for(self, context: TurnContext) -> list[Tool]:
        channel = self.channels.get(context.address.channel)
        if not (channel and is_for_people(context)) or any(each.sender.external for each in context.senders):
            return []
        adapter = channel.adapter
        if not (history_of(adapter) or opens_direct_messages(adapter)):
            return []
        courier = _Courier(self.store, self.live, adapter, context)
        tool = async_built_in(NAME, _DESCRIPTION, Letter, courier.send, read_only=False, within_chat=False)
        return [replace(tool, confirm=courier.destination)]


def opens_direct_messages(adapter: Adapter) -> bool:
    return getattr(type(adapter), "direct_address", Adapter.direct_address) is not Adapter.direct_address


@dataclass(frozen=True)
class _Courier:
    store: Store
    live: LiveConfig
    adapter: Adapter
    context: TurnContext

    @property
    def _asker(self) -> Message:
        return self.context.senders[-1]

    async def destination(self, arguments: dict[str, Any]) -> str:
        recipient = await self._recipient(validated(Letter, arguments).to)
        channel = self.context.address.channel

        def note_name(tx: Transaction) -> None:
            """The request to confirm takes the name from the directory."""
            if not ((known := tx.directory.get(recipient.kind, channel, recipient.id)) and known.name):
                tx.directory.note(recipient.kind, channel, recipient.id, recipient.name)

        await self.store.run(note_name, durable=False)
        return recipient.destination

    async def send(self, letter: Letter) -> InTransaction:
        recipient = await self._recipient(letter.to)
        address: Address | None = Address(channel=self.context.address.channel, chat_id=recipient.id)
        if recipient.kind == "person":
            address = await direct_address(self.adapter, recipient.id)
        if address is None:
            raise RefusedCallError("the platform would not open a direct message with that person")
        text = current_call().arguments["text"].strip()  # with its placeholders, which `letter` has lost
        review = await review_reply(self.store, self.live, self.context, text, to=address, fixed=True)
        return InTransaction(partial(self._post, recipient, address, review))

    async def _recipient(self, to: str) -> _Recipient:
        if not to.startswith("#") and (person := await self._person(to)):
            return person
        history = history_of(self.adapter)
        if to.startswith("@") or history is None:
            raise RefusedCallError(
                _UNKNOWN if not to.startswith("#") else "this platform does not tell who is in a chat"
            )
        try:
            found = await history.locate(to, self.context.address)
            chat = found and replace(found.place, thread_id="")  # it is posted at the top level
            if chat and not chat.direct and await history.may_post(chat, self._asker.sender.id):
                return _Recipient("chat", chat.chat_id, to if to.startswith("#") else "")
        except ConnectionLostError:
            raise RefusedCallError("the platform did not say whether the sender may post there; try later") from None
        raise RefusedCallError(f"{_UNKNOWN}, or else they may not post there")

    async def _person(self, to: str) -> _Recipient | None:
        """Somebody whom the sender has just mentioned, or else a colleague who is known by that name."""
        if not opens_direct_messages(self.adapter):
            return None
        people = [each for message in self.context.senders for each in message.mentions if each.id]
        mentioned = {each.id: each for each in people if _is_called(each.id, each.name, to)}
        if any(each.external or each.is_bot for each in mentioned.values()):
            raise RefusedCallError("that is not a colleague, but an outsider or a bot")
        found = [_Recipient("person", each.id, each.name) for each in mentioned.values()]
        found = found or await self.store.run(partial(self._colleagues_called, to), durable=False)
        if len(found) > 1:
            raise RefusedCallError("several people have that name; ask the sender to mention the one they mean")
        return found[0] if found else None

    def _colleagues_called(self, to: str, tx: Transaction) -> list[_Recipient]:
        """Only those who share a group with the asker, or a guest could reach people whom the platform keeps apart."""
        channel = self.context.address.channel
        called = [each for each in tx.directory.search("person", to, channel) if _is_called(each.id, each.name, to)]
        own_groups = _groups_of(tx, channel, self._asker.sender.id)
        colleagues = (each for each in called if own_groups & _groups_of(tx, channel, each.id))
        return [_Recipient("person", each.id, each.name) for each in colleagues]

    def _post(self, recipient: _Recipient, address: Address, review: Review, tx: Transaction, call: Call) -> ToolResult:
        if not (call.disclosure and call.disclosure.destination == recipient.destination):
            return ToolResult("Not done: that name now means another place.", failed=True, outside_text=False)
        last = self.context.entries[-1]
        name = (last.envelope.message.sender.name if last.envelope else "") or self._asker.sender.id
        released = [*placeholders_in(" ".join(call.real_values)), *placeholders_in(name)]
        carry = partial(self._carried, tx, tx.vault.values(self.context.address, released), address)
        body = messaging.FROM(name=carry(f"@{name}"), text=carry(review.text))
        conversation_id = tx.conversations.open(address, recipient.id)
        if review.queue(tx, OutboundMessage(conversation_id, address, body, about=last.id)) is None:
            return ToolResult(review.for_model, failed=True, outside_text=False)
        return ToolResult("The sender confirmed it, and it is on its way.", outside_text=False)

    def _carried(self, tx: Transaction, values: Mapping[tuple[str, int], str], target: Address, text: str) -> str:
        """The text with the other chat's placeholders. Any that was not released is defused: it would show theirs."""
        restored = ""
        findings = []
        done = 0
        for each in spellings_in(text, lambda each: each.key in values):
            restored += text[done : each.start]
            value = values[each.key]
            end = len(restored) + len(value)
            findings.append(Finding(type=each.type, start=len(restored), end=end, value=value, treatment="placeholder"))
            restored += value
            done = each.end
        marked = Marked(restored + text[done:], tuple(findings), frozenset(kind for kind, _ in placeholders_in(text)))
        return tx.vault.numbered(target, lambda numbering: marked.fill(numbering(self._asker.sender.id)))


async def direct_address(adapter: Adapter, user_id: str) -> Address | None:
    try:
        return await adapter.direct_address(user_id) if opens_direct_messages(adapter) else None
    except ConnectionLostError:
        return None


def _groups_of(tx: Transaction, channel: str, user_id: str) -> set[str]:
    """Where they have lately written to the bot, as somebody who has been let in and is no outsider."""
    records = tx.verdicts.find(Filter(channel=channel, user_id=user_id), limit=LOOK_BACK)
    inside = (each for each in records if each.decision.gate != "access" and not each.sender.external)
    return {each.address.chat_id for each in inside if not each.address.direct}


def _is_called(user_id: str, name: str, to: str) -> bool:
    """By id, by the whole name, or by its first word."""
    wanted = folded(to)
    return bool(wanted) and wanted in (user_id.casefold(), folded(name), folded(name).partition(" ")[0])
