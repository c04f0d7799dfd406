"""Runs the recognizers over the view of a text, and says what they found in the text itself."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import re2

from gates.redaction.entities import BUILT_IN, DEFAULT, NATIONAL_IDS, OPTIONAL
from gates.redaction.finding import Finding
from gates.redaction.overlaps import without_overlaps
from gates.redaction.placeholders import PLACEHOLDER
from gates.redaction.recognizers.birth_dates import BirthDateRecognizer
from gates.redaction.recognizers.cards import CardRecognizer
from gates.redaction.recognizers.columns import ColumnRecognizer
from gates.redaction.recognizers.custom import OwnPatternRecognizer, WordListRecognizer
from gates.redaction.recognizers.dictated_numbers import DictatedNumberRecognizer
from gates.redaction.recognizers.dictated_words import DictatedEmailRecognizer, DictatedPasswordRecognizer
from gates.redaction.recognizers.emails import EmailAddressRecognizer
from gates.redaction.recognizers.fields import THING
from gates.redaction.recognizers.han_streets import HanAddressRecognizer
from gates.redaction.recognizers.ibans import IbanCodeRecognizer
from gates.redaction.recognizers.id_checksums import CheckedIdRecognizer
from gates.redaction.recognizers.introduced_names import IntroducedNameRecognizer
from gates.redaction.recognizers.keyed_values import KeyedValueRecognizer
from gates.redaction.recognizers.keys import KeyRecognizer
from gates.redaction.recognizers.labelled_ids import LabelledIdRecognizer
from gates.redaction.recognizers.national_ids import SsnRecognizer, TaiwanIdRecognizer
from gates.redaction.recognizers.nearby_names import ADDRESS, VALUE, NearbyNameRecognizer
from gates.redaction.recognizers.nearby_passwords import NearbyPasswordRecognizer
from gates.redaction.recognizers.passwords import PasswordRecognizer
from gates.redaction.recognizers.phone_plans import PhonePlans
from gates.redaction.recognizers.phones import PhoneNumberRecognizer
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.recognizers.streets import StreetAddressRecognizer
from gates.redaction.settings import RedactSettings
from gates.redaction.view import View, normalised

_MARKS = dict.fromkeys((DEFAULT | NATIONAL_IDS) - {"PERSON"}, VALUE) | {"STREET_ADDRESS": ADDRESS, "SECRET": "\ufffc"}


class Detector:
    """Owns the recognizers that the settings ask for. Threads may share it.

    `find` takes CPU time in proportion to the text, and raises if a recognizer cannot finish.
    """

    def __init__(self, settings: RedactSettings, names_model: Path | None = None) -> None:
        self._settings = settings
        self._types = BUILT_IN | settings.types
        self._passwords = PasswordRecognizer()
        phones = PhonePlans(settings.phone_regions)
        # Of two equal findings the earlier recognizer's stands, so the admin's own come first.
        first: list[Recognizer] = [
            *(OwnPatternRecognizer(name, pattern) for name, own in settings.patterns.items() for pattern in own),
            *(WordListRecognizer(name, words) for name, words in settings.words.items() if words),
            *settings.brought,
            EmailAddressRecognizer(),
            IbanCodeRecognizer(),
            CardRecognizer(),
            SsnRecognizer(),
            TaiwanIdRecognizer(),
        ]
        optional = _from_presidio(OPTIONAL.intersection(settings.entities))
        # Presidio's ids name their country, so they go before ours.
        first += [each for each in optional if each.supported_entities[0] in NATIONAL_IDS]
        last: list[Recognizer] = [
            CheckedIdRecognizer(),
            BirthDateRecognizer(),
            HanAddressRecognizer(),
            PhoneNumberRecognizer(phones),
            ColumnRecognizer(phones),
            KeyedValueRecognizer(),
            KeyRecognizer(),
            self._passwords,
            NearbyPasswordRecognizer(),
            *(each for each in optional if each not in first),
        ]
        self._typed = [
            *first,
            LabelledIdRecognizer(spoken=False),
            *last,
            StreetAddressRecognizer(spoken=False),
            DictatedEmailRecognizer(typed=True),
        ]
        self._spoken = [
            *first,
            LabelledIdRecognizer(spoken=True),
            *last,
            StreetAddressRecognizer(spoken=True),
            DictatedEmailRecognizer(typed=False),
            DictatedNumberRecognizer(phones),
            DictatedPasswordRecognizer(),
        ]
        names = [NearbyNameRecognizer(), *(_all_names(names_model) if settings.names else ())]
        self._typed_names = [IntroducedNameRecognizer(spoken=False, greetings=settings.names), *names]
        self._spoken_names = [IntroducedNameRecognizer(spoken=True, greetings=settings.names), *names]
        self._marks = _MARKS if settings.names else _MARKS | {THING: "\ufffc"}
        self._allowed_patterns = [re2.compile(f"(?i){pattern}") for pattern in settings.allow_patterns]
        self._allowed = {spelling for entry in settings.allow for spelling in self._spellings(normalised(entry))}

    def find(self, text: str, *, channel: str = "", voice: bool = False) -> tuple[Finding, ...]:
        """The private values in `text`, in order and never overlapping. `voice` says that it is a transcript."""
        view = View(text)
        plain = PLACEHOLDER.sub(self._blank, view.text)
        results = self._results(plain, self._spoken if voice else self._typed)
        # Names are looked for last: some are known by the values beside them, and none lies within a street's name.
        rest = _without_values(plain, results, self._marks)
        results = [each for each in results if each.entity_type != THING]
        results += self._results(rest, self._spoken_names if voice else self._typed_names)
        findings = self._findings(view, results, channel)
        if "%" in text or "\\" in text:
            # Read as an escape, the %20 or \n inside a password would end it early.
            literal = View(text, unescape=False)
            passwords = self._results(PLACEHOLDER.sub(self._blank, literal.text), [self._passwords])
            findings += self._findings(literal, passwords, channel)
        return without_overlaps(findings, text) if findings else ()

    def _results(self, text: str, recognizers: Iterable[Recognizer]) -> list[Result]:
        results = [result for recognizer in recognizers for result in recognizer.results(text)]
        if self._allowed or self._allowed_patterns:
            return [each for each in results if not self._is_allowed(each, text[each.start : each.end])]
        return results

    def _findings(self, view: View, results: list[Result], channel: str) -> list[Finding]:
        findings = []
        for result in results:
            start, end = view.original_span(result.start, result.end)
            treatment = self._settings.treatment(result.entity_type, channel)
            findings.append(
                Finding(type=result.entity_type, start=start, end=end, value=result.value, treatment=treatment)
            )
        return findings

    def _blank(self, placeholder: re.Match[str]) -> str:
        # Any other text in brackets, or a long number, could be a value in disguise.
        genuine = placeholder[1] in self._types and len(placeholder[2]) < 7
        return "\ufffc" * len(placeholder[0]) if genuine else placeholder[0]

    def _spellings(self, entry: str) -> Iterator[str]:
        """An entry of the allow list, and the canonical form of the value that it is."""
        yield entry.casefold()
        for recognizer in self._typed:
            for result in recognizer.results(entry):
                if result.end - result.start == len(entry):
                    yield result.value.casefold()

    def _is_allowed(self, result: Result, written: str) -> bool:
        return any(
            spelling.casefold() in self._allowed
            or any(pattern.fullmatch(spelling) for pattern in self._allowed_patterns)
            for spelling in (written, result.value)
        )


def _without_values(text: str, results: list[Result], marks: dict[str, str]) -> str:
    """Writes over what was found, in a way that shows `NearbyNameRecognizer` where the values about people are."""
    pieces = []
    done = 0
    for result in sorted(results, key=lambda each: each.start):
        if result.entity_type in marks and result.end > done:
            start = max(done, result.start)
            pieces += [text[done:start], marks[result.entity_type] * (result.end - start)]
            done = result.end
    return "".join(pieces) + text[done:]


def _from_presidio(entities: Collection[str]) -> list[Recognizer]:
    if not entities:
        return []
    from gates.redaction.recognizers.presidio import optional_recognizers  # it imports spaCy

    return list(optional_recognizers(entities))


def _all_names(folder: Path | None) -> list[Recognizer]:
    if folder is None:
        raise ValueError("names = true needs the folder of a names model")
    from gates.redaction.recognizers.chinese_names import ChineseNameRecognizer
    from gates.redaction.recognizers.mentions import MentionRecognizer
    from gates.redaction.recognizers.names import NameRecognizer

    return [NameRecognizer(folder), ChineseNameRecognizer(), MentionRecognizer()]
