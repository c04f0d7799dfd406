"""Fetches a message's files and recordings, in memory, and screens them as parts of the message."""

import logging
from dataclasses import dataclass, field, replace
from functools import partial

import anyio

from adapters.adapter import DownloadError
from adapters.files.kinds import kind_of
from adapters.files.read import UnreadableFileError, extract_text
from adapters.message import Attachment
from adapters.voice.transcript import AudioError
from gates.redaction.marked import Marked
from gates.sources import Source
from gates.verdict import Drop, Facts
from gateway.common.logs import explained
from gateway.config.chat_agents import agent_in
from gateway.domain.kept_file import KeptFile
from gateway.domain.notices import reading
from gateway.domain.notices.catalogue import Notice
from gateway.domain.notices.unreadable import translatable
from gateway.inbound.downloads import download
from gateway.inbound.file_intake import FileIntake, ScreenedFile
from gateway.inbound.file_presenting import Presented, Presenter, told_to_model
from gateway.inbound.file_screening import MarkedFile
from gateway.inbound.judging import judged_with_files
from gateway.inbound.recordings import RecordingReader, SetAsideError
from gateway.inbound.screener import Screener
from gateway.inbound.screening import MarkedEnclosure, NamedAttachment, ScreenedMessage
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.inbox import InboxItem

MAX_ATTACHMENTS = 10
_NOUNS = {"audio": "recording", "image": "image", "file": "file"}
_UNUSABLE = {"audio": reading.UNUSABLE_RECORDING, "image": reading.UNUSABLE_IMAGE, "file": reading.UNUSABLE_FILE}
log = logging.getLogger(__name__)


@dataclass
class WithAttachments:
    """A message as far as its attachments have been read."""

    screened: ScreenedMessage
    files: dict[int, MarkedFile] = field(default_factory=dict)
    """By their index among the attachments."""
    unused: list[Marked] = field(default_factory=list)
    """The texts of files that the model will not read. What was found in them is still hidden in the others."""
    kept: list[KeptFile] = field(default_factory=list)
    has_unseen_image: bool = False

    @property
    def is_usable(self) -> bool:
        """False if nothing is left for the model to answer. It can still ask what a picture was about."""
        screened = self.screened
        has_file = bool(screened.images) or any(each.tag == "attachment" for each in screened.enclosures)
        return has_file or self.has_unseen_image or any(each.text for each in screened.texts or ())

    def leave_out(self, index: int, problem: Notice | str) -> None:
        attachments = self.screened.attachments
        if len(attachments) > 1:
            which = f"attachment {index + 1}"
            for_sender = reading.UNUSABLE_ATTACHMENT(number=index + 1, reason=problem)
        else:
            kind = attachments[index].attachment.kind
            which = f"the {_NOUNS[kind]}"
            for_sender = _UNUSABLE[kind](reason=problem)
        reason = problem if isinstance(problem, str) else problem.text
        self.screened = self.screened.with_omission(f"Not included: {which}, because {reason}.", for_sender)
        self.has_unseen_image |= problem in (reading.NO_IMAGES(), reading.NO_TEXT_IN_IMAGE())

    def add(self, presented: Presented, source: NamedAttachment) -> None:
        screened = self.screened
        for each in (*presented.enclosures, *told_to_model(presented.notices)):
            screened = screened.adding(MarkedEnclosure.of(replace(each, user_id=source.user_id, key=source.key)))
        pictures = (Attachment(kind="image", content=each.content) for each in presented.kept if each.content)
        self.screened = replace(
            screened, images=(*screened.images, *pictures), omissions=(*screened.omissions, *presented.notices)
        )
        self.kept += presented.kept


