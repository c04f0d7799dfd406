"""Fetches what a message brought along, in memory, and takes it through the gates with the message."""

import logging
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

import anyio
import tenacity

from adapters.adapter import DownloadError, TooLargeError
from adapters.files.read import UnreadableFileError, is_image, read_file
from adapters.message import Attachment, Message, Quote
from adapters.voice.queue import VoiceQueue
from adapters.voice.transcript import AudioError, Transcript
from gates.pipeline import Screening
from gates.redaction.placeholders import Marked
from gates.sources import Source
from gates.verdict import Drop, Facts
from gateway.agent.team.delegating import tell_of_drop
from gateway.common.clock import now
from gateway.common.logs import explained
from gateway.config.model import Config
from gateway.inbound.record import facts_about, joins_a_thread, place, record
from gateway.inbound.screening import Piece, Screened, screen
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

if TYPE_CHECKING:
    from adapters.voice.transcriber import Transcriber

MAX_ATTACHMENTS = 10
CONTEXT_SECONDS = 15
NO_IMAGES = "images cannot be checked for private details, so they are not shown to the model"
_NOUNS = {"audio": "recording", "image": "image", "file": "file"}
log = logging.getLogger(__name__)


def load_transcriber(config: Config) -> "Transcriber":
    from adapters.voice.transcriber import Transcriber
    from gateway.weights.whisper import whisper_folder

    return Transcriber(whisper_folder(config.model_source(config.voice.model)), config.voice)


