"""Fetches a message's files and recordings, in memory, and screens them as parts of the message."""

import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import anyio
import tenacity

from adapters.adapter import DownloadError, TooLargeError
from adapters.files.read import UnreadableFileError, extract_text, is_image
from adapters.message import Attachment
from adapters.voice.queue import VoiceQueue
from adapters.voice.transcript import AudioError, Transcript
from gates.pipeline import Screening
from gates.sources import Source
from gates.verdict import Drop, Facts
from gateway.common.clock import now
from gateway.common.logs import explained
from gateway.config.model import Config
from gateway.domain.notices import reading
from gateway.domain.notices.catalogue import Notice
from gateway.inbound.screener import Screener
from gateway.inbound.screening import ScreenedMessage
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError
from gateway.store.inbox import InboxItem

if TYPE_CHECKING:
    from adapters.voice.transcriber import Transcriber

MAX_ATTACHMENTS = 10
MAX_LISTED_PAGES = 30
_NOUNS = {"audio": "recording", "image": "image", "file": "file"}
_UNUSABLE = {"audio": reading.UNUSABLE_RECORDING, "image": reading.UNUSABLE_IMAGE, "file": reading.UNUSABLE_FILE}
log = logging.getLogger(__name__)


class WithAttachments(NamedTuple):
    screened: ScreenedMessage
    is_usable: bool
    """False if nothing is left for the model to answer."""


class _Attached(NamedTuple):
    screened: ScreenedMessage
    problem: Notice | str = ""
    """Why the attachment was left out, if it was."""


def load_transcriber(config: Config) -> "Transcriber":
    from adapters.voice.transcriber import Transcriber
    from gateway.weights.whisper import whisper_folder

    return Transcriber(whisper_folder(config.model_source(config.voice.model)), config.voice)


