"""Takes what was read from a file through the gates, in memory. All of it blocks, so call it from a worker thread."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from adapters.files.contents import Contents, Sheet
from adapters.message import Address, Message
from gates.decision import Decision, Step
from gates.pipeline import Pipeline, Screening
from gates.redaction.finding import Finding
from gates.redaction.folding import BLANK
from gates.redaction.known import Known
from gates.redaction.marked import Marked
from gates.redaction.overlaps import without_overlaps
from gates.redaction.repeats import find_repeats
from gates.sources import Source
from gates.verdict import Facts

PIECE_CHARACTERS = 50_000
"""A table is screened in pieces of this size, each under the headings, so that memory does not grow with it."""
MAX_RECORDED_FINDINGS = 1000
_BETWEEN_CELLS = f"\n{BLANK}\n"


@dataclass(frozen=True)
class MarkedSheet:
    name: Marked
    remarks: Marked
    pieces: tuple[Marked, ...]
    """Each begins with two lines: the row above the headings, and the headings."""


@dataclass(frozen=True, kw_only=True)
class MarkedFile:
    """A file with its findings. It holds raw text, so it is never stored."""

    name: Marked
    contents: Contents = field(repr=False)
    text: Marked
    sheets: tuple[MarkedSheet, ...] = ()
    picture: bytes | None = field(default=None, repr=False)
    is_transcript: bool = False

    @property
    def parts(self) -> list[Marked]:
        in_sheets = (part for sheet in self.sheets for part in (sheet.name, sheet.remarks, *sheet.pieces))
        return [self.name, self.text, *in_sheets]

    @property
    def beginning(self) -> Marked:
        return self.sheets[0].pieces[0] if self.sheets else self.text


def screen_contents(
    pipeline: Pipeline, message: Message, facts: Facts, source: Source, contents: Contents
) -> list[Screening]:
    """A result for each text of the file, in the order that `marked_file` expects.

    A table's rows are not searched for the chat's known values here: `KnownValues` does that more cheaply.
    """

    def screen(text: str, known: Known) -> Screening:
        return pipeline.screen(replace(message, text=text), replace(facts, known=known), source)

    # An empty text is left out, or a rule such as "must mention a ticket" would stop every table.
    results = [screen(text, facts.known) for text in _prose(contents) if text]
    return results + [screen(piece, Known()) for sheet in contents.sheets for piece in _pieces(sheet)]


def marked_file(name: Marked, contents: Contents, results: Sequence[Screening], picture: bytes | None) -> MarkedFile:
    texts = (each.text or Marked("") for each in results)
    text, *labels = [next(texts) if each else Marked("") for each in _prose(contents)]
    sheets = tuple(
        MarkedSheet(labels[2 * index], labels[2 * index + 1], tuple(next(texts) for _ in _pieces(sheet)))
        for index, sheet in enumerate(contents.sheets)
    )
    return MarkedFile(name=name, contents=contents, text=text, sheets=sheets, picture=picture)


def summary(results: Sequence[Screening]) -> Screening:
    """One verdict for the whole file: the strictest, with each gate's step once."""
    strictness = ["pass", "rewrite", "hold", "drop"]
    worst = max(results, key=lambda each: (bool(each.stop), each.text is None, strictness.index(each.decision.action)))
    if len(results) == 1:
        return worst
    steps: dict[str, Step] = {}
    for step in (step for each in results for step in each.decision.steps):
        kept = steps.setdefault(step.gate, step)
        if (strictness.index(step.action), bool(step.shadow)) > (strictness.index(kept.action), bool(kept.shadow)):
            steps[step.gate] = step
    within = f", in one of the file's {len(results)} parts"
    decision: Decision = replace(
        worst.decision,
        steps=tuple(
            each if each.action == "pass" else replace(each, reason=each.reason + within) for each in steps.values()
        ),
        findings=tuple(kind for each in results for kind in each.decision.findings)[:MAX_RECORDED_FINDINGS],
    )
    labels = tuple(dict.fromkeys(label for each in results for label in each.candidate.labels))
    return replace(worst, decision=decision, candidate=replace(worst.candidate, labels=labels))


