"""Puts all the parts of a message that rules with `about` are due for before the judge, in one request.

Call it once the parts have shared their findings, since one may give away a value in another.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from gates.pipeline import Screening
from gates.redaction.marked import Marked
from gates.rules.judging import JUDGE, Judged, Unjudged
from gates.verdict import Drop
from gateway.domain.notices import reading
from gateway.inbound.file_screening import MarkedFile, MarkedSheet, summary
from gateway.inbound.screener import Screener
from gateway.inbound.screening import MarkedEnclosure, ScreenedMessage
from gateway.store.inbox import InboxItem


@dataclass(frozen=True)
class JudgedWithFiles:
    screened: ScreenedMessage
    files: dict[int, MarkedFile]
    """By their index among the attachments. Those that are not allowed are missing."""


async def judged_message(screener: Screener, screened: ScreenedMessage, item: InboxItem) -> ScreenedMessage:
    return (await judged_with_files(screener, screened, {}, item)).screened


async def judged_with_files(
    screener: Screener, screened: ScreenedMessage, files: Mapping[int, MarkedFile], item: InboxItem
) -> JudgedWithFiles:
    """As with other rules, a dropped file is left out, and so is a held one that somebody else sent."""
    of_message = unjudged_parts(screened)
    of_files = [] if screened.stop else [part for file in files.values() for part in _unjudged_in(file)]
    judgements = await screener.judge([*of_message, *of_files], item)
    by_part = dict(zip(map(id, of_files), judgements[len(of_message) :], strict=True))
    screened = with_judgements(screened, of_message, judgements[: len(of_message)])
    allowed = dict(files)
    for index, file in files.items():
        if screened.stop or not _unjudged_in(file):
            continue
        allowed[index], verdict = _with_judged_parts(file, by_part)
        if _is_left_out(verdict, is_quoted=screened.attachments[index].is_quoted):
            screened = screened.without(replace(verdict, text=None))
            del allowed[index]
        else:
            screened = screened.including(verdict)
    return JudgedWithFiles(screened, allowed)


async def judged_file(screener: Screener, file: MarkedFile, item: InboxItem) -> MarkedFile | None:
    """For a file in a tool's result. None if a rule stops it."""
    file, verdict = await file_after_judging(file, lambda parts: screener.judge(parts, item))
    return None if verdict and verdict.stop else file


async def file_after_judging(
    file: MarkedFile, judge: Callable[[Sequence[Unjudged]], Awaitable[list[Judged]]]
) -> tuple[MarkedFile, Screening | None]:
    """The verdict holds only what the judged rules add. It is None if none was due."""
    if not (parts := _unjudged_in(file)):
        return file, None
    return _with_judged_parts(file, dict(zip(map(id, parts), await judge(parts), strict=True)))


def unjudged_parts(screened: ScreenedMessage) -> list[Unjudged]:
    """None of a message that is already stopped. After a release it is screened again."""
    texts = [*(screened.texts or ()), *(each.text for each in screened.enclosures)]
    return [] if screened.stop else [each for each in texts if isinstance(each, Unjudged)]


def with_judgements(
    screened: ScreenedMessage, parts: Sequence[Unjudged], judgements: Sequence[Judged]
) -> ScreenedMessage:
    for part, judged in zip(parts, judgements, strict=True):
        if screened.stop:
            break
        result = _as_screening(judged)
        enclosure = next((each for each in screened.enclosures if each.text is part), None)
        is_quoted = enclosure is not None and (enclosure.tag == "quoted" or bool(enclosure.user_id))
        if enclosure is None or not _is_left_out(result, is_quoted=is_quoted):
            routed = screened.agent or ("" if enclosure else judged.candidate.agent)
            screened = _with_text(replace(screened, agent=routed).including(result), part, judged.text)
        elif is_quoted:
            screened = _left_out(screened.without(result), part, "A quoted message was withheld.")
            screened = replace(screened, withheld_quotes=screened.withheld_quotes + 1)
        else:
            screened = _left_out(screened.without(result), part, "Not included: a file, which a rule does not allow.")
            omission = reading.UNUSABLE_FILE(reason=reading.NOT_ALLOWED())
            screened = replace(screened, omissions=(*screened.omissions, omission))
    return screened


def _is_left_out(verdict: Screening, *, is_quoted: bool) -> bool:
    """Other people's words cannot stop a message, but a judge that fails does."""
    return isinstance(verdict.stop, Drop) or (is_quoted and bool(verdict.stop) and verdict.decision.gate != JUDGE)


def _as_screening(judged: Judged) -> Screening:
    return Screening(judged.decision, judged.stop, judged.candidate, judged.text)


def _unjudged_in(file: MarkedFile) -> list[Unjudged]:
    return [each for each in file.parts if isinstance(each, Unjudged)]


def _with_judged_parts(file: MarkedFile, by_part: Mapping[int, Judged]) -> tuple[MarkedFile, Screening]:
    """`by_part` goes by the identity of each text. Also returns one verdict for the whole file."""

    def after(part: Marked) -> Marked:
        return by_part[id(part)].text if id(part) in by_part else part

    verdict = summary([_as_screening(by_part[id(part)]) for part in _unjudged_in(file)])
    sheets = (
        MarkedSheet(after(each.name), after(each.remarks), tuple(map(after, each.pieces))) for each in file.sheets
    )
    return replace(file, text=after(file.text), sheets=tuple(sheets)), verdict


def _with_text(screened: ScreenedMessage, old: Marked, new: Marked) -> ScreenedMessage:
    texts = tuple(new if each is old else each for each in screened.texts or ())
    enclosures = tuple(replace(each, text=new) if each.text is old else each for each in screened.enclosures)
    return replace(screened, texts=texts, enclosures=enclosures)


def _left_out(screened: ScreenedMessage, part: Marked, for_model: str) -> ScreenedMessage:
    notice = MarkedEnclosure(tag="notice", text=Marked(for_model))
    return replace(screened, enclosures=tuple(notice if each.text is part else each for each in screened.enclosures))
