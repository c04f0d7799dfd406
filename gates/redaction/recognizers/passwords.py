"""Secrets with no format of their own, known by where they stand: in a URL, a setting, a command or a sentence."""

import re
from collections.abc import Iterator

from gates.redaction.recognizers.password_words import (
    KEY_WORDS,
    MAY_NAME_A_SECRET,
    PASSWORD_WORDS,
    PIN_WORDS,
    is_dummy,
    is_ordinary,
)
from gates.redaction.recognizers.recognizer import Recognizer, Result

_LABEL = re.compile(f"(?P<password>{PASSWORD_WORDS})|(?P<key>{KEY_WORDS})|(?P<pin>{PIN_WORDS})", re.IGNORECASE)
_LINK = re.compile(
    r"""(?P<assigned>["'`*\]]{0,2} (?:\ ?:\ ?(?:str|string)(?=\ ?=))?
        [ \t]{0,20} (?::=|=>|=(?!=)|:(?!:)) \*{0,2} [ \t]{0,20})
    | (?P<said>(?:\ (?:for|of|to|on|at|für|zum|zur|vom|pour|du|de|del|para|voor|van)
            (?:\ [^\s]{1,40}){1,4}?)?
        (?:'s|\ (?:is|was|will\ be|should\ be|ist|lautet|heißt|luidt|est|es
            |(?:has\ been\ )?(?:changed|reset|set)\ to)|\ to)
        (?:\ (?:now|still|just|set\ to|jetzt|nun|wie\ folgt|maintenant|ahora|nu))?(?::\s{0,3}|\ )
      | \ (?:for|of|to|on|für|pour|para|voor)(?:\ [^\s]{1,40}){1,4}?:\ ?
      | \ ?(?:[改換换設设定]{1,2}[成為为]|就?是|為|为|は|는|은|คือ)[ :]{0,2})
    | (?P<beside>\ (?:->|-|→)\ |\ |>(?=[^<\s]{1,512}</)|(?<=[^\x00-\x7f]))""",
    re.VERBOSE | re.IGNORECASE,
)
# Unquoted, a value ends at a space, at text in a script without spaces, or at a placeholder.
_VALUE = re.compile(
    r"""\s{0,3}(?:"(?P<double>[^"\n]{1,512})"|'(?P<single>[^'\n]{1,512})'|`{1,3}\n?(?P<code>[^`\n]{1,512})\n?`
    |「(?P<corner>[^」\n]{1,512})」|(?P<bare>[^\s\u2e80-\U0010ffff]{1,512}))""",
    re.VERBOSE,
)
_NEXT_SETTING = re.compile(r"[&;,][\w-]{1,40}=|</|[,\"'`][\"']|[\"'`][,;)\]}]")
_MIXED = r"(?=\S{0,64}\d)(?=\S{0,64}[a-z])"
# In each, the group is the secret.
_PLACES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"://[^\s:/]{0,128}:(?!\d{1,5}[/?#,\"])([^\s/\"<>]{1,256})@(?=[\w\[])",
        r"(?:bearer|authorization\W{1,4}(?:basic|token|bot)) (?=[\w.~+/-]{0,64}[\d=])([\w.~+/=-]{12,})",
        r"(?:mysql\w{0,8} [^\n]{0,120}?(?<= )(?-i:-p)|sshpass -p ?|identified by (?='))['\"]?([^\s'\"]{3,256})",
        r"curl (?:[^\n]{0,200}? )?(?-i:-u ?|--user[ =])['\"]?[\w.@-]{1,64}:([^\s'\"]{4,256})",
        rf"(?:creds|credentials|login)(?: is| are|:) [\w.@-]{{1,64}} ?[:/] ?{_MIXED}([^\s/,\"]{{6,64}})(?<!\.)(?!/)",
        rf"(?<!\S)(?=\S{{6,66}}+ [ia]s )['\"`]?{_MIXED}([^\s'\"`]+)\S? [ia]s (?:the|my|your|our) (?:\w+ )?password"
        r"(?! ?\w)",
    )
]
_CODE = re.compile(
    r"""[a-zA-Z_$][\w.$>:-]*[(\[](?:["'$].*|[a-zA-Z_.,=\ ]*\d{0,3}[)\].,].*|[a-zA-Z_.]*)   # a call or an index
    | _*[A-Z]+(?:_[A-Z]+)+ | (?:os|self|process|env|settings|config)\.[\w.]+ | [a-zA-Z]+<.*
    | [~.]{0,2}/[\w.-]+/.* | \w+://.* | --?[a-z-]+                                          # a path or an option
    | (?i:sha-?\d+|md5|aes-?\d+|utf-?8|base64|argon2\w*|pbkdf2\w*|wpa\d|oauth2|2fa|\d+-?(?:char|digit|bit)\w*)""",
    re.VERBOSE,
)
_VARIABLE = re.compile(
    r"[a-zA-Z_$]+(?:(?:\.|->|::|\?\.)[a-zA-Z_]+)+|[a-z]+(?:_[a-z]+)+|[a-z]*(?:[pP]assword|[pP]wd|[tT]oken)[a-zA-Z]*"
    r"|[a-z]*[sS]ecret"
)
_MORE_WORDS = re.compile(r"(?: [a-zA-Z0-9]{1,20}+){1,5}?(?=[.!,;]|[\r\n]|\Z| (?:and|but|so|if)\b)")
_ELEMENT = re.compile(r"<[\w:.-]*+\Z")
_KEY_OF_A_LINE = re.compile(r"\n[\w.-]*+\Z")
_SECTION = re.compile(r"^\[[\w .:-]{1,60}\]\s", re.MULTILINE)
_ENDS_THE_DATUM = re.compile(r"</|[ \t]*+(?:[\r\n#;]|\Z)")
_REST = re.compile(r"[\w.~+/=-]*", re.ASCII)
_ENDS_THE_CLAUSE = re.compile(
    r"[.!,;&)\"'`]|[ \t]*(?:[\r\n(#]|\Z)| (?:and|but|if|btw|for|on|so|--?\w+|\w+[=:])(?!\w)|[^\x00-\x7f]"
)


