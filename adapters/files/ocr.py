"""Reads the text of a picture on this machine, and says where each character stands."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from statistics import fmean
from typing import Any

from adapters.files.contents import Box, Contents, Layout
from adapters.files.split_keys import gaps_in_keys
from adapters.threads import model_threads

MAX_PIXELS = 4_000_000
"""A larger picture is scaled down first."""
MAX_PICTURES = 50
MAX_SECONDS = 200
MIN_SCORE = 0.7
UPRIGHT_SCORE = 0.8
"""Under this mean score, the picture may be upside down."""
COLUMN_GAP = 0.8
"""Two pieces of a line that are further apart than this many times their height are different cells."""
# OCR often sees a space beside the marks of an address, which the gates would then miss. "ask @amy.lin" is left alone.
_LOOSE_ADDRESS = re.compile(
    r"(?<!\w)\w++(?>(?: ?[._+-]|_ )\w++)*+(?:@ ?| @ (?=[^\W\d])| @(?=[\w-]+\.(?:com|org|net)\b))"
    r"[\w-]++(?:(?: ?\.|\. (?=com\b|org\b|net\b))[\w-]++)+"
)
# Small type loses the dot of a domain, and capitals turn PASSWORD into PASSW0RD. Neither repair changes the length.
_LOST_DOT = re.compile(r"(\w@[^\W\d][\w-]*+)[ ,](?=(?:com|org|net|edu|gov|io|de|fr|uk|cn|tw|jp)\b)")
_ZERO_FOR_O = re.compile(r"(?<![A-Za-z0-9])(PASSW|T)0(?=RD|KEN)")
# An underscore lies below the line, and is often read as a space.
_LOST_UNDERSCORE = re.compile(
    r"(?<![A-Za-z0-9])(?:gh[pousr]|github[ _]pat|[sr]k[ _](?:live|test))[ _](?=[A-Za-z0-9]{4})"
)


@dataclass
class OcrBudget:
    """What one file may spend on OCR. Pages beyond it are reported as unread, and the rest of the file still counts."""

    enabled: bool = True
    used: int = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def has_room(self) -> bool:
        return self.enabled and self.used < MAX_PICTURES and time.monotonic() - self.began < MAX_SECONDS

    def read(self, picture: Any) -> Contents:
        """Takes a Pillow image."""
        self.used += 1
        options = {"return_word_box": True, "return_single_char_box": True, "text_score": 0}
        recognise = partial(_engine(), picture.convert("RGB"), **options)
        # The engine's test for upturned lines also turns some that are upright, so it is only a second try.
        found = recognise(use_cls=False)
        is_turned = False
        if 0 < _score(found) < UPRIGHT_SCORE and _score(turned := recognise(use_cls=True)) > _score(found):
            found = turned
            is_turned = True
        pieces = []
        illegible = []
        for index, text in enumerate(getattr(found, "txts", None) or ()):
            box = _bounds(found.boxes[index])
            if found.scores[index] < MIN_SCORE:
                illegible.append(box)
            else:
                characters = found.word_results[index] if index < len(found.word_results) and not is_turned else ()
                pieces.append(_Piece(text.strip(), box, _character_boxes(text.strip(), box, characters)))
        return _in_reading_order(pieces, illegible)


@dataclass(frozen=True)
class _Piece:
    """A run of text within one line."""

    text: str
    box: Box
    characters: list[Box | None]

    @property
    def middle(self) -> float:
        return (self.box[1] + self.box[3]) / 2

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Its models are in its package, so nothing is downloaded. Pictures come scaled, so its own scaling is off.
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": 20_000,
            "Det.limit_side_len": 32,
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.intra_op_num_threads": model_threads(),
        }
    )


def _score(found: Any) -> float:
    return fmean(found.scores) if getattr(found, "txts", None) else 0


def _bounds(corners: Sequence[Sequence[float]]) -> Box:
    xs = [int(corner[0]) for corner in corners]
    ys = [int(corner[1]) for corner in corners]
    return min(xs), min(ys), max(xs) + 1, max(ys) + 1


def _character_boxes(text: str, line: Box, found: Any) -> list[Box | None]:
    """Where the engine's boxes do not fit the text, each character is taken to fill the whole piece."""
    try:
        boxes = [_bounds(corners) for character, _, corners in found if character.strip()]
    except (TypeError, ValueError):
        boxes = []
    is_upright = line[2] - line[0] > line[3] - line[1]
    if len(boxes) != len("".join(text.split())) or not is_upright:
        return [None if character.isspace() else line for character in text]
    remaining = iter(boxes)
    return [None if character.isspace() else next(remaining) for character in text]


def _in_reading_order(pieces: list[_Piece], illegible: list[Box]) -> Contents:
    """Cells of a row are joined by tabs, so that the gates see a table's headings above their columns."""
    lines: list[list[_Piece]] = []
    for piece in sorted(pieces, key=lambda each: each.middle):
        if lines and piece.middle - lines[-1][0].middle < min(piece.height, lines[-1][0].height) / 2:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    texts: list[str] = []
    boxes: list[Box | None] = []
    for line in lines:
        previous = None
        for piece in sorted(line, key=lambda each: each.box[0]):
            if texts:
                texts.append(_gap(previous, piece))
                boxes.append(None)
            texts.append(piece.text)
            boxes += piece.characters
            previous = piece
    text = _LOST_DOT.sub(r"\1.", _ZERO_FOR_O.sub(r"\1O", "".join(texts)))
    text = _LOST_UNDERSCORE.sub(lambda found: found[0].replace(" ", "_"), text)
    strays = {place for found in _LOOSE_ADDRESS.finditer(text) for place in range(*found.span()) if text[place] == " "}
    strays.update(gaps_in_keys(text))
    kept = [place for place in range(len(text)) if place not in strays]
    layout = Layout(characters=tuple(boxes[place] for place in kept), illegible=tuple(illegible))
    # An icon is often taken for a letter or two.
    has_unread_line = any(right - left > 3 * (bottom - top) for left, top, right, bottom in illegible)
    text = "".join(text[place] for place in kept)
    return Contents(text=text, layout=layout, left_out=("illegible",) if has_unread_line else ())


def _gap(previous: _Piece | None, piece: _Piece) -> str:
    if previous is None:
        return "\n"
    return "\t" if piece.box[0] - previous.box[2] > COLUMN_GAP * piece.height else " "
