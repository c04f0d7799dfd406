"""Chooses a language from Whisper's probabilities for each phrase of a piece of speech."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

LIKELY_ODDS = 5
"""A likely language wins unless another is this many times as probable."""


class Guess(NamedTuple):
    language: str
    share: float
    """Of the probability, from 0 to 1."""


def most_probable(phrases: Sequence[Mapping[str, float]], allowed: Sequence[str], likely: Sequence[str]) -> Guess:
    """With nothing `allowed`, every language is."""
    shares = [_shares(each, allowed, likely) for each in phrases]
    # Not by the surest phrase alone: an accent makes a phrase here and there sound like the speaker's first language.
    means = {language: sum(each[language] for each in shares) / len(shares) for language in shares[0]}
    language = max(means, key=means.__getitem__)
    return Guess(language, means[language])


def _shares(probabilities: Mapping[str, float], allowed: Sequence[str], likely: Sequence[str]) -> dict[str, float]:
    weights = {each: probabilities[each] * (LIKELY_ODDS if each in likely else 1) for each in allowed or probabilities}
    total = sum(weights.values()) or 1
    return {language: weight / total for language, weight in weights.items()}
