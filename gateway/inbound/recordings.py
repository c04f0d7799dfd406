"""Transcribes a message's recordings: a note at once, and a long one in the background, from where it had got to."""

import hashlib
import json
import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import anyio

from adapters.adapter import DownloadError
from adapters.message import Attachment, Message
from adapters.threads import in_thread
from adapters.voice.queue import VoiceQueue
from adapters.voice.timed_text import timed_text
from adapters.voice.transcript import RATE, AudioError, Hints, LongRecordingError, Progress, Transcript
from gateway.common.clock import now
from gateway.common.logs import explained
from gateway.config.model import Config
from gateway.domain.notices import reading
from gateway.domain.notices import voice as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.inbound.downloads import download
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.voice import Recording

if TYPE_CHECKING:
    from adapters.voice.transcriber import Transcriber

MAX_WAITING = 50
MAX_WAITING_PER_SENDER = 10
MAX_STARTS = 5
PROGRESS_SECONDS = 30
LARGEST_KEPT_BYTES = 50_000_000
"""A long recording stays in memory while it is transcribed. Compacted, three hours of it take less than this."""
log = logging.getLogger(__name__)


class SetAsideError(Exception):
    """The message waits for a long recording. It comes back to its conversation when that is transcribed."""


@dataclass(frozen=True)
class Heard:
    text: str = field(repr=False)
    is_long: bool = False
    """It has times and paragraphs, and is read as a document."""


def load_transcriber(config: Config) -> "Transcriber":
    from adapters.voice.transcriber import Transcriber
    from gateway.weights.whisper import whisper_folder

    return Transcriber(whisper_folder(config.model_source(config.voice.model)), config.voice)


class RecordingReader:
    """Owns the speech model, which the notes and the long recordings share."""

    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store = store
        self._live = live
        self.queue = VoiceQueue(partial(load_transcriber, live.config))
        self.news = anyio.Event()
        """Set, and replaced, when this daemon has left voice work in the database."""

    async def hear(self, channel: Channel, item: InboxItem, audio: Attachment) -> Heard:
        """For a recording that `item` brings. Raises `SetAsideError`, `AudioError` or `DownloadError`."""
        digest = await anyio.to_thread.run_sync(self._digest, audio)
        recording = await self._store.run(lambda tx: tx.recordings.get(item.id, digest), durable=False)
        if recording and recording.state == "failed":
            raise AudioError(recording.problem)
        if recording and recording.state == "done":
            language = recording.segments[0].language if recording.segments else ""
            await self._request_speech(channel, item, language)
            return Heard(timed_text(recording.segments), is_long=True)
        if recording is None and (transcript := await self.hear_note(channel, item, audio)):
            await self._request_speech(channel, item, transcript.language)
            return Heard(transcript.text)
        await self._store.run(partial(_set_aside, item, digest))
        self._announce()
        raise SetAsideError

    async def hear_note(self, channel: Channel, item: InboxItem, audio: Attachment) -> Transcript | None:
        """None if it is a long recording. Raises `AudioError` or `DownloadError`."""

        async def trace(error: str, **fields: object) -> None:
            end = now()
            await self._store.run(lambda tx: tx.traces.read(item.id, "transcription", began, end, error, fields))

        began = now()
        sender = f"{channel.name}:{item.original.sender.id}"
        hints = await self._store.run(partial(_hints, item.original), durable=False)
        try:
            transcript = await self.queue.transcribe(sender, partial(self._download, channel, audio), hints)
        except LongRecordingError:
            return None
        except Exception as error:
            await trace(type(error).__name__)
            raise
        await trace("", audio_seconds=transcript.seconds, language=transcript.language)
        return transcript

    async def transcribe_next(self, channels: Mapping[str, Channel]) -> bool:
        """Takes the oldest long recording to its end. Says whether there was one."""

        def begin(tx: Transaction) -> tuple[Recording, InboxItem] | None:
            recording = tx.recordings.next_waiting(names)
            if not (recording and (item := tx.inbox.get(recording.message_id))):
                return None
            tx.recordings.count_start(recording)
            return recording, item

        names = list(channels)
        if (found := await self._store.run(begin)) is None:
            return False
        recording, item = found
        problem = ""
        try:
            await self._transcribe(channels[item.original.address.channel], item, recording)
        except (AudioError, DownloadError) as error:
            problem = str(error)
        except StoreError:
            raise
        except Exception as error:
            log.error("A long recording could not be transcribed: %s", explained(error))
            problem = reading.OWN_FAULT().text
        await self._store.run(lambda tx: tx.recordings.finish(recording, problem))
        return True

    async def _transcribe(self, channel: Channel, item: InboxItem, recording: Recording) -> None:
        if recording.starts >= MAX_STARTS:
            raise AudioError("its transcription was interrupted several times at the same place")
        attachment = await anyio.to_thread.run_sync(self._attachment, item.original, recording.digest)
        await channel.started.wait()
        audio = await self._download(channel, attachment)
        hints = await self._store.run(partial(_hints, item.original), durable=False)
        # Where a notice cannot be edited, each one would be a new message.
        can_edit = channel.adapter.capabilities.edit_seconds is not None
        reported_at = -math.inf
        async with self.queue.transcriber() as transcriber:
            if len(audio) > LARGEST_KEPT_BYTES:
                audio = await in_thread(transcriber.compacted, audio)
            samples = recording.samples or await in_thread(transcriber.length, audio)
            steps = transcriber.batches(audio, hints, recording.samples_done)
            while step := await in_thread(_next_step, steps):
                is_due = anyio.current_time() - reported_at >= PROGRESS_SECONDS
                report = can_edit and (is_due or step.position >= samples)
                reported_at = anyio.current_time() if report else reported_at
                if not await self._store.run(partial(_advance, item, recording.digest, step, samples, report)):
                    return

    async def _download(self, channel: Channel, audio: Attachment) -> bytes:
        return await download(channel, audio, self._live.config.voice.max_bytes)

    async def _request_speech(self, channel: Channel, item: InboxItem, language: str) -> None:
        def request(tx: Transaction) -> bool:
            profile = tx.preferences.of(channel.name, item.original.sender.id)
            is_wanted = bool(profile.choice("speak")) and tx.inbox.has_all([item.id])
            if is_wanted:
                tx.spoken_answers.request(item.id, profile.language or language)
            return is_wanted

        if language and channel.adapter.capabilities.upload_limit and await self._store.run(request, durable=False):
            self._announce()

    def _announce(self) -> None:
        self.news.set()
        self.news = anyio.Event()

    def _attachment(self, message: Message, digest: bytes) -> Attachment:
        attachments = (*message.attachments, *(each for quote in message.quotes for each in quote.attachments))
        if found := next((each for each in attachments if self._digest(each) == digest), None):
            return found
        raise AudioError("it was taken out of the message")

    def _digest(self, audio: Attachment) -> bytes:
        reference = json.dumps(dict(audio.reference), sort_keys=True)
        return self._store.keys.digest("recording", reference, hashlib.sha256(audio.content or b"").hexdigest())


