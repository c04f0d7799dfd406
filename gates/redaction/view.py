"""The text as recognizers read it: one spelling for characters that look or mean the same, with a way back."""

import html
import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache
from urllib.parse import unquote

# Common Han characters are already in their one form. Marks are bounded because normalising a pile is quadratic.
_CHARACTER = r"\x1b\[[0-9;]{0,20}m|[^\W\d_][\u0300-\u036f\u3099\u309a\uff9e\uff9f]{1,8}|[^\t\n\r\x20-\x7e\u4e00-\u9fff]"
_ESCAPE = (
    r"%(?i:(?:25)?[0-7][0-9a-f]|[cd][0-9a-f]%[89ab][0-9a-f]|e[0-9a-f](?:%[89ab][0-9a-f]){2})"
    r"|\\u001[bB]\[[0-9;]{0,20}m|\\u[0-9a-fA-F]{4}|\\[nrt/\"\\_@.+-]"
    r"|&(?:#[0-9]{1,6}|#[xX][0-9a-fA-F]{1,5}|amp|lt|gt|quot|apos|nbsp|commat);"
)
_CHARACTERS = re.compile(_CHARACTER)
_CHARACTERS_AND_ESCAPES = re.compile(f"{_ESCAPE}|{_CHARACTER}")
_MAYBE_ODD = re.compile(r"[^\t\n\r\x20-\x7e]|[%\\&]")

_UNSEEN = re.compile(
    r"[\u0300-\u036f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u20d0-\u20ff\ufe00-\ufe0f\U000e0000-\U000e0fff]"
)
_LOOK_ALIKES = {"−": "-", "‘": "'", "’": "'", "“": '"', "”": '"', "\u2800": " "}
_LOOK_ALIKES |= dict.fromkeys("\v\f\x85\u2028\u2029", "\n")
_BACKSLASHED = {"n": "\n", "r": "\r", "t": "\t"}


class View:
    """`text` has plain letters, digits, dashes and spaces, nothing invisible, and escapes, such as a URL's, read."""

    def __init__(self, original: str, *, unescape: bool = True) -> None:
        # Each change of length, as: start and end here, start and end in the original.
        self._edits: list[tuple[int, int, int, int]] = []
        self.text = original
        if _MAYBE_ODD.search(original):
            self.text = (_CHARACTERS_AND_ESCAPES if unescape else _CHARACTERS).sub(self._replace, original)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the original that `text[start:end]` came from."""
        return self._source(start)[0], self._source(end - 1)[1]

    def _replace(self, match: re.Match[str]) -> str:
        plain = _plain(match[0])
        if not len(plain) == len(match[0]) == 1:
            start = match.start() + (self._edits[-1][1] - self._edits[-1][3] if self._edits else 0)
            self._edits.append((start, start + len(plain), *match.span()))
        return plain

    def _source(self, position: int) -> tuple[int, int]:
        if count := bisect_right(self._edits, position, key=lambda edit: edit[0]):
            _, end, source_start, source_end = self._edits[count - 1]
            if position < end:
                return source_start, source_end
            position += source_end - end
        return position, position + 1


def normalised(text: str) -> str:
    return View(text).text


@lru_cache(maxsize=4096)
def _plain(written: str) -> str:
    """What one character, or one escape, stands for."""
    match written[0]:
        case "\x1b":
            return ""
        case "%":
            written = unquote(unquote(written))
        case "&":
            written = html.unescape(written)
        case "\\" if written.endswith("m"):  # a colour code, as JSON writes it
            return ""
        case "\\":
            written = chr(int(written[2:], 16)) if written[1] == "u" else _BACKSLASHED.get(written[1], written[1])
    composed = unicodedata.normalize("NFKC", written)
    # Spelled out, a footnote mark, a fraction or a sign such as ™ would fuse with the value beside it.
    if len(written) == 1 and (
        written in "⁰¹²³⁴⁵⁶⁷⁸⁹" or (len(composed) > 1 and unicodedata.category(written) in ("So", "No"))
    ):
        return written
    return "".join(map(_plain_character, composed))


def _plain_character(character: str) -> str:
    if character in "\t\n\r" or character in _LOOK_ALIKES:
        return _LOOK_ALIKES.get(character, character)
    match unicodedata.category(character):
        case "Nd":
            return str(unicodedata.decimal(character))
        case "Pd":
            return "-"
        case "Zs":
            return " "
        case "Cs":
            return "\ufffd"
        case "Cc" | "Cf":
            return ""
    return "" if _UNSEEN.match(character) else character