def _prose(contents: Contents) -> list[str]:
    return [contents.text, *(text for sheet in contents.sheets for text in (sheet.name, sheet.remarks))]


def _pieces(sheet: Sheet) -> Iterator[str]:
    headings, _, body = sheet.rows.partition("\n")
    start = 0
    while start < len(body):
        end = body.find("\n", start + PIECE_CHARACTERS)
        end = len(body) if end < 0 else end
        yield f"{sheet.above}\n{headings}\n{body[start:end]}"
        start = end + 1


class KnownValues:
    """Hides in each part of a message what was found in any other, and in files what the chat has hidden."""

    def __init__(self, pipeline: Pipeline, address: Address, parts: Iterable[Marked], of_chat: Known) -> None:
        self._settings = pipeline.for_chat(address).redaction.settings
        self._channel = address.channel
        self._of_message = Known.of(finding for part in parts for finding in part.findings)
        self._of_chat = of_chat

    def in_text(self, part: Marked) -> Marked:
        repeats = find_repeats(part.text, self._of_message, self._settings, self._channel, part.findings)
        return _with(part, repeats)

    def in_file(self, file: MarkedFile) -> MarkedFile:
        sheets = tuple(
            MarkedSheet(self.in_text(each.name), self.in_text(each.remarks), self._in_rows(each.pieces))
            for each in file.sheets
        )
        # Another thread of the chat may have given a value away while the file was being read.
        text = self.in_text(file.text)
        text = _with(text, find_repeats(text.text, self._of_chat, self._settings, self._channel, text.findings))
        return replace(file, name=self.in_text(file.name), text=text, sheets=sheets)

    def _in_rows(self, pieces: Sequence[Marked]) -> tuple[Marked, ...]:
        """Each distinct cell is searched once, and alone. Across cells, a table of numbers would spell most PINs."""
        distinct = {cell: None for piece in pieces for _, cell in _open_cells(piece)}
        found: defaultdict[str, list[Finding]] = defaultdict(list)
        for batch in _batches(distinct):
            text = _BETWEEN_CELLS.join(batch)
            starts = [0, *accumulate(len(cell) + len(_BETWEEN_CELLS) for cell in batch)]
            for known in (self._of_message, self._of_chat):
                for repeat in find_repeats(text, known, self._settings, self._channel):
                    index = bisect_right(starts, repeat.start) - 1
                    found[batch[index]].append(_moved(repeat, -starts[index]))

        def repeats_in(piece: Marked) -> list[Finding]:
            cells = _open_cells(piece) if found else ()
            return [_moved(each, start) for start, cell in cells for each in found.get(cell, ())]

        return tuple(_within_cells(_with(piece, repeats_in(piece))) for piece in pieces)


def _open_cells(piece: Marked) -> Iterator[tuple[int, str]]:
    """The start and the text of each cell that is not hidden as a whole."""
    hidden = {(each.start, each.end) for each in piece.findings if each.treatment != "leave"}
    start = 0
    for cell in piece.text.replace("\n", "\t").split("\t"):
        if cell and (start, start + len(cell)) not in hidden:
            yield start, cell
        start += len(cell) + 1


def _batches(cells: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for cell in cells:
        batch.append(cell)
        if (size := size + len(cell)) > PIECE_CHARACTERS:
            yield batch
            batch = []
            size = 0
    yield batch


def _within_cells(piece: Marked) -> Marked:
    """A value that runs over several cells is hidden in each, or its placeholder would shift the columns."""
    findings = []
    for finding in piece.findings:
        cells = piece.text[finding.start : finding.end].replace("\n", "\t").split("\t")
        if len(cells) == 1:
            findings.append(finding)
            continue
        start = finding.start
        for cell in cells:
            if cell:
                findings.append(replace(finding, start=start, end=start + len(cell)))
            start += len(cell) + 1
    return replace(piece, findings=tuple(findings))


def _moved(finding: Finding, by: int) -> Finding:
    return replace(finding, start=finding.start + by, end=finding.end + by)


def _with(part: Marked, repeats: Sequence[Finding]) -> Marked:
    return replace(part, findings=without_overlaps([*part.findings, *repeats], part.text)) if repeats else part
