"""The steps that a file takes whoever brought it, a person or a tool: read it, screen it, and number its values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import anyio

from adapters.files.contents import Contents, too_long
from adapters.files.kinds import kind_of
from adapters.files.read import read_file
from adapters.message import Message
from gates.pipeline import Screening
from gates.redaction.finding import Finding
from gates.redaction.known import Known
from gates.redaction.marked import Marked, Numbering
from gates.sources import Source
from gates.verdict import Facts
from gateway.common.errors import AbandonedError
from gateway.inbound.file_screening import KnownValues, MarkedFile, marked_file, screen_contents, summary
from gateway.inbound.screener import Screener
from gateway.inbound.settings import FileSettings
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem

VALUES_AT_ONCE = 250
"""In one transaction, for which every other chat waits."""


@dataclass(frozen=True)
class ScreenedFile:
    file: MarkedFile
    verdict: Screening | None
    """None for a picture without text."""


async def contents_of(content: bytes, name: str, settings: FileSettings) -> Contents:
    """Raises `UnreadableFileError`."""
    if settings.images is True and kind_of(content) == "picture":
        return Contents()
    limit = settings.max_characters + settings.max_table_characters
    contents = await read_file(content, name=name, max_characters=limit, ocr=settings.images is not False)
    in_tables = sum(len(each.rows) for each in contents.sheets)
    if contents.size - in_tables > settings.max_characters:
        raise too_long(settings.max_characters)
    if in_tables > settings.max_table_characters:
        raise too_long(settings.max_table_characters)
    return contents


@dataclass(frozen=True)
class FileIntake:
    """For the files of one message, or of one of its turn's tool calls."""

    store: Store
    live: LiveConfig
    item: InboxItem

    async def screen(
        self, content: bytes, name: Marked, message: Message, facts: Facts, source: Source
    ) -> ScreenedFile:
        """Raises `UnreadableFileError`. Its parts may be `Unjudged`: `share` them first, then see `judging.py`."""
        contents = await contents_of(content, name.text, self.live.config.files)
        picture = content if kind_of(content) == "picture" else None
        return await self._screen(contents, name, picture, replace(message, voice=False), facts, source)

    async def screen_transcript(self, text: str, message: Message, facts: Facts, source: Source) -> ScreenedFile:
        """A long recording is read as a document, in which dictated values are looked for too."""
        spoken = replace(message, voice=True)
        read = await self._screen(Contents(text=text), Marked("transcript"), None, spoken, facts, source)
        return replace(read, file=replace(read.file, is_transcript=True))

    async def _screen(
        self, contents: Contents, name: Marked, picture: bytes | None, message: Message, facts: Facts, source: Source
    ) -> ScreenedFile:
        screener = Screener(self.store, self.live)
        pipeline = self.live.pipeline

        def run_gates(known: Known) -> list[Screening]:
            return screen_contents(pipeline, message, replace(facts, known=known), source, contents)

        results = await screener.in_thread(_sized(message, contents), run_gates)
        file = await anyio.to_thread.run_sync(marked_file, name, contents, results, picture)
        return ScreenedFile(file, summary(results) if results else None)

    async def share(
        self, texts: Sequence[Marked], files: Sequence[MarkedFile]
    ) -> tuple[list[Marked], list[MarkedFile]]:
        """Hides in all of them what was found in any."""
        message = self.item.original
        pipeline = self.live.pipeline

        def work(of_chat: Known) -> tuple[list[Marked], list[MarkedFile]]:
            parts = [*texts, *(part for file in files for part in file.parts)]
            known = KnownValues(pipeline, message.address, parts, of_chat)
            return list(map(known.in_text, texts)), list(map(known.in_file, files))

        largest = max((file.contents for file in files), key=lambda each: each.size, default=Contents())
        return await Screener(self.store, self.live).in_thread(_sized(message, largest), work)

    async def number(self, parts: Iterable[Marked], user_id: str) -> Numbering:
        """Stores their values in the vault. Raises `AbandonedError` if the message is erased meanwhile."""
        values = await anyio.to_thread.run_sync(_distinct_values, parts)
        numbers: dict[Finding, int] = {}
        for start in range(0, len(values), VALUES_AT_ONCE):
            batch = values[start : start + VALUES_AT_ONCE]
            # They need no flush of their own: the transaction that stores the file flushes them too.
            numbers |= await self.store.run(partial(self._save, batch, user_id), durable=False)
        return lambda finding, _: numbers[_key(finding)]

    def _save(self, values: list[tuple[Finding, str]], user_id: str, tx: Transaction) -> dict[Finding, int]:
        if not tx.inbox.has_all([self.item.id]):
            raise AbandonedError
        return tx.vault.numbered(
            self.item.original.address,
            lambda numbering: {_key(finding): numbering(user_id)(finding, spelling) for finding, spelling in values},
        )


def _distinct_values(parts: Iterable[Marked]) -> list[tuple[Finding, str]]:
    values: dict[Finding, tuple[Finding, str]] = {}
    for part in parts:
        for finding in part.findings:
            if finding.treatment != "leave":
                values.setdefault(_key(finding), (finding, part.text[finding.start : finding.end]))
    return list(values.values())


def _key(finding: Finding) -> Finding:
    """The same wherever the value stands."""
    return replace(finding, start=0, end=0)


def _sized(message: Message, contents: Contents) -> Message:
    """The screener goes by a message's length to decide whether its sender's texts take turns."""
    return replace(message, text=max([contents.text, *(each.rows for each in contents.sheets)], key=len), quotes=())
