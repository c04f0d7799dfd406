"""Finds the gaps that OCR, or the edge of a window, has put inside a key. The gates would hide only its first part.

A gap is closed only where the text around it is plainly random, since joining anything else would spoil it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

MOST_PARTS = 8
SHORTEST_UNLABELLED = 20
SHORTEST_WRAPPED = 12
LONGEST_CHANCE_WORD = 6
"""A longer run of letters in one case is a word, and no part of a key."""
_WORD = re.compile(r"\S++")
_VALUE = re.compile(r"""(?:.*[=:])?["'(]?(?P<value>[A-Za-z0-9_+/.!#$%&*-]++)""")
_PART = re.compile(r"""(?P<value>[A-Za-z0-9_+/.!#$%&*-]+?=?=?)(?P<end>["'),;.]*+)""")
_LABEL = re.compile(
    r"""(?:(?:token|secret|password|passwd|(?:api|access|secret|private)[ _-]?key)["']?(?: ?[=:]| is)"""
    r"""|bearer) ?["']?\Z""",
    re.IGNORECASE,
)
_PREFIX = re.compile(
    r"gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|AKIA|ASIA\w|AIza|ya29\.|GOCSPX-|eyJ"
    r"|npm_|hf_|pypi-|do[opr]_v1_|SG\."
)
_FIXED_LENGTH = re.compile(r"(?:gh[pousr]|npm)_[A-Za-z0-9]{36}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}")
_ORDINARY = re.compile(r"(?>[A-Z]?[a-z]++|[A-Z]++)(?>[_/.-](?>[A-Z]?[a-z]++|[A-Z]++))*+!?|[^A-Za-z0-9_]++")
_SHORT_WORDS = frozenset({"and", "as", "at", "for", "in", "is", "not", "on", "or", "the", "to", "und"})
_CHANGE = re.compile(r"(?=[a-z][A-Z]|[A-Za-z][0-9]|[0-9][A-Za-z])")


def gaps_in_keys(text: str) -> Iterator[int]:
    """The offsets of the spaces and line breaks to take out."""
    words = list(_WORD.finditer(text))
    index = 0
    while index < len(words):
        count = _parts_of_key(text, words[index : index + MOST_PARTS])
        yield from (each.end() for each in words[index : index + count - 1])
        index += count


def _parts_of_key(text: str, words: Sequence[re.Match[str]]) -> int:
    """How many of the words, from the first, make one key. It is 1 where they make none."""
    if not (head := _VALUE.fullmatch(text, *words[0].span())):
        return 1
    start = head.start("value")
    is_labelled = bool(_PREFIX.match(head["value"]) or _LABEL.search(text, max(start - 30, 0), start))
    parts = [head["value"]]
    for before, word in pairwise(words):
        gap = text[before.end() : word.start()]
        if not (part := _PART.fullmatch(word[0])) or _PREFIX.match(word[0]):
            break
        is_wrapped = is_labelled and len("".join(parts)) >= SHORTEST_WRAPPED and _is_random(part["value"])
        if not (gap == " " or (gap == "\n" and is_wrapped)):
            break
        parts.append(part["value"])
        if part["end"]:
            break
    whole = (count for count in range(1, len(parts) + 1) if _FIXED_LENGTH.fullmatch("".join(parts[:count])))
    if count := next(whole, 0):
        return count
    is_quoted = text.endswith('"', 0, start) and '"' in words[len(parts) - 1][0][-2:]
    if is_labelled and is_quoted and max(map(len, parts)) > LONGEST_CHANCE_WORD and _is_random("".join(parts)):
        return len(parts)
    return _labelled_length(parts) if is_labelled else _unlabelled_length(parts)


def _labelled_length(parts: Sequence[str]) -> int:
    """After a word such as "token", or a provider's prefix, whatever does not read as words or figures belongs."""
    has_prefix = bool(_PREFIX.match(parts[0]))
    count = 1
    for index, part in enumerate(parts):
        before = "".join(parts[:index])
        is_inside = index + 1 < len(parts) and any(len(each) > 3 and _is_random(each) for each in parts[index + 1 :])
        if part.isdigit():
            # A card or a phone number must stay as it is, for the gates to find.
            belongs = len(part) < 9 and not (index + 1 < len(parts) and parts[index + 1][0].isdigit())
        elif _ORDINARY.fullmatch(part) and not (has_prefix and (index == 0 or (before + part).isupper())):
            if part.lower() in _SHORT_WORDS or len(part) > LONGEST_CHANCE_WORD:
                break
            belongs = len(part) <= 3 and part.isalpha() and _is_random(before)
        else:
            belongs = bool(re.search("[A-Za-z_]", part))
        if belongs:
            count = index + 1
        elif not is_inside:
            break
    key = "".join(parts[:count])
    return count if (len(key) >= SHORTEST_UNLABELLED if has_prefix else _is_random(key)) else 1


def _unlabelled_length(parts: Sequence[str]) -> int:
    """Hashes have one letter case, and names in code no digits, so two of those side by side stay apart."""
    if not (_CHANGE.search(parts[0]) or parts[0].endswith("_")):
        return 1
    count = next((index for index, part in enumerate(parts) if index and not _is_random(part)), len(parts))
    key = "".join(parts[:count])
    is_mixed = re.search("[0-9]", key) and ("_" in parts[0] or not (key.islower() or key.isupper()))
    return count if len(key) >= SHORTEST_UNLABELLED and is_mixed and _is_random(key) else 1


def _is_random(part: str) -> bool:
    """It changes between small letters, capitals and digits more often than a name in code does."""
    changes = len(_CHANGE.findall(part))
    return changes > 0 and changes >= len(part) / (6 if re.search("[0-9]", part) else 4)
