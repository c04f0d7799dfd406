"""The tool that reads a chat's history from its platform, for those who could read it there themselves."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

import anyio
from pydantic import BaseModel, Field

from adapters.adapter import ConnectionLostError, DownloadError
from adapters.files.read import UnreadableFileError
from adapters.history import History, Location, Posted, Transcript, has_history, history_of
from adapters.voice.transcript import AudioError
from gates.redaction.finding import Finding
from gates.redaction.known import Known
from gateway.agent.context import TurnContext
from gateway.agent.person import read_profiles, timezone_of
from gateway.agent.tools.audience import access_to_chat
from gateway.agent.tools.built_in import NoArguments, RefusedCallError, async_built_in
from gateway.agent.tools.chat_text import ChatText
from gateway.agent.tools.tool import Tool, ToolResult, Toolset
from gateway.common.clock import now
from gateway.inbound.attachments import MAX_ATTACHMENTS, AttachmentReader
from gateway.inbound.screening import marked_name
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction

NAME = "read_chat"
RECENT = 100
MOST_IN_A_SPAN = 400
SECONDS = 90
_AGO = re.compile(r"(\d{1,4}) ?(?!mo)([mhdw])[a-z]*(?: ago)?", re.IGNORECASE)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# One sentence for all of these, so that nobody can find out which private chats exist.
_NOT_FOR_THEM = "no such chat was found that the bot is in and that the sender is known to be a member of"
_NOT_HERE = (
    "not everyone who can read this chat is known to be able to read that one. Say nothing about it here, and offer to "
    "answer if the sender asks again in a direct message"
)


class Wanted(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    chat: str | None = Field(default=None, description="Another chat's id or name, or a message's link.")
    since: str | None = Field(default=None, description="An ISO time, or such as 12h or 7d.")
    until: str | None = None
    thread: bool = Field(default=False, description="Only the current thread.")


@dataclass(frozen=True)
class ChatTools(Toolset):
    store: Store
    live: LiveConfig
    channels: Mapping[str, Channel]
    attachments: AttachmentReader

    def tools_for(self, context: TurnContext) -> list[Tool]:
        if (channel := self.channels.get(context.address.channel)) and has_history(channel.adapter):
            description = "Reads this chat's recent messages, or a linked message with its thread and files."
            read = partial(self._read, channel, context)
            return [async_built_in(NAME, description, Wanted, read, read_only=True, within_chat=True)]
        if context.address.channel in context.config.platforms:
            description = "Says whether earlier messages can be read."
            return [async_built_in(NAME, description, NoArguments, _no_history, read_only=True, within_chat=True)]
        return []

    async def _read(self, channel: Channel, context: TurnContext, wanted: Wanted) -> ToolResult:
        with anyio.move_on_after(SECONDS):
            await channel.started.wait()
        if not (channel.started.is_set() and (history := history_of(channel.adapter))):
            raise RefusedCallError("the platform cannot be reached now")
        return await _Reading(self, channel, history, context).run(wanted)


async def _no_history(_: NoArguments) -> ToolResult:
    raise RefusedCallError(
        "this platform has no history that a bot can read. Ask the sender to forward the messages, or to reply to one"
    )


@dataclass(frozen=True)
class _Reading:
    tools: ChatTools
    channel: Channel
    history: History
    context: TurnContext

    async def run(self, wanted: Wanted) -> ToolResult:
        zone = await self._zone()
        since = _moment(wanted.since, zone)
        until = _moment(wanted.until, zone, end_of_day=True)
        if since and until and since >= until:
            raise RefusedCallError("since must be before until")
        try:
            with anyio.fail_after(SECONDS):
                location = await self._permitted(wanted)
                linked = await self._linked(location)
                transcript = await self._transcript(location, linked, since, until)
        except (ConnectionLostError, TimeoutError) as error:
            raise RefusedCallError(f"the chat could not be read: {str(error) or 'it took too long'}") from None
        text = ChatText(zone)
        files = await self._files(linked) if linked else []
        room = self.context.config.tools.result_characters
        if linked:
            others = [each for each in transcript.posts if each.message.key != linked.message.key]
            transcript = text.fitted(replace(transcript, posts=others), room // 3 if files else room * 3 // 4)
            thread = ["The rest of its thread:", text.coverage(transcript, since, until or now())] if others else []
            parts = [text.posts([linked]), *thread, text.posts(transcript.posts), *files]
        else:
            transcript = text.fitted(transcript, room)
            parts = [text.coverage(transcript, since, until or now()), text.posts(transcript.posts)]
        shown = [*transcript.posts, *filter(None, [linked])]
        await self.tools.store.run(lambda tx: self._note_copies(tx, shown), durable=False)
        return ToolResult("\n\n".join(filter(None, parts)), found=await anyio.to_thread.run_sync(self._names, shown))

    async def _zone(self) -> tzinfo:
        asker = self.context.senders[-1]
        profiles = await self.tools.store.run(lambda tx: read_profiles(tx, [asker]), durable=False)
        return ZoneInfo(timezone_of(self.context.config, asker, profiles[asker.sender.id]))

    async def _permitted(self, wanted: Wanted) -> Location:
        here = self.context.address
        location: Location | None = Location(place=here if wanted.thread else replace(here, thread_id=""))
        if wanted.chat and (reference := wanted.chat.removeprefix(f"{here.channel}:")) != here.chat_id:
            try:
                location = await self.history.locate(reference, here)
            except ConnectionLostError:
                location = None
        access = await access_to_chat(self.history, self.context, location.place) if location else "never"
        if location is None or access != "here":
            raise RefusedCallError(_NOT_HERE if access == "privately" else _NOT_FOR_THEM)
        return location

    async def _linked(self, location: Location) -> Posted | None:
        if not location.message_id:
            return None
        if (linked := await self.history.message(location)) is None:
            raise RefusedCallError("that message no longer exists")
        return linked

    async def _transcript(
        self, location: Location, linked: Posted | None, since: datetime | None, until: datetime | None
    ) -> Transcript:
        if linked and not location.place.thread_id:
            return Transcript()
        transcript = await self.history.read(location.place, since, until, MOST_IN_A_SPAN if since else RECENT)
        # The question is known already, and this turn's own draft may stand after it.
        asked = {each.original.key for each in self.context.entries}
        asked_at = self.context.first.original.sent_at
        posts = [
            each
            for each in transcript.posts
            if each.message.key not in asked and not (each.is_own and each.message.sent_at > asked_at)
        ]
        return replace(transcript, posts=posts)

    async def _files(self, linked: Posted) -> list[str]:
        texts = []
        message = linked.message
        attachments = [*message.attachments, *(each for quote in message.quotes for each in quote.attachments)]
        for each in attachments[:MAX_ATTACHMENTS]:
            name = "The voice note" if each.kind == "audio" else f"The file {each.name}"
            try:
                text = await self.tools.attachments.text_of(self.channel, self.context.first, each)
                texts.append(f"{name}:\n\n{text}")
            except (AudioError, DownloadError, UnreadableFileError) as error:
                texts.append(f"{name} was not read, because {error}.")
        return texts

    def _note_copies(self, tx: Transaction, posts: Sequence[Posted]) -> None:
        """Under the message that began the work, since what one agent reads may reach the others' turns."""
        first = self.context.first
        if tx.inbox.has_all([first.id]):
            holder = first.id if self.context.is_scheduled else self.context.chain
            tx.copies.note_read(first.conversation_id, holder, [each.message for each in posts])

    def _names(self, posts: Sequence[Posted]) -> tuple[Finding, ...]:
        """Authors are hidden as a sender's name is. With no sentence around them, names are easily missed."""
        pipeline = self.tools.live.pipeline.for_chat(self.context.address)
        names = {each.message.sender.name for each in posts if not each.is_own}
        channel = self.context.address.channel
        return tuple(found for name in names for found in marked_name(pipeline, name, channel, Known()).findings)


def _moment(written: str | None, zone: tzinfo, *, end_of_day: bool = False) -> datetime | None:
    """With `end_of_day`, a date without a time includes that day."""
    if not written or written.lower() == "now":
        return None
    if ago := _AGO.fullmatch(written):
        return now() - timedelta(**{_UNITS[ago[2].lower()]: int(ago[1])})
    try:
        moment = datetime.fromisoformat(written)
        moment += timedelta(days=end_of_day and len(written) <= len("2026-01-31"))
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise RefusedCallError("write a time as 2026-01-31T09:00, or as 30m, 12h or 7d") from None