def _hints(message: Message, tx: Transaction) -> Hints:
    channel = message.address.channel
    people = tx.directory.some("person", ((channel, each) for each in tx.recordings.recent_senders(message.address)))
    others = sorted(people.values(), key=lambda each: each.seen_at, reverse=True)
    # One's own name alone is rarely said, and in a hint it can turn up in place of a mumble.
    names = [each.name for each in others if each.id != message.sender.id]
    names = [*(each.name for each in message.mentions), *names]
    language = tx.preferences.of(channel, message.sender.id).language or message.sender.language
    return Hints(language, tuple(name[:40] for name in dict.fromkeys(names) if name))


def _set_aside(item: InboxItem, digest: bytes, tx: Transaction) -> None:
    if not tx.inbox.is_current(item):
        return
    message = item.original
    recording = tx.recordings.get(item.id, digest)
    if recording is None:
        senders = tx.recordings.waiting_senders()
        if senders.count(f"{message.address.channel}:{message.sender.id}") >= MAX_WAITING_PER_SENDER:
            raise AudioError(f"{MAX_WAITING_PER_SENDER} of your long recordings are waiting, which is the limit")
        if len(senders) >= MAX_WAITING:
            raise AudioError(f"{MAX_WAITING} long recordings are waiting, which is the limit")
        tx.recordings.add(item.id, digest, _notify(tx, item, notices.QUEUED()))
    if recording is None or recording.state == "waiting":
        tx.recordings.set_message_aside(item.id)


def _next_step(steps: Iterator[Progress]) -> Progress | None:
    return next(steps, None)


def _advance(item: InboxItem, digest: bytes, step: Progress, samples: int, report: bool, tx: Transaction) -> bool:
    """False if the message has been stopped or erased."""
    if (recording := tx.recordings.get(item.id, digest)) is None:
        return False
    reply_id = recording.reply_id
    if report:
        total = round(samples / RATE / 60)
        progress = notices.PROGRESS(done=step.position // RATE // 60, total=total)
        reply_id = _notify(tx, item, notices.FINISHED(total=total) if step.position >= samples else progress, reply_id)
    tx.recordings.advance(recording, step, samples, reply_id)
    return True


def _notify(tx: Transaction, item: InboxItem, notice: Notice, replaces: int | None = None) -> int:
    address = item.original.address
    return tx.outbox.enqueue(OutboundMessage(item.conversation_id, address, notice, about=item.id, replaces=replaces))
