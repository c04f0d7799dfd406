"""E-mail addresses and passwords as they are said aloud."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.password_words import PASSWORD_WORDS, is_dummy, is_ordinary
from gates.redaction.recognizers.recognizer import Recognizer, Result, follows, label, words
from gates.redaction.recognizers.spoken_digits import NUMBER_WORDS

_SIGNS = {"dot": ".", "period": ".", "point": ".", "點": ".", "点": ".", "underscore": "_", "底線": "_", "下划线": "_"}
_SIGNS |= {"dash": "-", "hyphen": "-", "plus": "+"}
_JOIN = r"(?:[._+-]|,? (?:dot|period|underscore|dash|hyphen|plus),? | ?(?:[點点]|底線|下划线) ?)"
_DOT = r"(?:\.|,? (?:dot|period|point),? | ?[點点] ?| \.|\. (?=(?:com|org|net)\b))"
_NUMBER = rf"(?:\d{{1,8}}|{'|'.join(NUMBER_WORDS)})"
_PART = rf"(?:(?:[a-z],? ){{2,24}}[a-z](?![a-z])|[a-z0-9]{{1,64}}+)(?:,? {_NUMBER}(?![a-z0-9])){{0,4}}"
_ENDING = (
    r"(?:com|org|net|edu|gov|io|co|ai|dev|app|info|biz|me|internal|local|uk|tw|cn|hk|jp|de|fr|ca|au|nz|nl|es|eu|ch)"
)
_PROVIDER = r"(?:g ?-?mail|hot ?mail|outlook|yahoo|i ?cloud|proton ?mail|aol|qq)"

_AT_DOMAIN = re.compile(
    rf"(?:,? at(?: sign| the rate(?: of)?)?,? | ?(?:@|小老鼠|艾特) ?|(?<=[a-z0-9])[.-]at[.-])"
    rf"(?P<domain>(?:(?:[a-z0-9]{{1,40}} )??[a-z0-9-]{{1,63}}+(?:(?:{_DOT}| (?:dash|hyphen) )[a-z0-9-]{{1,63}}+){{0,3}}"
    rf"(?:{_DOT}{_ENDING}|(?:\.| dot )[a-z]{{2,10}})|{_PROVIDER}(?: com)?)(?![a-z0-9]))",
    re.IGNORECASE,
)
_LOCAL = label(rf"(?<![a-z0-9'])(?:[a-z] (?<![ai] ))?{_PART}(?:{_JOIN}{_PART}){{0,5}}")
_MAIL = rf"(?:{words('e-?mails? e-?mailed mail')}|信箱|郵箱|邮箱|郵件|邮件|電郵)"
_IT_IS = r"(?: address)?(?: is|'s|:|,| ?[是為为]|地址是?)[ ,:]{0,2}"
_NAMED_WORDS = label(rf"{_MAIL}{_IT_IS}(?P<local>(?:[a-z0-9._-]+,? ){{0,3}}[a-z0-9._-]+)")
_ABOUT_MAIL = label(rf"(?:{_MAIL}|{words('address write send sent forward cc contact reach invite')}|寄).{{0,40}}")
_NOBODY = re.compile(
    words(
        """look looks were it's met seen bought online live website site page docs blog app account sign meet
        works find found more info details back over shop order apply register visit job people everyone someone"""
    ),
    re.IGNORECASE,
)
_PRONOUNS = ("me", "us", "you", "him", "her", "them", "it", "this", "that")
_ADDRESSED_TO = label(rf"(?:{_MAIL}|{words('contact cc')}|{words('write send sent forward')}(?: \w+){{0,3}} to) ")
_FIRST_NAME = label(r"(?:it's|that's| is| to) ([a-z]+)\.? ")
# Whisper often drops the "at", or writes it as one more dot or as another word.
_HOST = re.compile(rf"(?<![a-z0-9.@/_-])(?:[a-z0-9_-]{{1,64}}+\.){{1,6}}{_ENDING}(?![a-z0-9/@])", re.IGNORECASE)
_NAME_BEFORE_HOST = label(rf"{_MAIL}(?: address)? is (?P<name>(?:[a-z0-9][a-z0-9._-]*(?<!\.),? ){{1,3}})")
_NAMED_AS_MAIL = label(rf"{_MAIL}(?:{_IT_IS}|(?: (?:me|us|him|her|them|it|that|this))?(?: (?:at|to|on))? )")
_SENT_TO = label(rf"{words('write send sent forward')}(?: \w+){{0,3}} to ")
_AT_A_PROVIDER = re.compile(rf"(?i)(?!mail\.).{{2,}}(?:at|\.){_PROVIDER}\.")
_HOLDS_AN_AT = re.compile(rf"(?i)..at.{{3,}}\.|[\w.]{_PROVIDER}\.|\..*\.")

_PASSWORD = re.compile(
    rf"(?:{PASSWORD_WORDS})(?: (?:for|to|of)(?: \w+){{1,3}}?)?(?: is| was|是)[ ,:]{{0,2}}"
    r"(?P<value>(?:(?!(?:and|but|so|please|thanks?|can|could|if)\b)[a-z0-9!#$%&*@_'-]{1,64}+"
    r"(?:,? |[.,](?=\w))?){1,16})",
    re.IGNORECASE,
)


class DictatedEmailRecognizer(Recognizer):
    """In typed text it takes only an address with a spelled-out "dot", as people write one to keep it from robots."""

    def __init__(self, *, typed: bool) -> None:
        super().__init__("EMAIL_ADDRESS")
        self._typed = typed

    def results(self, text: str) -> Iterator[Result]:
        if self._typed and " dot " not in text.lower():
            return
        start_by_end: dict[int, int] = {}
        for match in _AT_DOMAIN.finditer(text):
            if (start := _start_of_address(text, match)) is not None and (
                " dot " in match[0].lower() or not self._typed
            ):
                value = f"{_written(text[start : match.start()])}@{_written(match['domain'])}"
                start_by_end[match.end()] = start
                yield Result("EMAIL_ADDRESS", start, match.end(), value)
        for host in () if self._typed else _HOST.finditer(text):
            is_found = start_by_end.get(host.end(), len(text)) <= host.start()
            if not is_found and (start := _start_without_an_at(text, host)) is not None:
                yield Result("EMAIL_ADDRESS", start, host.end(), text[start : host.end()].lower())


class DictatedPasswordRecognizer(Recognizer):
    """A spoken password is several words, so the rest of the clause is taken."""

    def __init__(self) -> None:
        super().__init__("SECRET")

    def results(self, text: str) -> Iterator[Result]:
        for match in _PASSWORD.finditer(text):
            value = match["value"].rstrip(" ,.")
            first = re.split(r"[ ,]", value)[0].rstrip("!")
            if not is_dummy(value) and not is_ordinary(first):
                yield Result("SECRET", match.start("value"), match.start("value") + len(value), value)


def _start_without_an_at(text: str, host: re.Match[str]) -> int | None:
    """None unless what looks like a host's name is the end of an address that has lost its `@`."""
    start = host.start()
    named = _NAME_BEFORE_HOST.search(text, max(0, start - 100), start)
    if named and not _is_a_remark(named["name"].split()[0].rstrip(",")):
        return named.start("name")
    if follows(_NAMED_AS_MAIL, text, start):
        return start
    if host[0].lower().startswith("www."):
        return None
    sent_to = follows(_SENT_TO, text, start) and _HOLDS_AN_AT.search(host[0])
    return start if sent_to or _AT_A_PROVIDER.match(host[0]) else None


