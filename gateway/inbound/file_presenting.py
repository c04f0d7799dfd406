"""Turns a screened file into what the model reads of it, what its conversation keeps, and what its sender is told."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from pathlib import PurePath

import anyio

from adapters.files.child import Limits, run_in_child
from adapters.files.contents import Box, Contents, Layout, Sheet
from adapters.files.kinds import is_image
from adapters.files.read import repaint
from adapters.files.tables.columns import Table, typed_tables
from gates.redaction.marked import Marked, Numbering
from gates.redaction.placeholders import PLACEHOLDER
from gateway.domain.envelope import Enclosure
from gateway.domain.kept_file import FileKind, KeptFile
from gateway.domain.notices import reading
from gateway.domain.notices.catalogue import Notice
from gateway.inbound.file_screening import MarkedFile, MarkedSheet
from gateway.inbound.settings import Images

SHOWN_CHARACTERS = 4000
"""Of a table or a long document, for a model that has tools to read the rest."""
FIRST_ROWS = 10
MAX_LISTED_PAGES = 30
MAX_DOUBTS = 5
QUICK_TYPING = 20_000
"""A smaller table is typed sooner than a process starts."""
TYPING = Limits(queue="reading", seconds=120, megabytes=1024)
_SQL_WORDS = {"all", "case", "check", "default", "group", "index", "order", "select", "table", "transaction", "values"}
_LEFT_OUT = {
    "pictures": reading.PICTURES_LEFT_OUT,
    "illegible": reading.ILLEGIBLE_LEFT_OUT,
    "charts": reading.CHARTS_LEFT_OUT,
    "hidden_sheets": reading.HIDDEN_SHEETS_LEFT_OUT,
    "margins": reading.MARGINS_LEFT_OUT,
    "attachments": reading.ATTACHMENTS_LEFT_OUT,
}
_DOUBTS = {
    "decimal_mark": reading.DECIMAL_MARK_IN_DOUBT,
    "date_order": reading.DATE_ORDER_IN_DOUBT,
    "units": reading.MIXED_UNITS,
    "stray_text": reading.STRAY_TEXT,
}


@dataclass
class Presented:
    """Everything in it is redacted, but for a picture that the settings allow."""

    enclosures: list[Enclosure] = field(default_factory=list)
    kept: list[KeptFile] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    """What was left out or is in doubt. The model and the sender are both told."""


@dataclass
class Presenter:
    """Presents the files of one message or one tool result. They share its room, and get distinct names."""

    number: Numbering
    images: Images
    room: int
    """How many more characters the model may be given."""
    has_tools: bool = True
    suffix: str = ""
    """It ends every name."""
    taken_names: set[str] = field(default_factory=set)

    async def present(self, file: MarkedFile, position: int) -> Presented:
        """`position` counts the message's attachments from 1. Raises `UnreadableFileError`."""
        result = Presented(notices=list(_left_out(file.contents, position)))
        name = file.name.fill(self.number)
        text = await anyio.to_thread.run_sync(file.text.fill, self.number)
        tables = await self._typed(file)
        for sheet, marked, table in zip(file.contents.sheets, file.sheets, tables, strict=True):
            shown_rows = self._add_table(result, name, marked, table, is_alone=len(tables) == 1)
            result.notices += _doubts(sheet, table, position)
            if not self.has_tools and shown_rows < table.row_count:
                result.notices.append(reading.ONLY_BEGINNING_READ(number=position))
        if text:
            origin = "image" if file.picture else "transcript" if file.is_transcript else ""
            self._add_text(result, name, text, origin, position)
        if file.is_transcript and not result.kept:  # however short it is, its sender may ask for it as a file
            result.kept.append(KeptFile(kind="document", name=self.unique(name), text=text))
        if file.picture and (picture := await self._picture(file, file.picture)):
            kind: FileKind = "picture" if self.images is True else "masked_picture"
            result.kept.append(KeptFile(kind=kind, name=self.unique(name), content=picture))
        return result

    def unique(self, file_name: str, sheet_name: str = "") -> str:
        """A name that needs no quotes in SQL, and that no other file of the conversation has."""
        words = PLACEHOLDER.sub("", f"{PurePath(file_name).stem} {sheet_name}")
        name = re.sub(r"\W+", "_", words.lower()).strip("_")[:40] or "file"
        name = f"t_{name}" if name[0].isdigit() or name in _SQL_WORDS or name.startswith("sqlite") else name
        candidates = (name + self.suffix + ("" if number == 1 else f"_{number}") for number in count(1))
        name = next(each for each in candidates if each not in self.taken_names)
        self.taken_names.add(name)
        return name

    async def _typed(self, file: MarkedFile) -> list[Table]:
        def redacted() -> list[tuple[str, bool]]:
            pairs = zip(file.sheets, file.contents.sheets, strict=True)
            return [(self._rows(marked), sheet.usual_decimal_point) for marked, sheet in pairs]

        sheets = await anyio.to_thread.run_sync(redacted) if file.sheets else []
        if sum(len(rows) for rows, _ in sheets) < QUICK_TYPING:
            return await anyio.to_thread.run_sync(typed_tables, sheets)
        return await run_in_child("adapters.files.tables.columns:typed_tables", list[Table], TYPING, sheets)

    def _rows(self, sheet: MarkedSheet) -> str:
        first, *others = (piece.fill(self.number).partition("\n")[2] for piece in sheet.pieces)
        return "\n".join([first, *(each.partition("\n")[2] for each in others)])

    def _add_table(self, result: Presented, name: str, sheet: MarkedSheet, table: Table, *, is_alone: bool) -> int:
        """Returns how many of its rows the model is shown."""
        sheet_name = sheet.name.fill(self.number)
        handle = self.unique(name, "" if is_alone else sheet_name)
        result.kept.append(KeptFile(kind="table", name=handle, text=table.rows, columns=table.columns))
        columns = ", ".join(f'"{each.name}" {each.type}{each.unit and f" in {each.unit}"}' for each in table.columns)
        rows = self._shown_rows(table)
        extent = "All rows:" if len(rows) == table.row_count else f"The first {len(rows)} rows only:"
        lines = [
            sheet_name and f"Sheet: {sheet_name}",
            f"Row count: {table.row_count}. Columns: {columns}",
            extent,
            *(row.replace("\t", " | ") for row in rows),
        ]
        self._add(result, Enclosure(tag="attachment", name=name, table=handle, text="\n".join(filter(None, lines))))
        if remarks := sheet.remarks.fill(self.number):
            self._add_text(result, name, remarks, "around the table", 0)
        return len(rows)

    def _shown_rows(self, table: Table) -> list[str]:
        room = min(self.room, SHOWN_CHARACTERS) if self.has_tools else self.room
        if len(table.rows) <= room:
            return table.rows.split("\n")
        whole_rows = table.rows[: max(room, 0)].split("\n")[:-1]
        return whole_rows[:FIRST_ROWS] if self.has_tools else whole_rows

    def _add_text(self, result: Presented, name: str, text: str, kind: str, position: int) -> None:
        if len(text) <= self.room:
            self._add(result, Enclosure(tag="attachment", kind=kind, name=name, text=text))
            return
        handle = self.unique(name)
        result.kept.append(KeptFile(kind="document", name=handle, text=text))
        room = max(min(self.room, SHOWN_CHARACTERS) if self.has_tools else self.room, 0)
        beginning = text[:room].rpartition(" ")[0] or text[:room]
        shown = f"{beginning}\n… (This is only the beginning of {len(text):,} characters.)"
        self._add(result, Enclosure(tag="attachment", kind=kind, name=name, document=handle, text=shown))
        if position and not self.has_tools:
            result.notices.append(reading.ONLY_BEGINNING_READ(number=position))

    def _add(self, result: Presented, enclosure: Enclosure) -> None:
        result.enclosures.append(enclosure)
        self.room -= len(enclosure.text)

    async def _picture(self, file: MarkedFile, original: bytes) -> bytes | None:
        if self.images is True:
            return original if is_image(original) else await repaint(original, [])
        layout = file.contents.layout
        # Where a rule has rewritten the text, the picture would still show the old words.
        if self.images != "masked" or layout is None or file.text.text != file.contents.text:
            return None
        return await repaint(original, covers(file.text, layout, self.number))


