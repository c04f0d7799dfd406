"""Finds known values in a text, in any spelling, at a cost that depends on the text and not on their number."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import phonenumbers

from gates.redaction.dates import dates_in, key_of, keys_sharing_a_day, readings_of_digits
from gates.redaction.entities import BUILT_IN, NAME_PARTS, NATIONAL_IDS
from gates.redaction.finding import Finding
from gates.redaction.folding import BLANK, Folded, count_digits, fold
from gates.redaction.known import (
    BETWEEN_CELLS,
    LONG_NUMBER,
    MAX_NAMESAKES,
    OPENING,
    SHORTEST,
    Key,
    Known,
    KnownValue,
    Shape,
    weight,
)
from gates.redaction.placeholders import PLACEHOLDER
from gates.redaction.settings import RedactSettings
from gates.redaction.view import View

KEYS_AT_ONCE = 2000
MAX_EXACT_PIECES = 24
"""An exact value may consist of this many words, numbers and marks."""

_DIALLING_PREFIX = re.compile(r"(?:00|011)?\d{1,3}0?")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z]{2})\s+(?=[a-z]{2})(?![a-z]*\d)")
_YEAR_BEFORE = re.compile(r"(?:19|20)\d\d[-/.]\Z")
_MONTH_AND_DAY = re.compile(r"\d\d?[-/.]\d\d?[\s,;|]")
_PIECES = re.compile(r"[0-9]+|[a-zA-Z]+|\S")
_COMPACT_TYPES = NATIONAL_IDS | {"CREDIT_CARD", "IBAN_CODE"}
_EVERYDAY = """
    admin administrator change changed changeme default demo example expired guest hello incorrect invalid login none
    null pass passwd password postgres private public required reset root secret string test testing token true user
    welcome wrong
    april august baker bell bill black brown chase cook dawn drew faith field frank grace grant gray green hall hill
    hope hunter jack june king lane long mark miles page park price read rich rose smart stone summer wall ward white
    will wood young