class AttachmentReader:
    """Owns the queue of transcriptions, and the limit on files that are read at once."""

    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store = store
        self._live = live
        self._screener = Screener(store, live)
        self._transcriptions = VoiceQueue(partial(load_transcriber, live.config))
        self._files_at_once = anyio.CapacityLimiter(4)

    async def read(self, channel: Channel, item: InboxItem, screened: ScreenedMessage, facts: Facts) -> WithAttachments:
        """The attachments of a held message are read too, since they may give away a value in its text."""
        attachments = screened.original.attachments
        has_refused_image = False
        for index in range(min(len(attachments), MAX_ATTACHMENTS)):
            if isinstance(screened.stop, Drop):
                break
            screened, problem = await self._attach(channel, item, screened, index, facts)
            if problem:
                screened = _left_out(screened, index, problem)
                has_refused_image |= problem == reading.NO_IMAGES()
        if len(attachments) > MAX_ATTACHMENTS:
            for_model = f"Not included: the rest, because the limit is {MAX_ATTACHMENTS} attachments in a message."
            screened = screened.with_omission(for_model, reading.TOO_MANY_ATTACHMENTS(limit=MAX_ATTACHMENTS))
        screened = await anyio.to_thread.run_sync(screened.with_shared_findings, self._live.pipeline)
        has_content = (
            bool(screened.images)
            or any(each.tag == "attachment" for each in screened.enclosures)
            or any(each.text for each in screened.texts or ())
        )
        # The model can still ask what a picture that it may not see was about.
        return WithAttachments(screened, has_content or has_refused_image)

    async def _attach(
        self, channel: Channel, item: InboxItem, screened: ScreenedMessage, index: int, facts: Facts
    ) -> _Attached:
        attachment = screened.original.attachments[index]
        try:
            if attachment.kind == "audio":
                return await self._add_transcript(await self._transcribe(channel, item, attachment), screened, facts)
            return await self._add_file(channel, screened, index, facts)
        except (AudioError, DownloadError, UnreadableFileError) as error:
            log.info("%s: an attachment was not read: %s", channel.name, error)
            return _Attached(screened, str(error))
        except StoreError:
            raise
        except Exception as error:
            log.error("%s: an attachment could not be read: %s", channel.name, explained(error))
            return _Attached(screened, reading.OWN_FAULT())

    async def _transcribe(self, channel: Channel, item: InboxItem, audio: Attachment) -> Transcript:
        async def trace(error: str, **fields: object) -> None:
            end = now()
            await self._store.run(lambda tx: tx.traces.read(item.id, "transcription", began, end, error, fields))

        began = now()
        sender = f"{channel.name}:{item.original.sender.id}"
        try:
            limit = _download_limit(channel, audio, self._live.config.voice.max_bytes)
            transcript = await self._transcriptions.transcribe(sender, partial(_fetch, channel, audio, limit))
        except Exception as error:
            await trace(type(error).__name__)
            raise
        await trace("", audio_seconds=transcript.seconds, language=transcript.language)
        return transcript

    async def _add_transcript(self, transcript: Transcript, screened: ScreenedMessage, facts: Facts) -> _Attached:
        if not transcript.text:
            return _Attached(screened, reading.NO_SPEECH())
        return _Attached(screened.with_transcript(await self._screen(screened, transcript.text, "transcript", facts)))

    async def _add_file(self, channel: Channel, screened: ScreenedMessage, index: int, facts: Facts) -> _Attached:
        config = self._live.config
        attachment = screened.original.attachments[index]
        if attachment.kind == "image" and not config.files.images:
            return _Attached(screened, reading.NO_IMAGES())
        async with self._files_at_once:
            limit = _download_limit(channel, attachment, config.files.max_megabytes * 10**6)
            content = await _fetch(channel, attachment, limit)
            if is_image(content):
                if not config.files.images:
                    return _Attached(screened, reading.NO_IMAGES())
                image = Attachment(kind="image", content=content)
                return _Attached(replace(screened, images=(*screened.images, image)))
            # One allowance for all of a message's files, so that together they cannot fill the model's context.
            used = sum(len(each.text.text) for each in screened.enclosures if each.tag == "attachment")
            file = await extract_text(content, max_characters=max(config.gates.size.max_characters - used, 0))
        result = await self._screen(screened, file.text, "file", facts)
        screened = screened.with_file(result, screened.file_names[index])
        if isinstance(result.stop, Drop):
            return _Attached(screened, reading.NOT_ALLOWED())
        if file.unread_pages:  # the model sees a line in place of each
            listed = [str(page) for page in file.unread_pages[:MAX_LISTED_PAGES]]
            pages = ", ".join([*listed, "…"] if len(file.unread_pages) > MAX_LISTED_PAGES else listed)
            omission = reading.UNREAD_PAGES(number=index + 1, pages=pages)
            screened = replace(screened, omissions=(*screened.omissions, omission))
        return _Attached(screened)

    async def _screen(self, screened: ScreenedMessage, text: str, source: Source, facts: Facts) -> Screening:
        pipeline = self._live.pipeline
        message = replace(screened.original, text=text, voice=source == "transcript")
        source = "withheld_part" if screened.stop else source
        return await self._screener.in_thread(
            message, lambda known: pipeline.screen(message, replace(facts, known=known), source)
        )


def _left_out(screened: ScreenedMessage, index: int, problem: Notice | str) -> ScreenedMessage:
    attachments = screened.original.attachments
    if len(attachments) > 1:
        which = f"attachment {index + 1}"
        for_sender = reading.UNUSABLE_ATTACHMENT(number=index + 1, reason=problem)
    else:
        which = f"the {_NOUNS[attachments[index].kind]}"
        for_sender = _UNUSABLE[attachments[index].kind](reason=problem)
    reason = problem if isinstance(problem, str) else problem.text
    return screened.with_omission(f"Not included: {which}, because {reason}.", for_sender)


def _download_limit(channel: Channel, attachment: Attachment, configured: int) -> int:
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