class Reader:
    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store, self._live, self._voice = store, live, live.config.voice
        self._transcriptions = VoiceQueue(partial(load_transcriber, live.config))
        self._files_at_once = anyio.CapacityLimiter(4)

    async def read(self, channel: Channel, entry: InboxItem) -> None:
        """Leaves the entry ready, held, or closed with a word on why."""
        message, began = entry.original, now()
        await channel.started.wait()
        joining, facts = await self._store.run(
            lambda tx: (
                joins_a_thread(tx, entry.conversation_id, message, entry.id) and not entry.delegation,
                facts_about(tx, entry),
            )
        )
        if joining:
            message = replace(message, quotes=(*await self._earlier(channel, message), *message.quotes))
        source: Source = "unowned_message" if entry.delegation and entry.delegation.configured else "admitted_message"
        screened = await anyio.to_thread.run_sync(screen, self._live.pipeline, message, facts, source)
        screened, problems = replace(screened, original=entry.original), []
        for index, attachment in enumerate(message.attachments[:MAX_ATTACHMENTS]):
            if screened.stop:
                break
            screened, problem = await self._attach(channel, entry, screened, index, facts)
            if problem:
                which = f"attachment {index + 1}" if len(message.attachments) > 1 else f"the {_NOUNS[attachment.kind]}"
                problems.append((which, problem))
        if len(message.attachments) > MAX_ATTACHMENTS:
            problems.append(("the rest", f"the limit is {MAX_ATTACHMENTS} attachments in a message"))
        screened = await anyio.to_thread.run_sync(screened.sharing, self._live.pipeline)
        await self._store.run(lambda tx: self._commit(tx, entry, screened, problems, began))

    async def _earlier(self, channel: Channel, message: Message) -> list[Quote]:
        """A thread that cannot be read does not keep its question from being answered."""
        if not (limit := self._live.config.context.messages):
            return []
        try:
            with anyio.fail_after(CONTEXT_SECONDS):
                earlier = await channel.adapter.earlier(message, limit)
        except Exception as error:
            log.warning("%s: a thread could not be read: %s", channel.name, explained(error))
            return []
        return [each for each in earlier if all(each.text != quote.text for quote in message.quotes)]

    async def _attach(
        self, channel: Channel, entry: InboxItem, screened: Screened, index: int, facts: Facts
    ) -> tuple[Screened, str]:
        """Returns the message with the attachment, or else with why it had to go without."""
        attachment = screened.original.attachments[index]
        try:
            if attachment.kind == "audio":
                return await self._hear(await self._transcribe(channel, entry, attachment), screened, facts)
            async with self._files_at_once:
                return await self._open(channel, screened, index, facts)
        except (AudioError, DownloadError, UnreadableFileError) as error:
            log.info("%s: an attachment was not read: %s", channel.name, error)
            return screened, str(error)
        except Exception as error:
            log.error("%s: an attachment could not be read: %s", channel.name, explained(error))
            return screened, "something went wrong on my side, and an admin will find it in the log"

    async def _transcribe(self, channel: Channel, entry: InboxItem, audio: Attachment) -> Transcript:
        async def note(error: str, **fields: object) -> None:
            end = now()
            await self._store.run(lambda tx: tx.traces.read(entry.id, "transcription", began, end, error, fields))

        began, sender = now(), f"{channel.name}:{entry.original.sender.id}"
        try:
            limit = _limit(channel, audio, self._voice.max_bytes)
            transcript = await self._transcriptions.transcribe(sender, partial(_fetch, channel, audio, limit))
        except Exception as error:
            await note(type(error).__name__)
            raise
        await note("", audio_seconds=transcript.seconds, language=transcript.language)
        return transcript

    async def _hear(self, transcript: Transcript, screened: Screened, facts: Facts) -> tuple[Screened, str]:
        if not transcript.text:
            return screened, "no speech heard"
        result = await self._screen(screened, transcript.text, "transcript", facts)
        texts = (*(screened.texts or ()), result.text or Marked(""))
        return replace(screened.including(result), texts=texts, voice=True), ""

    async def _open(self, channel: Channel, screened: Screened, index: int, facts: Facts) -> tuple[Screened, str]:
        config, attachment = self._live.config, screened.original.attachments[index]
        if attachment.kind == "image" and not config.files.images:
            return screened, NO_IMAGES
        content = await _fetch(channel, attachment, _limit(channel, attachment, config.files.max_megabytes * 10**6))
        if is_image(content):
            if not config.files.images:
                return screened, NO_IMAGES
            return replace(screened, images=(*screened.images, Attachment(kind="image", content=content))), ""
        # One allowance for all of a message's files, so that together they cannot fill the model's context.
        used = sum(len(piece.text.text) for piece in screened.pieces if piece.tag == "attachment")
        text = await read_file(content, max_characters=max(config.gates.size.max_characters - used, 0))
        result = await self._screen(screened, text, "file", facts)
        problem = "what it holds is not allowed here" if isinstance(result.stop, Drop) else ""
        return screened.with_file(result, screened.file_names[index]), problem

    async def _screen(self, screened: Screened, text: str, part: Source, facts: Facts) -> Screening:
        message = replace(screened.original, text=text, voice=part == "transcript")
        return await anyio.to_thread.run_sync(self._live.pipeline.screen, message, facts, part)

    def _commit(
        self, tx: Transaction, entry: InboxItem, screened: Screened, problems: list[tuple[str, str]], began: datetime
    ) -> None:
        if not tx.inbox.is_current(entry):
            return
        config, address = self._live.config, entry.original.address
        files = [piece for piece in screened.pieces if piece.tag == "attachment"]
        readable = files or screened.images or any(each.text for each in screened.texts or ())
        for which, problem in problems:
            screened = screened.adding(Piece(tag="notice", text=Marked(f"Not included: {which}, because {problem}.")))
        _, envelope = record(tx, config, screened, entry, began=began)
        place(tx, config, screened, entry.id, was=entry.state, read=True)
        if isinstance(screened.stop, Drop) and entry.delegation and entry.delegation.origin in ("result", "schedule"):
            tell_of_drop(tx, config, entry, screened.decision.gate)
        if screened.stop:
            return
        if problems:
            complaint = "\n".join(f"I could not use {which}: {problem}." for which, problem in problems)
            tx.outbox.tell(entry.conversation_id, address, complaint, about=entry.id)
            if not readable and all(problem != NO_IMAGES for _, problem in problems):
                tx.inbox.close([entry.id], "unreadable")
        if self._voice.echo and screened.voice and envelope:
            tx.outbox.tell(entry.conversation_id, address, f"I heard: {envelope.message.text}", about=entry.id)


def _limit(channel: Channel, attachment: Attachment, configured: int) -> int:
    """Refuses at once what is declared too large. The download enforces the limit on what is not."""
    limit = min(configured, channel.adapter.capabilities.download_limit or configured)
    if max(attachment.size, len(attachment.content or b"")) > limit:
        raise TooLargeError(limit)
    return limit


@tenacity.retry(
    retry=tenacity.retry_if_exception(lambda error: isinstance(error, DownloadError) and error.passing),
    wait=tenacity.wait_exponential(),
    stop=tenacity.stop_after_attempt(4),
    reraise=True,
)
async def _fetch(channel: Channel, attachment: Attachment, limit: int) -> bytes:
    return await channel.adapter.download(attachment, limit) if attachment.content is None else attachment.content
