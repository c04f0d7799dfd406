"""Tries a file on the gates, as the attachment of the first message of a conversation."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

import anyio

from adapters.files.kinds import kind_of
from adapters.files.read import UnreadableFileError
from gates.decision import Decision
from gates.pipeline import Pipeline
from gates.redaction.known import Known
from gates.redaction.marked import counting
from gates.rules.judging import Judged, Unjudged
from gates.sample import Sample, SampleAttachment
from gates.verdict import Facts
from gateway.config.model import Config
from gateway.domain.envelope import escape
from gateway.domain.kept_file import KeptFile
from gateway.domain.notices import reading
from gateway.inbound.file_intake import contents_of
from gateway.inbound.file_presenting import Presenter
from gateway.inbound.file_screening import KnownValues, marked_file, screen_contents, summary
from gateway.inbound.judging import file_after_judging
from gateway.inbound.screening import marked_name


@dataclass(frozen=True)
class FileTrial:
    decision: Decision
    text: str | None = None
    """What the model would read with the message."""
    notices: tuple[str, ...] = ()
    """What the sender and the model would be told."""
    kept: tuple[KeptFile, ...] = ()
    """What the model's tools would reach."""


async def try_file(
    config: Config,
    pipeline: Pipeline,
    sample: Sample,
    name: str,
    content: bytes,
    judge: Callable[[Sequence[Unjudged]], Awaitable[list[Judged]]],
) -> FileTrial:
    """It blocks, so it is for commands. Raises `UnreadableFileError` with the reason that the sender would get."""
    settings = config.files
    is_picture = kind_of(content) == "picture"
    if len(content) > settings.max_megabytes * 10**6:
        raise UnreadableFileError(f"it is too large: the limit is {settings.max_megabytes} MB")
    if is_picture and settings.images is False:
        raise UnreadableFileError(reading.NO_IMAGES().text)
    attachment = SampleAttachment(kind="image" if is_picture else "file", name=name, size=len(content))
    message = sample.model_copy(update={"attachments": (attachment,)}).message()
    address = message.address
    contents = await contents_of(content, name, settings)
    results = await anyio.to_thread.run_sync(screen_contents, pipeline, message, Facts(), "document", contents)
    if not results and settings.images == "text":
        raise UnreadableFileError(reading.NO_TEXT_IN_IMAGE().text)
    verdict = summary(results) if results else None
    if verdict and verdict.stop:
        return FileTrial(verdict.decision)
    its_name = marked_name(pipeline.for_chat(address), name, address.channel, Known(), person=False)
    file = marked_file(its_name, contents, results, content if is_picture else None)
    file = KnownValues(pipeline, address, file.parts, Known()).in_file(file)
    file, judged = await file_after_judging(file, judge)
    if verdict and judged:
        verdict = replace(verdict, decision=verdict.decision.then(judged.decision))
        if judged.stop:
            return FileTrial(verdict.decision)
    presented = await Presenter(counting(), settings.images, config.gates.size.max_characters).present(file, 1)
    # The tags are shown only where they name something.
    texts = (each.render() if each.table or each.document else escape(each.text) for each in presented.enclosures)
    return FileTrial(
        verdict.decision if verdict else Decision(action="pass"),
        "\n".join(texts),
        tuple(each.text for each in presented.notices),
        tuple(presented.kept),
    )
