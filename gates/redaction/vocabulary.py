"""The words that give a private value away, from one file per language in `languages/`.

A file holds any of the lists below, each as one string of lower-case entries between spaces. `_` joins the words of a
phrase. A text's language is never guessed, since chats mix languages: the lists of all the files apply together.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable

from gates.redaction.folding import UNSPACED, lower

Words = frozenset[str]

_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
LETTER = rf"[^\W\d_{UNSPACED}]"
"""A letter of a script that has spaces between its words."""


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    fillers: Words
    """May stand between a label and its value: "passport *number is* ..."."""
    months: Words
    """All twelve in order, with a slash between the spellings of one."""
    eras: Words
    digits: Words
    """Zero to nine, in that order. `DIGIT_WORDS` has their values."""
    number_words: Words
    number_stems: Words
    """The parts of numbers that are written as one word, as in German."""
    date_fillers: Words
    conjunctions: Words
    units_of_measure: Words
    """A number before one of these is no house number."""

    phone: Words
    phone_verbs: Words
    """What is done with a number, as in "*call* me on ..."."""
    card: Words
    password: Words
    """These may end a compound, as in "Adminpasswort"."""
    not_passwords: Words
    """Follow a word for "password" without being one, as in "my password is *wrong*"."""
    birth: Words
    birth_after: Words
    """Follow the date."""
    passport: Words
    driver_license: Words
    tax_id: Words
    national_id: Words
    bank_account: Words
    accounts: Words
    """Mean a bank account only near one of `banking`."""
    banking: Words

    address_headings: Words
    street_headings: Words
    """Their values are hidden even without a number."""
    address_introductions: Words
    before_addresses: Words
    """Small words that make an address a little likelier."""
    before_recipients: Words
    """Those of `before_addresses` that stand before people as often."""
    not_postal: Words
    """Turn "address" into another kind of address."""
    streets_after_name: Words
    ambiguous_streets_after_name: Words
    """Ambiguous street words have other meanings too, and so need capitals or an introduction."""
    streets_before_name: Words
    ambiguous_streets_before_name: Words
    street_particles: Words
    street_endings: Words
    """End a compound, which the house number follows."""
    ambiguous_street_endings: Words
    street_openers: Words
    """Begin the name of a street that has no word for "street"."""
    not_streets: Words
    whole_streets: Words
    numbered_roads: Words
    directions: Words
    flats: Words
    floors: Words
    """Follow their number."""
    flat_sides: Words
    post_boxes: Words

    name_headings: Words
    """Headings and keys whose values are always people's names."""
    name_words: Words
    """Headings and keys for the name of anything."""
    name_introductions: Words
    """What follows is a name, even in lower case."""
    surname_introductions: Words
    """Those of `name_introductions` after which only a surname follows, in scripts without spaces."""
    name_labels: Words
    copulas: Words
    """With `name_labels`, these may stand between a cue and its name: "the customer*'s name is* ..."."""
    spelling_introductions: Words
    """Stand between a name and its letters, as in "Lee, *spelled* L-E-E"."""
    titles: Words
    titles_in_any_case: Words
    """Those of `titles` that are titles in lower case and in capitals too, unlike "ms"."""
    ambiguous_titles: Words
    """Those of `titles` that also stand before ordinary words, as in "Sr Engineer"."""
    titles_after: Words
    roles: Words
    """Only a person can be one."""
    parties: Words
    """A person or a company can be one."""
    ambiguous_parties: Words
    """Those of `parties` after which only a known given name counts, as in "a file named Final Draft"."""
    party_headings: Words
    """Like `parties`, but only as a heading or a key."""
    thing_headings: Words
    """Head columns that hold no people, whatever stands beside them."""
    before_full_names: Words
    self_introductions: Words
    """Those of `before_full_names` that one ordinary word often follows, as in "I am Sorry"."""
    greetings: Words
    before_names: Words
    after_names: Words
    """Beside a private value, these two show that an unknown word is a name."""
    after_subjects: Words
    past_tense_endings: Words
    """So do these two, but not at the start of a sentence, where any word has a capital."""
    not_before_names: Words
    signs_of_capitalised_nouns: Words
    """Common words of a language that gives every noun a capital, so that near them a capital shows no name."""
    particles: Words
    articles: Words
    """Those of `particles` that never begin a name."""
    given_names: Words
    surnames: Words
    """Only for scripts without spaces or capitals."""
    given_name_characters: Words
    familiar_prefixes: Words
    """Make a familiar name of one more character, as in 小王."""
    transliterations: Words
    """The characters that spell foreign names."""
    also_words: Words
    """Names that are ordinary words too."""
    function_words: Words
    """Never part of a name."""
    ordinary_words: Words
    ordinary_endings: Words
    organisations: Words
    places: Words
    jargon: Words


