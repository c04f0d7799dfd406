"""Takes text that lies over other text off a PDF page: a text box, a stamp or a watermark.

anydoc orders a table's text by position, and so mixes their letters. The gates could then recognize neither a column's
heading nor the value in a cell.
"""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any, NamedTuple

import pypdfium2.raw

MAX_FORM_DEPTH = 4
LINES_APART = 1
"""A letter that is more than so many of its own heights away from the text before it begins a new block."""
LARGE_TYPE = 2
"""Times the height of the text that it crosses, as a watermark's is."""
GRID = 20
"""In points. Only letters in the same square are compared."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def distance(self, other: "Box") -> float:
        """Below zero if they overlap."""
        return max(self.left - other.right, other.left - self.right, self.bottom - other.top, other.bottom - self.top)

    def around(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


@dataclass(eq=False)
class Block:
    """Text that was written in one go and stands together, such as a paragraph or a cell."""

    first: int
    last: int
    """The indexes of its characters in the page's text."""
    box: Box
    letters: list[Box] = field(default_factory=list)


def unwrap_forms(page: Any) -> None:
    """A stamp is often a form XObject, and so is a page that another program has placed. anydoc misreads its fonts."""
    for _ in range(MAX_FORM_DEPTH):
        forms = page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_FORM], max_depth=1)
        forms = [each for each in forms if any(page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_TEXT], form=each))]
        if not forms:
            return
        for form in forms:
            for each in list(page.get_objects(max_depth=2, form=form, level=1)):
                page.remove_obj(each)
                each.transform(form.get_matrix())
                page.insert_obj(each)
            page.remove_obj(form)
        page.gen_content()


def lift_overlays(page: Any) -> list[str]:
    """Removes them from the page, and returns their texts."""
    text_page = page.get_textpage()
    overlays = _overlays(_blocks(text_page), Box(*page.get_bbox()))
    texts = [text_page.get_text_range(each.first, each.last - each.first + 1) for each in overlays]
    indexes = (index for each in overlays for index in range(each.first, each.last + 1))
    addresses = {_address(each) for each in map(text_page.get_textobj, indexes) if each}
    text_page.close()
    if addresses:
        for each in [each for each in page.get_objects() if _address(each) in addresses]:
            page.remove_obj(each)
        page.gen_content()
    return [each.replace("\r\n", "\n") for each in texts]


def _blocks(text_page: Any) -> list[Block]:
    blocks: list[Block] = []
    for index in range(text_page.count_chars()):
        character = text_page.get_text_range(index, 1)
        if not character.strip():
            continue
        box = Box(*text_page.get_charbox(index, loose=True))
        if not blocks or not _continues(blocks[-1], box):
            blocks.append(Block(index, index, box))
        block = blocks[-1]
        block.last = index
        block.box = block.box.around(box)
        if character.isalnum():  # a form's answers are written over its lines of underscores or dots
            block.letters.append(box)
    return blocks


def _continues(block: Block, box: Box) -> bool:
    """Beside the block's last line, or on the next one."""
    latest = block.letters[-1] if block.letters else block.box
    line = block.box._replace(bottom=latest.bottom, top=latest.top)
    smaller, larger = sorted([box.height, latest.height])
    return line.distance(box) <= LINES_APART * smaller and larger < LARGE_TYPE * smaller


def _overlays(blocks: list[Block], page: Box) -> list[Block]:
    """Of two blocks that cross, it is the one in large type, the one that crosses more, or the one out of sequence."""
    crossed = _crossings(blocks, page)
    # A cell is written between its neighbours, and an overlay before or after all else.
    gaps = [math.inf, *(one.box.distance(other.box) for one, other in pairwise(blocks)), math.inf]
    ranks = {each: (len(crossed[each]), gaps[at] + gaps[at + 1], at) for at, each in enumerate(blocks)}

    def is_larger(one: Block, other: Block) -> bool:
        return one.letters[0].height > LARGE_TYPE * other.letters[0].height

    def lies_over(one: Block, other: Block) -> bool:
        return is_larger(one, other) or (ranks[one] > ranks[other] and not is_larger(other, one))

    return [block for block in blocks if any(lies_over(block, other) for other in crossed[block])]


def _crossings(blocks: list[Block], page: Box) -> defaultdict[Block, set[Block]]:
    squares: defaultdict[tuple[int, int], defaultdict[Block, list[Box]]] = defaultdict(lambda: defaultdict(list))
    crossed: defaultdict[Block, set[Block]] = defaultdict(set)
    for block in blocks:
        for letter in block.letters:
            for square in _squares(letter, page):
                for other, letters in squares[square].items():
                    # The boxes of neighbouring lines overlap a little.
                    if other is not block and any(letter.distance(each) < -_depth(letter, each) for each in letters):
                        crossed[block].add(other)
                        crossed[other].add(block)
                squares[square][block].append(letter)
    return crossed


def _depth(one: Box, other: Box) -> float:
    return min(one.height, other.height) / 4


def _squares(box: Box, page: Box) -> Iterator[tuple[int, int]]:
    columns = range(int(max(box.left, page.left) // GRID), int(min(box.right, page.right) // GRID) + 1)
    rows = range(int(max(box.bottom, page.bottom) // GRID), int(min(box.top, page.top) // GRID) + 1)
    return product(columns, rows)


def _address(page_object: Any) -> int:
    """pypdfium2 makes a new wrapper each time that it hands out the same object."""
    return ctypes.addressof(page_object.raw.contents)