class PasswordRecognizer(Recognizer):
    def __init__(self) -> None:
        super().__init__("SECRET")

    def results(self, text: str) -> Iterator[Result]:
        if not MAY_NAME_A_SECRET.search(text.lower()):
            return
        for pattern in _PLACES:
            for match in pattern.finditer(text):
                if not is_dummy(match[1]):
                    yield Result("SECRET", *match.span(1), match[1])
        position = 0
        while named := _LABEL.search(text, position):
            position = named.end()
            if (link := _LINK.match(text, position)) and (result := _value_after(text, named, link)):
                position = result.end
                yield result


def _value_after(text: str, named: re.Match[str], link: re.Match[str]) -> Result | None:
    if not (match := _VALUE.match(text, link.end())) or not (quoting := match.lastgroup):
        return None
    value = match[quoting]
    start = match.start(quoting)
    quoted = quoting != "bare"
    # After "is", and in an environment file, nothing is a variable.
    is_data = _is_in_a_data_file(text, named, link)
    value = value.partition("</")[0] if is_data and not quoted else value
    literal = quoted or is_data or link["said"] is not None or (named[0].isupper() and link[0] == "=")
    if is_dummy(value.rstrip(".,;)")) or (not quoted and _CODE.fullmatch(value.rstrip(".,;:?"))):
        return None
    if not quoted:
        value = _NEXT_SETTING.split(value, 1)[0].rstrip(".,;:?\"'`")
        value = value if re.search(r"[(\[{]", value) else value.rstrip(")]}")
        if is_dummy(value) or _CODE.fullmatch(value) or (not literal and _VARIABLE.fullmatch(value)):
            return None
    if named.lastgroup == "pin":
        end = start + len(value.rstrip("!")) if re.fullmatch(r"\d{3,8}!*", value) else None
    elif named.lastgroup == "key":
        end = start + len(value) if _is_key(value, link, literal) else None
    elif quoted:
        end = start + len(value) if _is_quoted_password(value, text[link.start() : match.end()], link) else None
    elif is_data and _ENDS_THE_DATUM.match(text, start + len(value)):
        end = start + len(value) if len(value) >= 4 and not is_ordinary(value) else None
    else:
        end = _end_of_bare_password(text, start, value, named, link)
    if end and end - start > 500 and (rest := _REST.match(text, end)):
        end = rest.end()  # The pattern's bound keeps the search linear, and must not cut a long value short.
    return Result("SECRET", start, end, text[start:end]) if end else None


