"""Ranks texts by their meaning and their words together. Documents and memories are both searched this way."""

import math
from collections.abc import Collection, Mapping

LONGEST_QUERY = 1000
WORD_WEIGHT = 0.6
"""What having all of a query's words adds to a similarity, which is at most 1."""


def word_weights(counts: Mapping[str, int], total: int) -> dict[str, float]:
    """Each of a query's words as its share of the whole, by BM25's measure of rarity.

    `counts` says how many of `total` texts have the word. A word that no text has takes its share too. So a question
    in another language, of which only a name or a number matches, is decided mostly by its meaning.
    """
    rarity = {word: math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5)) for word, count in counts.items()}
    whole = sum(rarity.values())
    return {word: each / whole for word, each in rarity.items()}


def score(similarity: float, words: Collection[str], weights: Mapping[str, float]) -> float:
    return similarity + WORD_WEIGHT * sum(weight for word, weight in weights.items() if word in words)
