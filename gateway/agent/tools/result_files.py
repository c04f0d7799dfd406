"""Reads the files in a tool's result as it would a person's attachments, and keeps them to be passed on."""

from dataclasses import dataclass, field, replace

from adapters.files.read import UnreadableFileError
from adapters.upload import OutboundFile
from gates.redaction.known import Known
from gates.redaction.marked import Marked
from gates.verdict import Facts
from gateway.agent.context import TurnContext
from gateway.agent.tools.tool import ToolResult
from gateway.domain.envelope import notice_tag
from gateway.domain.kept_file import KeptFile
from gateway.inbound.file_intake import FileIntake
from gateway.inbound.file_presenting import Presenter
from gateway.inbound.file_screening import MarkedFile
from gateway.inbound.judging import judged_file
from gateway.inbound.screener import Screener
from gateway.inbound.screening import marked_name
from gateway.outbound.files import suffix_of
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store

MAX_FILES = 10


@dataclass
class ResultFiles:
    texts: list[str] = field(default_factory=list)
    """For the model. They are redacted and escaped."""
    kept: list[KeptFile] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.texts.append(notice_tag(text))


async def read_result_files(
    store: Store, live: LiveConfig, context: TurnContext, call_id: int, given: ToolResult
) -> ResultFiles:
    """Call it before the result's text is screened, so that what the files give away is hidden there too."""
    result = ResultFiles()
    files = given.files
    if not files:
        return result
    config = live.config
    intake = FileIntake(store, live, context.first)
    sender_id = context.first.original.sender.id
    # Calls run side by side, so the call's id keeps their files' names apart.
    presenter = Presenter(
        await intake.number([], sender_id), config.files.images, config.tools.result_characters, suffix=f"_{call_id}"
    )
    passed_on: set[str] = set()
    for position, file in enumerate(files[:MAX_FILES], 1):
        try:
            marked = await _screened(intake, file, given.text[: config.tools.result_characters])
            presenter.number = await intake.number(marked.parts, sender_id)
            presented = await presenter.present(marked, position)
        except UnreadableFileError as error:
            result.note(f"File {position} ({len(file.content):,} bytes) cannot be read or passed on, because {error}.")
            continue
        result.texts += (each.render() for each in presented.enclosures)
        result.kept += presented.kept
        for notice in presented.notices:
            result.note(notice.text)
        if _must_stay_here(marked):
            result.note(f"File {position} cannot be passed on: it holds values that stay hidden, or unread pages.")
            continue
        shown_name = marked.name.fill(presenter.number)
        name = replace(presenter, taken_names=passed_on).unique(shown_name) + _plain_suffix(shown_name)
        words = "\n".join([*(each.text for each in presented.enclosures), *(each.text for each in presented.kept)])
        result.kept.append(KeptFile(kind="original", name=name, text=words, content=file.content))
        result.note(f'To pass file {position} on to the user, call send_file with the name "{name}" alone.')
    if len(files) > MAX_FILES:
        result.note(f"Files beyond the first {MAX_FILES} were left out.")
    return result


async def _screened(intake: FileIntake, file: OutboundFile, text: str) -> MarkedFile:
    """What is found in the `text` beside it is hidden in the file too. Raises `UnreadableFileError`."""
    megabytes = intake.live.config.files.max_megabytes
    if len(file.content) > megabytes * 10**6:
        raise UnreadableFileError(f"it is too large: the limit is {megabytes} MB")
    message = replace(intake.item.original, text="", attachments=(), quotes=())
    pipeline = intake.live.pipeline.for_chat(message.address)

    def search(known: Known) -> tuple[Marked, Marked]:
        beside = pipeline.screen(replace(message, text=text), Facts(), "withheld_part").text or Marked("")
        return marked_name(pipeline, file.name, message.address.channel, known, person=False), beside

    name, beside = await Screener(intake.store, intake.live).in_thread(message, search)
    read = await intake.screen(file.content, name, message, Facts(), "tool_result")
    if read.verdict and (read.verdict.stop or read.verdict.text is None):
        raise UnreadableFileError("what it holds is not allowed here")
    _, [marked] = await intake.share([beside], [read.file])
    if (judged := await judged_file(Screener(intake.store, intake.live), marked, intake.item)) is None:
        raise UnreadableFileError("what it holds is not allowed here")
    return judged


def _must_stay_here(file: MarkedFile) -> bool:
    """The chat would get its very bytes, with any card or secret that a reply keeps hidden."""
    findings = (each for part in file.parts for each in part.findings)
    return bool(file.contents.unread_pages) or any(each.treatment not in ("placeholder", "leave") for each in findings)


def _plain_suffix(name: str) -> str:
    suffix = suffix_of(name)
    return suffix if suffix[1:].isalnum() and len(suffix) < 8 else ""
