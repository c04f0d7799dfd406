"""Runs the recognizers over the view of a text, and says what they found in the text itself."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import re2

from gates.redaction.entities import BUILT_IN, OPTIONAL
from gates.redaction.finding import Finding
from gates.redaction.overlaps import without_overlaps
from gates.redaction.placeholders import PLACEHOLDER
from gates.redaction.recognizers.cards import CardRecognizer
from gates.redaction.recognizers.columns import ColumnRecognizer
from gates.redaction.recognizers.custom import OwnPatternRecognizer, WordListRecognizer
from gates.redaction.recognizers.dictated_numbers import DictatedNumberRecognizer
from gates.redaction.recognizers.dictated_words import DictatedEmailRecognizer, DictatedPasswordRecognizer
from gates.redaction.recognizers.emails import EmailAddressRecognizer
from gates.redaction.recognizers.ibans import IbanCodeRecognizer
from gates.redaction.recognizers.keys import KeyRecognizer
from gates.redaction.recognizers.national_ids import SsnRecognizer, TaiwanIdRecognizer
from gates.redaction.recognizers.nearby_passwords import NearbyPasswordRecognizer
from gates.redaction.recognizers.optional import optional_recognizers
from gates.redaction.recognizers.passwords import PasswordRecognizer
from gates.redaction.recognizers.phone_plans import PhonePlans
from gates.redaction.recognizers.phones import PhoneNumberRecognizer
from gates.redaction.recognizers.recognizer import Recognizer, Result
from gates.redaction.settings import RedactSettings
from gates.redaction.view import View, normalised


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
        shared: list[Recognizer] = [
            *(OwnPatternRecognizer(name, pattern) for name, own in settings.patterns.items() for pattern in own),
            *(WordListRecognizer(name, words) for name, words in settings.words.items() if words),
            EmailAddressRecognizer(),
            IbanCodeRecognizer(),
            CardRecognizer(),
            SsnRecognizer(),
            TaiwanIdRecognizer(),
            PhoneNumberRecognizer(phones),
            ColumnRecognizer(phones),
            KeyRecognizer(),
            self._passwords,
            NearbyPasswordRecognizer(),
            *optional_recognizers(OPTIONAL.intersection(settings.entities)),
        ]
        if settings.names:
            shared.append(_name_recognizer(names_model))
        self._typed = [*shared, DictatedEmailRecognizer(typed=True)]
        self._spoken = [
            *shared,
            DictatedEmailRecognizer(typed=False),
            DictatedNumberRecognizer(phones),
            DictatedPasswordRecognizer(),
        ]
        self._allowed_patterns = [re2.compile(f"(?i){pattern}") for pattern in settings.allow_patterns]
        self._allowed = {spelling for entry in settings.allow for spelling in self._spellings(normalised(entry))}

    def find(self, text: str, *, channel: str = "", voice: bool = False) -> tuple[Finding, ...]:
        """The private values in `text`, in order and never overlapping. `voice` says that it is a transcript."""
        findings = list(self._findings(View(text), self._spoken if voice else self._typed, channel))
        if "%" in text or "\\" in text:
            # Read as an escape, the %20 or \n inside a password would end it early.
            findings += self._findings(View(text, unescape=False), [self._passwords], channel)
        return without_overlaps(findings, text) if findings else ()

    def _findings(self, view: View, recognizers: Iterable[Recognizer], channel: str) -> Iterator[Finding]:
        text = PLACEHOLDER.sub(self._blank, view.text)
        for recognizer in recognizers:
            for result in recognizer.analyze(text):
                if not self._is_allowed(result, text[result.start : result.end]):
                    start, end = view.original_span(result.start, result.end)
                    treatment = self._settings.treatment(result.entity_type, channel)
                    yield Finding(
                        type=result.entity_type, start=start, end=end, value=result.value, treatment=treatment
                    )

    def _blank(self, placeholder: re.Match[str]) -> str:
        # Any other text in brackets, or a long number, could be a value in disguise.
        genuine = placeholder[1] in self._types and len(placeholder[2]) < 7
        return "\ufffc" * len(placeholder[0]) if genuine else placeholder[0]

    def _spellings(self, entry: str) -> Iterator[str]:
        """An entry of the allow list, and the canonical form of the value that it is."""
        yield entry.casefold()
        for recognizer in self._typed:
            for result in recognizer.analyze(entry):
                if result.end - result.start == len(entry):
                    yield result.value.casefold()

    def _is_allowed(self, result: Result, written: str) -> bool:
        return any(
            spelling.casefold() in self._allowed
            or any(pattern.fullmatch(spelling) for pattern in self._allowed_patterns)
            for spelling in (written, result.value)
        )


def _name_recognizer(folder: Path | None) -> Recognizer:
    if folder is None:
        raise ValueError("names = true needs the folder of a names model")
    from gates.redaction.recognizers.names import NameRecognizer

    return NameRecognizer(folder)
