"""Reads the digits in a transcript, whether they were written as figures, words or Chinese numerals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gates.redaction.recognizers.digits import SOMETHING_ELSE
from gates.redaction.vocabulary import DIGIT_WORDS, is_unspaced

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: str(number) for number, word in enumerate(f"{_ONES} {_TEENS}".split())}
NUMBER_WORDS |= {word: f"{number}0" for number, word in enumerate(_TENS.split(), 2)}
_DIGITS = NUMBER_WORDS | {"oh": "0", "o": "0", "nought": "0", "niner": "9", "hundred": "00", "thousand": "000"}
_DIGITS |= dict(
    zip("零〇洞一幺么壹二兩两貳贰三參叁四肆五伍六陸陆七柒拐八捌九玖", "00011112222233344556667778899", strict=True)
)
_DIGITS |= DIGIT_WORDS | {"zwo": "2"}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}

_WORD = "|".join(word for word in [*_DIGITS, *_REPEATS] if not is_unspaced(word))
_NUMERAL = "".join(word for word in _DIGITS if is_unspaced(word))
_TOKEN = rf"\d++|(?<![a-z])(?:{_WORD})(?![a-z'])|[{_NUMERAL}]"
# A word that stands between digits: spoken punctuation, hesitation, or a digit heard as the word it sounds like.
_SOUND_ALIKES = {"to": "2", "too": "2", "for": "4", "won": "1", "ate": "8"}
_BETWEEN = (
    rf"[ ,.、。()-]{{0,3}}(?:(?:dash|hyphen|u[hm]+|er|then|and then|{'|'.join(_SOUND_ALIKES)}|之|槓|杠)[ ,.-]{{0,3}})?"
)
_RUN = re.compile(
    rf"{SOMETHING_ELSE}|(?P<run>(?:\+ ?|plus |\()?(?:{_TOKEN})(?>{_BETWEEN}(?!\d\d?:\d)(?:{_TOKEN}))*+)", re.IGNORECASE
)
_TOKENS = re.compile(rf"{_TOKEN}|(?<![a-z])(?:{'|'.join(_SOUND_ALIKES)})(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SpokenNumber:
    start: int
    end: int
    groups: tuple[str, ...]
    """The digits, as each figure or word gave them."""
    plus: bool

    @property
    def digits(self) -> str:
        return "".join(self.groups)


def spoken_numbers(text: str) -> Iterator[SpokenNumber]:
    for match in _RUN.finditer(text):
        if match["run"]:
            groups = tuple(_groups([token.casefold() for token in _TOKENS.findall(match["run"])]))
            yield SpokenNumber(*match.span(), groups, plus=match["run"][0] in "+pP")


def _groups(tokens: list[str]) -> list[str]:
    groups: list[str] = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token in _REPEATS:
            continue
        digits = _DIGITS.get(token) or _SOUND_ALIKES.get(token, token)
        if before in _TENS.split() and token in _ONES.split()[1:]:
            groups[-1] = groups[-1][0] + digits
        elif digits.isdigit():
            groups.append(digits[0] * (_REPEATS.get(before, 1) - 1) + digits)
    return groups
