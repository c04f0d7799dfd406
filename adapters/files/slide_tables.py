"""Puts the tables of an old PowerPoint file (.ppt) together again.

There a table is a group of text boxes, which anydoc gives as one paragraph each. The gates could then not tell which
heading stands above a value. The records are those of Microsoft's [MS-PPT] and [MS-ODRAW].
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import olefile  # type: ignore[import-untyped]

from adapters.files.markdown import letters

MAX_DEPTH = 20
MAX_CELLS = 5000
_STREAM = "PowerPoint Document"
_HEADER = struct.Struct("<HHI")
_CONTAINER = 0xF
_GROUP = 0xF003
_SHAPE = 0xF004
_POSITION = 0xF00F
_MORE_PROPERTIES = 0xF122
_TABLE_PROPERTY = 0x039F
_ENCODINGS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}


class _Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    body: memoryview


class _Cell(NamedTuple):
    top: int
    left: int
    text: str


def with_slide_tables(content: bytes, markdown: str) -> str:
    """`markdown` is anydoc's reading of `content`, which may be any of the old Office formats."""
    with olefile.OleFileIO(content) as file:
        if not file.exists(_STREAM):
            return markdown
        stream = memoryview(file.openstream(_STREAM).read())
    paragraphs = markdown.split("\n\n")
    words = list(map(letters, paragraphs))
    done = 0
    for group in _all(stream):
        if group.kind != _GROUP or not (cells := _cells(group)):
            continue
        # A table that is not in the text is one of an earlier save, which the file still holds.
        wanted = letters("".join(each.text for each in cells))
        if place := _place_of(wanted, words, done) or _place_of(wanted, words, 0):
            paragraphs[place] = [_as_markdown(cells)]
            words[place] = ["|"]
            done = place.start
    return "\n\n".join(paragraphs)


def _children(data: memoryview) -> Iterator[_Record]:
    offset = 0
    while offset + _HEADER.size <= len(data):
        options, kind, length = _HEADER.unpack_from(data, offset)
        offset += _HEADER.size + length
        yield _Record(kind, options >> 4, options & 0xF == _CONTAINER, data[offset - length : offset])


def _all(data: memoryview, depth: int = 0) -> Iterator[_Record]:
    for record in _children(data):
        yield record
        if record.is_container and depth < MAX_DEPTH:
            yield from _all(record.body, depth + 1)


def _cells(group: _Record) -> list[_Cell]:
    """Empty unless the group is a table. Its first shape stands for the group itself."""
    shapes = [each for each in _children(group.body) if each.kind == _SHAPE]
    if not shapes or not any(map(_marks_a_table, _children(shapes[0].body))):
        return []
    cells = []
    for shape in shapes[1:]:
        records = list(_all(shape.body))
        positions = (each.body for each in records if each.kind == _POSITION and len(each.body) == 16)
        texts = [str(each.body, _ENCODINGS[each.kind], "replace") for each in records if each.kind in _ENCODINGS]
        if (position := next(positions, None)) and (text := " ".join("".join(texts).split())):
            left, top = struct.unpack_from("<ii", position)
            cells.append(_Cell(top, left, text))
    return cells if len({each.top for each in cells}) * len({each.left for each in cells}) <= MAX_CELLS else []


def _marks_a_table(record: _Record) -> bool:
    if record.kind != _MORE_PROPERTIES or len(record.body) < 6 * record.instance:
        return False
    properties = struct.iter_unpack("<HI", record.body[: 6 * record.instance])
    return any(name & 0x3FFF == _TABLE_PROPERTY and value & 1 for name, value in properties)


def _place_of(wanted: str, words: list[str], start: int) -> slice | None:
    """The run of paragraphs, from `start` on, that has just these letters."""
    for first in range(start, len(words)):
        length = 0
        for last in range(first, len(words)) if words[first] else ():
            if not wanted.startswith(words[last], length):
                break
            if (length := length + len(words[last])) == len(wanted):
                return slice(first, last + 1)
    return None


def _as_markdown(cells: list[_Cell]) -> str:
    texts = {(each.top, each.left): each.text.replace("|", "\\|") for each in cells}
    columns = sorted({each.left for each in cells})
    rows = [[texts.get((top, left), "") for left in columns] for top in sorted({each.top for each in cells})]
    rows.insert(1, ["---"] * len(columns))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