def covers(text: Marked, layout: Layout, number: Numbering) -> list[tuple[Box, str]]:
    """What to paint over, and with which label."""
    result = [(box, "") for box in layout.illegible]
    for finding in text.findings:
        if finding.treatment == "leave":
            continue
        value = text.text[finding.start : finding.end]
        label = Marked(value, (replace(finding, start=0, end=len(value)),)).fill(number)
        places = range(finding.start, finding.end)
        for _, run in groupby(places, key=lambda place: text.text[place] in "\n\t"):
            if boxes := [box for place in run if (box := layout.characters[place])]:
                result.append((_around(boxes), label))
    return result


def _around(boxes: list[Box]) -> Box:
    """With a margin, since OCR places a character only roughly."""
    left, top, right, bottom = zip(*boxes, strict=True)
    margin = min(max(bottom) - min(top), max(right) - min(left)) // 3 + 1
    return min(left) - margin, min(top) - 1, max(right) + margin, max(bottom) + 1


def _left_out(contents: Contents, position: int) -> Iterator[Notice]:
    if unread := contents.unread_pages:
        listed = [*map(str, unread[:MAX_LISTED_PAGES]), *(["…"] if len(unread) > MAX_LISTED_PAGES else [])]
        yield reading.UNREAD_PAGES(number=position, pages=", ".join(listed))
    yield from (_LEFT_OUT[each](number=position) for each in contents.left_out)


def _doubts(sheet: Sheet, table: Table, position: int) -> Iterable[Notice]:
    doubts = [_DOUBTS[each.kind](column=each.column[:60], example=each.example[:60]) for each in table.doubts]
    overlong = [reading.OVERLONG_ROW(number=position, row=sheet.overlong_row)] if sheet.overlong_row else []
    return [*overlong, *doubts[:MAX_DOUBTS]]


def told_to_model(notices: Iterable[Notice]) -> list[Enclosure]:
    return [Enclosure(tag="notice", text=f"The sender was told: {each.text}") for each in notices]
