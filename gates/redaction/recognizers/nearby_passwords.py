"""Passwords in sentences of any language and word order: a string that looks like one, near a word for "password"."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.password_words import (
    AMBIGUOUS_PASSWORD_WORDS,
    MAY_NAME_A_SECRET,
    PASSWORD_WORDS,
    is_dummy,
)
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label, words

REACH_BEFORE = 40
REACH_AFTER = 80
"""How many characters may stand between a password and the word for it."""

_NAME = re.compile(f"(?P<sure>{PASSWORD_WORDS})|{AMBIGUOUS_PASSWORD_WORDS}", re.IGNORECASE)
# Latin and Cyrillic letters, digits, and marks other than quotes and delimiters. Text in other scripts may touch it.
_CHARACTER = r"[!#$%&()*+\-./0-9:<=>?@A-Z\[\\\]^_a-z{}~§€£\u00c0-\u024f\u0400-\u04ff]"
_HAS_A_DIGIT_OR_MARK = rf"(?={_CHARACTER}{{0,128}}[\d!#$%&*+@^~])"
_CANDIDATE = re.compile(rf"(?<!{_CHARACTER}){_HAS_A_DIGIT_OR_MARK}{_CHARACTER}{{4,128}}+(?!{_CHARACTER})")
_IS = words(
    r"""is was be reads ist war wäre lautet lauten lautete hei(?:ß|ss)t est était sera c'est es era será seria é è sarà
    luidt är er jest to auf brzmi je este az adalah là это будет είναι هي هو היא คือ है
    (?<=salasana\s)on (?<=salasanani\s)on"""
)
_NOW = words("now jetzt nun übrigens maintenant désormais ahora agora ora nu nå nyt teraz теперь")
_INTRODUCED = label(rf"(?:(?:{_IS})(?: {_NOW})?|[:=-]|[是為为はが은는가]|คือ|هي)[ :\n]{{0,3}}[\"'`„«「]? ?")
_NAMES_A_SYSTEM = label(
    words(
        """for of in on at into from user für von bei beim im pour de du sur para do da del per di voor van för dla
        для от"""
    )
    + r"(?: (?:the|my|our|den|das|die|le|la|el))? [\"'`]?"
)
_SOMETHING_ELSE = re.compile(
    r""".*(?:://|[(\[{<\\]|=[^=]|::|\.\.).*                  # a URL or code
    | [~.]{0,2}/.* | [\w/-]+\.[a-z]\w{0,3}(?::\d+)?          # a path or a file
    | [#@$%&+-]{1,2}(?:[a-z\d_.-]+|[A-Z\d_]+)                # a tag, a handle, a variable or an option
    | .*@[\w-]+[.:].* | [a-z.-]+@[v^~]?\d+\.[\w.]+           # an address or a package's version
    | [A-Z]+[-#]\d+ | [a-z/_-]+\#\d+                         # a ticket
    | (?i:pbkdf2|argon2|sha-?\d|aes-?\d|hmac|utf-?\d|oauth|wpa\d)[\w+-]*
    | \d+-?[a-z]+ | \d{4}-\d\d-.* | [\d.]+E\+\d+             # a measure, a date or a number
    """,
    re.VERBOSE,
)
_IS_THE = re.compile(rf"[\"'`]? (?:{_IS}) (?:[\w'-]+[ -]){{0,3}}\w{{0,12}}|就?是.{{0,8}}", re.IGNORECASE)
_ANOTHER_NOUN = re.compile(r"[ -]?(?!(?:for|für|pour|para|d[eu])\b)\w")
"""As in "KeePass2 is the password manager"."""
_WORD_AND_NUMBER = re.compile(r"[^\W\d_]{3,}[_.-]?(?:\d{4,}|123)")
"""As people make passwords up. The numbers in products' names are mostly shorter."""
_DELIMITER = re.compile(r"[\t|]|[,;]\S")
_MARK = re.compile(r"[!#$%&*+?@^~§€£]")
_SENTENCE_END = re.compile(r"[.!?。]\s|[\n。]")


class NearbyPasswordRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("SECRET")

    def results(self, text: str) -> Iterator[Result]:
        if not MAY_NAME_A_SECRET.search(text.lower()):
            return
        for candidate in _CANDIDATE.finditer(text):
            value = candidate[0].lstrip("*_:").rstrip(".:?*_)")
            start = candidate.start() + candidate[0].index(value)
            if len(value) >= 4 and _is_password(text, start, value):
                yield Result("SECRET", start, start + len(value), value)


def _is_password(text: str, start: int, value: str) -> bool:
    if not (value.isdigit() or _is_mixed(value) or _looks_random(value)):
        return False
    if value.isdigit() and not follows(_INTRODUCED, text, start):
        return False
    if is_dummy(value) or _SOMETHING_ELSE.fullmatch(value):
        return False
    return _is_named_before(text, start, value) or _is_named_after(text, start + len(value), value)


def _is_named_before(text: str, start: int, value: str) -> bool:
    """The further the word for "password" is, the more the value must look like one."""
    if not (names := list(_NAME.finditer(text, max(0, start - REACH_AFTER), start))):
        return False
    name = names[-1]
    between = text[name.end() : start]
    if "\ufffc" in between:
        return False  # The password is a placeholder already.
    if "\n" in between and _DELIMITER.search(text, name.end(), start + len(value) + 2):
        return False  # It is a cell of a table, and only its own column's heading counts.
    if _SENTENCE_END.search(between.rstrip()):
        return name["sure"] is not None and _looks_random(value)
    if _INTRODUCED.match(text, start - len(between.lstrip()), start):
        # A colon before digits is left to PasswordRecognizer, which knows "tests pass: 1234".
        return not value.isdigit() or (name["sure"] is not None and any(map(str.isalpha, between)))
    if _looks_random(value):
        return True
    if name["sure"] is None or not (_is_mixed(value) and _has_both_cases(value)):
        return False
    is_likely = follows(_INTRODUCED, text, start) or _WORD_AND_NUMBER.fullmatch(value) is not None
    return is_likely and not follows(_NAMES_A_SYSTEM, text, start)


def _is_named_after(text: str, end: int, value: str) -> bool:
    name = _NAME.search(text, end, end + REACH_BEFORE)
    if name is None or name["sure"] is None or _SENTENCE_END.search(text, end, name.start()):
        return False
    says_so = _IS_THE.fullmatch(text, end, name.start()) and not _ANOTHER_NOUN.match(text, name.end())
    return _looks_random(value) or (_is_mixed(value) and bool(says_so))


def _is_mixed(value: str) -> bool:
    return len(value) >= 6 and any(map(str.isalpha, value)) and any(map(str.isdigit, value))


def _looks_random(value: str) -> bool:
    """Whether no word, product or user name would be written so."""
    if len(value) < 6 or not any(map(str.isalpha, value)):
        return False
    digit_runs = len(re.findall(r"\d+", value))
    if _MARK.search(value.rstrip("!")):
        return digit_runs > 0 or (_has_both_cases(value[1:]) and len(value) >= 8 and "&" not in value)
    if value.endswith("!"):
        return digit_runs > 0 and _has_both_cases(value)
    return digit_runs > 1 and len(value) >= 8 and value.isalnum() and _has_both_cases(value[1:])


def _has_both_cases(value: str) -> bool:
    return value not in (value.lower(), value.upper())