def _start_of_address(text: str, at: re.Match[str]) -> int | None:
    """None for "look at example.com" and the like."""
    window = (max(0, at.start() - 100), at.start())
    if not (local := _LOCAL.search(text, *window)):
        return None
    if named := _NAMED_WORDS.search(text, *window):
        said = named["local"].split()
        if len(said) == 1 or not _is_a_remark(said[-1]):
            return min(local.start(), named.start("local")) if said[0] != "at" else local.start()
    if at["domain"].lower().startswith(("a ", "an ", "the ")) and local[0].isalpha():
        return None
    if _is_a_remark(local[0]) and (local[0].lower() in _PRONOUNS or not follows(_ADDRESSED_TO, text, local.start())):
        return None
    if not re.search(_DOT, at["domain"]) and not follows(_ABOUT_MAIL, text, local.start()):
        return None
    first_name = _FIRST_NAME.search(text, max(0, local.start() - 40), local.start())
    return first_name.start(1) if first_name and not _is_a_remark(first_name[1]) else local.start()


def _is_a_remark(word: str) -> bool:
    return word.lower() in _PRONOUNS or is_ordinary(word) or _NOBODY.fullmatch(word) is not None


def _written(said: str) -> str:
    """Turns "John dot Smith nine" into john.smith9."""
    return "".join(
        _SIGNS.get(word) or NUMBER_WORDS.get(word, word)
        for word in re.findall(r"[!-+\--~]+|[^\x00-\x7f]+", said.lower())
    )