"""
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
"""Taken for a password or a name once, these should not vanish from all later talk."""


class _Guess(NamedTuple):
    """A part of a view that may be a known value."""

    key: Key
    start: int
    end: int
    after_prefix: bool = False
    """The span also covers digits before the key, which only a phone number can have."""
    is_certain: bool = True
    """False for a date that may mean another day. It is hidden as a value of its own, and so restored as written."""


def find_repeats(
    text: str, known: Known, settings: RedactSettings, channel: str, besides: Sequence[Finding] = ()
) -> list[Finding]:
    """The findings may overlap. Nothing is reported that lies within one of `besides`, which are in order."""
    if not (known.shapes and text):
        return []
    views = [View(text)]
    # Read as an escape, the %20 or \n inside a password would change it.
    if (literal := View(text, unescape=False)).text != views[0].text:
        views.append(literal)
    hidden = [each for each in besides if each.treatment != "leave"]
    return [finding for view in views for finding in _Search(view, known, settings, channel, hidden).findings()]


class _Search:
    def __init__(
        self, view: View, known: Known, settings: RedactSettings, channel: str, hidden: Sequence[Finding]
    ) -> None:
        self._view = view
        self._known = known
        self._settings = settings
        self._channel = channel
        self._hidden = hidden
        self._hidden_starts = [each.start for each in hidden]
        self._types = settings.types
        self._text = PLACEHOLDER.sub(self._blank, view.text)

    def findings(self) -> Iterator[Finding]:
        guesses = (guess for guess in self._guesses() if not self._is_hidden(guess))
        while batch := list(islice(guesses, KEYS_AT_ONCE)):
            found = {
                key: _few_namesakes(each) for key, each in self._known.look_up({guess.key for guess in batch}).items()
            }
            for guess in batch if found else ():
                yield from (self._finding(guess, each) for each in found.get(guess.key, ()) if self._fits(guess, each))

    def _blank(self, placeholder: re.Match[str]) -> str:
        """A password such as `secret1` must not be found in `[SECRET_1]`. A long number may be a value in disguise."""
        genuine = (placeholder[1] in BUILT_IN or placeholder[1] in self._types) and len(placeholder[2]) < LONG_NUMBER
        return BLANK * len(placeholder[0]) if genuine else placeholder[0]

    @cached_property
    def _words(self) -> Folded:
        return Folded(self._text)

    @cached_property
    def _digits(self) -> Folded:
        return Folded(self._text, digits_only=True)

    def _guesses(self) -> Iterator[_Guess]:
        by_kind: defaultdict[str, list[Shape]] = defaultdict(list)
        for shape in self._known.shapes:
            by_kind[shape.kind].append(shape)
        if numbers := by_kind["number"] + by_kind["phone"]:
            yield from _numbers(self._digits, numbers, self._known)
        words = by_kind["word"] + by_kind["phrase"]
        for shapes, places_for in ((words, _whole_words), (by_kind["code"], _codes), (by_kind["split_code"], _codes)):
            places = places_for(self._words, shapes, self._known) if shapes else None
            for part, start, end in _parts(self._words, places) if places else ():
                yield _Guess(Key("", part), start, end)
        if by_kind["date"]:
            yield from self._dates()
        for shape in by_kind["exact"]:
            yield from self._exact(shape.type)

    def _dates(self) -> Iterator[_Guess]:
        eights = _parts(self._digits, _aligned(self._digits, [8]))
        run_together = ((readings_of_digits(digits), start, end) for digits, start, end in eights)
        written = list(dates_in(self._text))
        starts = {start for _, start, _ in written}
        for readings, start, end in [*written, *(each for each in run_together if each[0] and each[1] not in starts)]:
            # In `2026-03-22, 1968-03-22`, the end of one date and the start of the next are no third.
            if _YEAR_BEFORE.search(self._text, max(start - 5, 0), start) and _MONTH_AND_DAY.match(self._text, start):
                continue
            for key in keys_sharing_a_day(readings):
                yield _Guess(Key("BIRTH_DATE", key), start, end, is_certain=key == key_of(readings))

    def _exact(self, type_name: str) -> Iterator[_Guess]:
        """Spells each part of the text as the recognizers spell a value of this type."""
        if type_name == "PHONE_NUMBER":
            codes = {phonenumbers.country_code_for_region(region) for region in self._settings.phone_regions}
            for digits, start, end in _parts(self._digits, _aligned(self._digits, range(LONG_NUMBER, 18))):
                spellings = {digits, f"+{digits.lstrip('0')}", *(f"+{code}{digits.lstrip('0')}" for code in codes)}
                yield from (_Guess(Key(type_name, each), start, end) for each in spellings)
        elif type_name in _COMPACT_TYPES:
            places = _aligned(self._words, range(6, 35), self._words.runs(_BETWEEN_WORDS))
            for folded, start, end in _parts(self._words, filter(self._words.digits_in, places)):
                compact = folded.upper().zfill(9) if type_name == "US_SSN" else folded.upper()
                yield from (_Guess(Key(type_name, each), start, end) for each in {compact, folded.upper()})
        else:
            for written, start, end in _literal_parts(self._text):
                spellings = {written} if type_name == "SECRET" else {written, written.lower(), written.title()}
                yield from (_Guess(Key(type_name, each), start, end) for each in spellings)

    def _is_hidden(self, guess: _Guess) -> bool:
        if not self._hidden:
            return False
        start, end = self._view.original_span(guess.start, guess.end)
        before = bisect_right(self._hidden_starts, start)
        return before > 0 and end <= self._hidden[before - 1].end

    def _fits(self, guess: _Guess, known: KnownValue) -> bool:
        # The settings may have changed since the value was found.
        type_name = _type_of(known)
        if type_name not in self._types or self._settings.treatment(type_name, self._channel) == "leave":
            return False
        written = self._text[guess.start : guess.end]
        if guess.after_prefix and known.shape.kind != "phone":
            return False
        if known.type == "SECRET" and known.digest and written.lower() in _EVERYDAY_WORDS:
            return False
        if type_name == "PERSON" and written in _EVERYDAY_WORDS:
            return False
        # The digits of 1.2.90 are no date in 1290.
        if type_name == "BIRTH_DATE" and len(guess.key.text) < 8 and guess.key.text.isdecimal():
            return len(re.findall(r"\d+", written)) == 3
        return not (_is_split_by_chance(written, known.shape) or self._is_allowed(written, guess.key, known.shape))

    def _is_allowed(self, written: str, key: Key, shape: Shape) -> bool:
        if shape.kind in ("number", "phone"):
            return any(fold(entry).endswith(key.text) for entry in self._settings.allow)
        return any(entry.casefold() == written.casefold() for entry in self._settings.allow)

    def _finding(self, guess: _Guess, known: KnownValue) -> Finding:
        start = guess.start
        end = guess.end
        while guess.start - start < known.shape.marks_before and start and _is_mark(self._text[start - 1]):
            start -= 1
        while end - guess.end < known.shape.marks_after and _is_mark(self._text[end : end + 1]):
            end += 1
        if not guess.is_certain:
            known = replace(known, value=" ".join(self._text[start:end].lower().split()), digest=b"")
        start, end = self._view.original_span(start, end)
        return Finding(
            type=_type_of(known),
            start=start,
            end=end,
            value=known.value,
            treatment=self._settings.treatment(_type_of(known), self._channel),
            digest=known.digest,
            part=known.type if known.type in NAME_PARTS else "",
        )


def _type_of(known: KnownValue) -> str:
    return "PERSON" if known.type in NAME_PARTS else known.type


def _few_namesakes(values: Sequence[KnownValue]) -> list[KnownValue]:
    parts = [each for each in values if each.type in NAME_PARTS]
    return [each for each in values if each.type not in NAME_PARTS] + parts[:MAX_NAMESAKES]


def _aligned(
    folded: Folded, lengths: Iterable[int], runs: Iterable[range] | None = None, known: Known | None = None
) -> Iterator[range]:
    """Each series of whole tokens that has one of these lengths, lies within one of the runs, and may be `known`."""
    ascending = sorted(lengths)
    for run in [range(len(folded.text))] if runs is None else runs:
        if fitting := ascending[: bisect_right(ascending, len(run))]:
            short = fitting[: bisect_right(fitting, OPENING - 1)]
            for start in folded.starts_in(run):
                is_possible = known is None or known.may_begin(folded.text, start)
                ends = (start + length for length in (fitting if is_possible else short))
                yield from (range(start, end) for end in ends if end in folded.ends and end <= run.stop)


def _parts(folded: Folded, places: Iterable[range]) -> Iterator[tuple[str, int, int]]:
    """The folded text at each place, with its span in the text."""
    for place in places:
        if BLANK not in (part := folded.text[place.start : place.stop]):
            yield part, *folded.span(place.start, place.stop)


def _numbers(digits: Folded, shapes: Collection[Shape], known: Known) -> Iterator[_Guess]:
    """A number inside a longer one is another number, unless zeros or a dialling prefix come before it."""
    phone_lengths = {shape.length for shape in shapes if shape.kind == "phone"}
    for length in {shape.length for shape in shapes}:
        for end in digits.ends:
            if end < length or BLANK in (part := digits.text[end - length : end]) or not known.may_begin(part):
                continue
            start = digits.token_start(end - length)
            prefix = digits.text[start : end - length]
            if not prefix or (length >= LONG_NUMBER and not prefix.strip("0")):
                yield _Guess(Key("", part), *digits.span(start, end))
            elif length >= LONG_NUMBER and length in phone_lengths and _DIALLING_PREFIX.fullmatch(prefix):
                yield _Guess(Key("", part), *digits.span(start, end), after_prefix=True)


def _whole_words(words: Folded, shapes: Collection[Shape], known: Known) -> Iterator[range]:
    """Only a phrase is looked for across the words of a sentence, which spares ordinary text nearly all look-ups."""
    for kind, runs in (("word", words.runs(_BETWEEN_WORDS)), ("phrase", None)):
        wanted = {(shape.length, bool(shape.digits)) for shape in shapes if shape.kind == kind}
        for place in _aligned(words, {length for length, _ in wanted}, runs, known) if wanted else ():
            if (len(place), words.digits_in(place) > 0) in wanted:
                yield place


def _codes(words: Folded, shapes: Collection[Shape], known: Known) -> Iterator[range]:
    """A code may begin and end inside a word, or have spaces put in. Its count of digits rules out most places."""
    wanted = {(shape.length, shape.digits) for shape in shapes}
    lengths = {shape.length for shape in shapes}
    shortest = min(lengths)
    is_split = any(shape.kind == "split_code" for shape in shapes)
    for run in [range(len(words.text))] if is_split else words.runs(BETWEEN_CELLS):
        if len(run) < shortest or not words.digits_in(run):
            continue
        starts = [start for start in run if known.may_begin(words.text, start)]
        for length in lengths:
            places = (range(start, start + length) for start in starts[: bisect_right(starts, run.stop - length)])
            yield from (place for place in places if (length, words.digits_in(place)) in wanted)
    spaced = _aligned(words, lengths, words.runs(_BETWEEN_WORDS), known)
    yield from (place for place in spaced if (len(place), words.digits_in(place)) in wanted)


def _literal_parts(text: str) -> Iterator[tuple[str, int, int]]:
    pieces = [piece.span() for piece in _PIECES.finditer(text)]
    for index, (start, _) in enumerate(pieces):
        for _, end in pieces[index : index + MAX_EXACT_PIECES]:
            written = text[start:end]
            if "\n" in written or BLANK in written:
                break
            if weight(written) >= SHORTEST:
                yield written, start, end


def _is_split_by_chance(written: str, shape: Shape) -> bool:
    """As the PIN 1234 would be in `12.34`, or the name Theo in `the o`. Spelled out one by one, it is meant."""
    if shape.kind == "word" and not shape.digits and shape.length < 10:
        groups = written.split()
    elif shape.kind in ("number", "phone") and shape.length < LONG_NUMBER and count_digits(written):
        groups = re.findall(r"\d+", written) if re.search(r"[.,:/\t|]", written) else []
    else:
        return False
    return len(groups) > 1 and max(map(len, groups)) > 1


def _is_mark(character: str) -> bool:
    return character not in ("", BLANK) and not (character.isalnum() or character.isspace())
