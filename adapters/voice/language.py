"""Chooses the language of a piece of speech from Whisper's probabilities for each of its phrases."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

LIKELY_ODDS = 5
"""A likely language wins unless another is this many times as probable."""
PLAUSIBLE = 0.15
"""A phrase that gives its piece's language less than this is taken to be in another."""


class Phrase(NamedTuple):
    start: int
    """A sample of the piece."""
    probabilities: Mapping[str, float]


class Choice(NamedTuple):
    language: str
    switches_at: int | None = None
    """The sample at which another language begins."""


def choose_language(phrases: Sequence[Phrase], allowed: Sequence[str], likely: Sequence[str]) -> Choice:
    """The language that is most probable over all the phrases. With nothing `allowed`, every language is."""
    shares = [_shares(each.probabilities, allowed, likely) for each in phrases]
    # Not by the surest phrase alone: an accent makes a phrase here and there sound like the speaker's first language.
    language = max(shares[0], key=lambda language: sum(each[language] for each in shares))
    surest = max(shares, key=lambda each: each[language])
    # By Whisper's own figures: among few languages, a phrase that sounds like none of them would seem to fit.
    fits = [
        phrase.probabilities[language] >= PLAUSIBLE or share is surest
        for phrase, share in zip(phrases, shares, strict=True)
    ]
    switches = (phrase.start for phrase, fit in zip(phrases, fits, strict=True) if fit != fits[0])
    return Choice(language, next(switches, None))


def _shares(probabilities: Mapping[str, float], allowed: Sequence[str], likely: Sequence[str]) -> dict[str, float]:
    weights = {each: probabilities[each] * (LIKELY_ODDS if each in likely else 1) for each in allowed or probabilities}
    total = sum(weights.values()) or 1
    return {language: weight / total for language, weight in weights.items()}