class AttachmentReader:
    """Owns the reader of recordings, and the limit on files that are read at once."""

    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store = store
        self._live = live
        self._screener = Screener(store, live)
        self.recordings = RecordingReader(store, live)
        self._files_at_once = anyio.CapacityLimiter(4)

    async def read(self, channel: Channel, item: InboxItem, screened: ScreenedMessage, facts: Facts) -> WithAttachments:
        """The attachments of a held message are read too, since they may give away a value in its text."""
        result = WithAttachments(screened)
        for index in range(min(len(screened.attachments), MAX_ATTACHMENTS)):
            if isinstance(result.screened.stop, Drop):
                break
            if problem := await self._attach(channel, item, result, index, facts):
                result.leave_out(index, problem)
        if len(screened.attachments) > MAX_ATTACHMENTS:
            for_model = f"Not included: the rest, because the limit is {MAX_ATTACHMENTS} attachments in a message."
            for_sender = reading.TOO_MANY_ATTACHMENTS(limit=MAX_ATTACHMENTS)
            result.screened = result.screened.with_omission(for_model, for_sender)
        intake = FileIntake(self._store, self._live, item)
        parts, files = await intake.share([*result.screened.parts, *result.unused], list(result.files.values()))
        shared = dict(zip(result.files, files, strict=True))
        judged = await judged_with_files(self._screener, result.screened.with_parts(parts), shared, item)
        result.screened = judged.screened
        result.files = judged.files
        for index in sorted(shared.keys() - judged.files.keys()):
            result.leave_out(index, reading.NOT_ALLOWED())
        if result.screened.stop:
            self._enclose_beginnings(result)
        elif result.files:
            await self._present(intake, result)
        return result

    async def text_of(self, channel: Channel, item: InboxItem, attachment: Attachment) -> str:
        """Not screened. Raises `AudioError`, `DownloadError` or `UnreadableFileError`."""
        if attachment.kind == "audio":
            if (note := await self.recordings.hear_note(channel, item, attachment)) is None:
                raise AudioError("it is a long recording, which is transcribed only when a message replies to it")
            return note.text
        settings = self._live.config.files
        async with self._files_at_once:
            content = await self._download(channel, attachment)
            ocr = settings.images is not False
            return (
                await extract_text(content, name=attachment.name, max_characters=settings.max_characters, ocr=ocr)
            ).text

    async def _attach(
        self, channel: Channel, item: InboxItem, result: WithAttachments, index: int, facts: Facts
    ) -> Notice | str:
        """Returns why the attachment was left out, if it was."""
        named = result.screened.attachments[index]
        try:
            if named.attachment.kind == "audio":
                return await self._add_recording(channel, item, result, index, facts)
            return await self._add_file(channel, item, result, index, facts)
        except (AudioError, DownloadError, UnreadableFileError) as error:
            log.info("%s: an attachment was not read: %s", channel.name, error)
            return translatable(str(error))
        except (StoreError, SetAsideError):
            raise
        except Exception as error:
            log.error("%s: an attachment could not be read: %s", channel.name, explained(error))
            return reading.OWN_FAULT()

    async def _add_recording(
        self, channel: Channel, item: InboxItem, result: WithAttachments, index: int, facts: Facts
    ) -> Notice | str:
        screened = result.screened
        named = screened.attachments[index]
        transcript = await self.recordings.hear(channel, item, named.attachment)
        if not transcript.text:
            return reading.NO_SPEECH()
        source: Source = "withheld_part" if screened.stop else "document"
        if transcript.is_long:
            intake = FileIntake(self._store, self._live, item)
            read = await intake.screen_transcript(transcript.text, screened.original, facts, source)
            return self._take_file(result, index, read)
        pipeline = self._live.pipeline
        message = replace(screened.original, text=transcript.text, voice=True)
        source = "withheld_part" if screened.stop else "file" if named.is_quoted else "transcript"
        heard = await self._screener.in_thread(
            message, lambda known: pipeline.screen(message, replace(facts, known=known), source)
        )
        result.screened = (
            screened.with_quoted_voice(heard, named) if named.is_quoted else screened.with_transcript(heard)
        )
        return reading.NOT_ALLOWED() if named.is_quoted and heard.stop else ""

    async def _add_file(
        self, channel: Channel, item: InboxItem, result: WithAttachments, index: int, facts: Facts
    ) -> Notice | str:
        images = self._live.config.files.images
        screened = result.screened
        named = screened.attachments[index]
        if named.attachment.kind == "image" and images is False:
            return reading.NO_IMAGES()
        async with self._files_at_once:
            content = await self._download(channel, named.attachment)
            if kind_of(content) == "picture" and images is False:
                return reading.NO_IMAGES()
            source: Source = "withheld_part" if screened.stop else "document"
            intake = FileIntake(self._store, self._live, item)
            read = await intake.screen(content, named.name, screened.original, facts, source)
        return self._take_file(result, index, read)

    def _take_file(self, result: WithAttachments, index: int, read: ScreenedFile) -> Notice | str:
        screened = result.screened
        named = screened.attachments[index]
        verdict = read.verdict
        # Somebody else's file cannot hold the message that replies to it.
        if verdict and (screened.stop or isinstance(verdict.stop, Drop) or (verdict.stop and named.is_quoted)):
            result.screened = screened.without(replace(verdict, text=None))
            result.unused += read.file.parts
            return reading.NOT_ALLOWED() if verdict.stop else ""
        if verdict is None and self._live.config.files.images == "text":
            return reading.NO_TEXT_IN_IMAGE()
        result.screened = screened.including(verdict) if verdict else screened
        result.files[index] = read.file
        return ""

    async def _download(self, channel: Channel, attachment: Attachment) -> bytes:
        return await download(channel, attachment, self._live.config.files.max_megabytes * 10**6)

    def _enclose_beginnings(self, result: WithAttachments) -> None:
        """For the admin who reviews a held message. Its files are read afresh after a release."""
        for file in result.files.values():
            beginning = file.beginning.cut(self._live.config.gates.size.max_characters)
            result.screened = result.screened.adding(MarkedEnclosure(tag="attachment", text=beginning, name=file.name))

    async def _present(self, intake: FileIntake, result: WithAttachments) -> None:
        config = self._live.config
        screened = result.screened
        message = screened.original
        agent = config.roster[agent_in(config, message.address, screened.agent or message.agent)]
        presenter = Presenter(
            # The message's own values come first, so that numbers follow the order in which the model reads.
            number=await intake.number(screened.texts or (), message.sender.id),
            images=config.files.images,
            room=config.gates.size.max_characters,
            has_tools=agent.tools and not agent.url and not config.model.for_agent(agent.model).is_local,
            taken_names=await self._store.run(partial(_names_of_other_files, intake.item), durable=False),
        )
        for index, file in result.files.items():
            named = screened.attachments[index]
            presenter.number = await intake.number(file.parts, named.user_id or message.sender.id)
            try:
                result.add(await presenter.present(file, index + 1), named)
            except UnreadableFileError as error:
                result.leave_out(index, str(error))


def owner_of_files(tx: Transaction, item: InboxItem) -> int | None:
    """The id of the message that keeps an item's files. For an edit it is the edited one, if that is still stored."""
    if not item.is_edit:
        return item.id
    message = item.original
    stored = tx.message_erasure.find(tx.keys.digest(message.address.channel, message.key.rpartition("#")[0]))
    return next((each.id for each in stored if each.envelope), None)


def _names_of_other_files(item: InboxItem, tx: Transaction) -> set[str]:
    owner = owner_of_files(tx, item)
    return {each.name for each in tx.files.entries(item.conversation_id) if each.message_id != owner}