def _is_in_a_data_file(text: str, named: re.Match[str], link: re.Match[str]) -> bool:
    """As an XML element's content, or in a section of an INI file, a plain word is no variable."""
    if link[0] == ">":
        return _ELEMENT.search(text, max(named.start() - 40, 0), named.start()) is not None
    if link[0].strip() != "=" or not _KEY_OF_A_LINE.search(text, max(named.start() - 40, 0), named.start()):
        return False
    return _SECTION.search(text, max(named.start() - 1000, 0), named.start()) is not None


def _is_mixed(value: str) -> bool:
    return re.search(r"\d", value) is not None and re.search(r"[a-zA-Z]", value) is not None


def _is_key(value: str, link: re.Match[str], literal: bool) -> bool:
    """The words "token" and "secret" mean other things too, so the value itself must look random."""
    if re.search(r"(?i)[\s()\[\]{}\\]|\A[\w.]*(?:key|token|credentials?|secret|provider)\Z", value):
        return False
    if _is_mixed(value):
        return len(value) >= (8 if link["beside"] is None else 20)
    return literal and len(value) >= 20 and value.isalnum() and not re.fullmatch(r"[a-z]*(?:[A-Z][a-z]{2,})+", value)


def _is_quoted_password(value: str, written: str, link: re.Match[str]) -> bool:
    # In `input("Password: ") + "x"` the quote closes a prompt, and opens nothing.
    if value[0] in " ,)" or value[-1] in " (" or "\ufffc" in value:
        return False
    if link["beside"] is not None or "\n" in written:
        return _is_mixed(value) and " " not in value
    return " " not in value or not re.search(r"(?i)\bpassword\b", value)  # Or it is a message about one.


def _end_of_bare_password(text: str, start: int, value: str, named: re.Match[str], link: re.Match[str]) -> int | None:
    end = start + len(value)
    word = value.strip("!*_(")
    if named[0] in ("pass", "Pass", "PASS") and text[named.start() - 1] != "_" and not _is_mixed(value):
        return None  # A test's result, or a ticket.
    if link["beside"] is not None or "\n" in text[link.start() : start]:
        after_chinese = value.isdigit() and len(value) >= 4 and not named[0].isascii()
        return end if after_chinese or (len(value) >= 6 and _is_mixed(value)) else None
    if not re.fullmatch(r"[^\W\d_]+(?:[-/'][^\W\d_]+)?", word) or re.search(r"[a-z][A-Z]", word):
        return end if len(value) >= 4 else None
    # A plain word could be a variable, or the start of a remark. Several uncommon ones are a passphrase.
    if link[0].endswith((" = ", " := ", " to ")):
        return None
    ordinary = is_ordinary(word if link["said"] else word.lower())
    more = _MORE_WORDS.match(text, end)
    if more and not any(map(is_ordinary, others := more[0].split())) and (len(others) > 2 or not ordinary):
        return more.end()
    ends_clause = _ENDS_THE_CLAUSE.match(text, start + len(value.rstrip("!")))
    return end if ends_clause and len(value) >= 4 and not ordinary else None