def read_languages(folder: Traversable) -> tuple[Vocabulary, dict[str, str], dict[str, int]]:
    """Returns all the lists, the digit that each digit's word stands for, and the number of each month's name."""
    lists: dict[str, set[str]] = {name: set() for name in Vocabulary.__annotations__}
    digits: dict[str, str] = {}
    months: dict[str, int] = {}
    for file in folder.iterdir():
        for name, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            if name not in lists:
                raise ValueError(f"{file.name} has an unknown list, {name}")
            lists[name].update(entry.replace("_", " ") for entry in entries.split())
            if name == "digits":
                digits.update(zip(entries.split(), "0123456789", strict=True))
            if name == "months":
                for spellings, number in zip(entries.split(), range(1, 13), strict=True):
                    months.update(dict.fromkeys(spellings.split("/"), number))
    lists["months"] = set(months)
    return Vocabulary(**{name: frozenset(entries) for name, entries in lists.items()}), digits, months


WORDS, DIGIT_WORDS, MONTH_NUMBERS = read_languages(files("gates.redaction") / "languages")


def is_unspaced(text: str) -> bool:
    """Whether it has Chinese, Japanese or another script without spaces."""
    return not text.isascii() and _IS_UNSPACED.search(text) is not None


def any_of(entries: Iterable[str]) -> str:
    """A pattern for lower-case text that prefers the longest entry. It is a tree, so that long lists are quick."""
    rests = defaultdict(list)
    optional = False
    for entry in sorted(entries):
        if entry:
            rests[entry[0]].append(entry[1:])
        else:
            optional = True
    branches = [("[ _-]" if first == " " else re.escape(first)) + any_of(rest) for first, rest in rests.items()]
    if not branches:
        return "" if optional else "(?!)"
    if len(branches) == 1 and not optional:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'?' if optional else ''}"


class Phrases:
    """Finds any of some entries, as whole words and in any letter case."""

    def __init__(self, *lists: Iterable[str]) -> None:
        entries = {entry for each in lists for entry in each}
        unspaced = set(filter(is_unspaced, entries))
        spaced = rf"{any_of(entries - unspaced)}(?![a-zß-ÿ])"
        self._pattern = re.compile(rf"(?<![a-zß-ÿ]){spaced}|{any_of(unspaced)}")
        self._entries = {re.sub("[_-]", " ", entry): entry for entry in entries}

    def find(self, text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[str, int, int]]:
        """Each entry that begins and ends within these bounds, with its span."""
        offset = max(0, start - 1)
        # One more character on each side shows whether a word goes on.
        part = lower(text[offset : None if end is None else end + 1])
        for match in self._pattern.finditer(part, max(0, start) - offset):
            if end is None or offset + match.end() <= end:
                entry = self._entries[match[0].replace("_", " ").replace("-", " ")]
                yield entry, offset + match.start(), offset + match.end()

    def occur(self, text: str, start: int = 0, end: int | None = None) -> bool:
        return any(self.find(text, start, end))
